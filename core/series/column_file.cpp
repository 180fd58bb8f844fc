#include "stepwatch/series/column_file.h"

#include "stepwatch/base/limits.h"
#include "stepwatch/base/text/text.h"

#include <bit>
#include <filesystem>

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>

namespace stepwatch {
namespace {

/// Passing `ulimit -f` would raise a signal that ends the program.
bool fitsInAFile(std::uint64_t length)
{
    rlimit limit{};
    return ::getrlimit(RLIMIT_FSIZE, &limit) == 0 && length <= limit.rlim_cur;
}

} // namespace

std::shared_ptr<ColumnFile> ColumnFile::temporary()
{
    std::error_code error;
    std::string path = joinPath(std::filesystem::temp_directory_path(error).string(), "stepwatch-points-XXXXXX");
    Descriptor file(error ? -1 : ::mkostemp(path.data(), O_CLOEXEC));
    if (!file)
        return nullptr;
    ::unlink(path.c_str());
    return std::make_shared<ColumnFile>(std::move(file), sizeof(double));
}

ColumnFile::Mapping ColumnFile::mapUpTo(std::uint64_t length)
{
    if (length <= m_mappedBytes) {
        // Pages that were read once would otherwise count against this process for good.
        ::madvise(const_cast<char*>(m_mapping.get()), m_mappedBytes, MADV_DONTNEED);
        return m_mapping;
    }
    const std::size_t bytes = std::bit_ceil(std::max<std::size_t>(length, limits::mebibyte));
    void* const start = ::mmap(nullptr, bytes, PROT_READ, MAP_SHARED, m_file.get(), 0);
    if (start == MAP_FAILED)
        return nullptr;
    m_mapping = Mapping(static_cast<const char*>(start), [=](const char*) { ::munmap(start, bytes); });
    m_mappedBytes = bytes;
    return m_mapping;
}

std::uint64_t ColumnFile::Batch::addBytes(std::string_view bytes)
{
    if (m_buffer.size() >= 256 * limits::kibibyte)
        flush();
    const std::uint64_t start = offset();
    m_buffer.append(bytes);
    return start;
}

void ColumnFile::Batch::flush()
{
    const int file = m_file.m_file.get();
    if (m_file.m_hasFailed || !fitsInAFile(offset()) || ::lseek(file, static_cast<off_t>(m_written), SEEK_SET) < 0 ||
        writeFully(file, m_buffer) != m_buffer.size())
        m_file.m_hasFailed = true;
    m_written += m_buffer.size();
    m_buffer.clear();
}

ColumnFile::Mapping ColumnFile::Batch::finish()
{
    flush();
    Mapping mapping = m_file.m_hasFailed ? nullptr : m_file.mapUpTo(m_written);
    m_file.m_hasFailed = !mapping;
    m_file.m_length = m_written;
    return mapping;
}

} // namespace stepwatch
