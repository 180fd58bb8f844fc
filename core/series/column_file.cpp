#include "stepwatch/series/column_file.h"

#include "stepwatch/base/checksum.h"
#include "stepwatch/base/limits.h"
#include "stepwatch/base/os/mapped_file.h"
#include "stepwatch/base/os/platform.h"
#include "stepwatch/base/text/text.h"
#include "stepwatch/storage/disk_reserve.h"

#include <bit>
#include <filesystem>
#include <thread>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

namespace stepwatch {
namespace {

using FileFingerprint = ColumnFile::Ledger::FileFingerprint;

constexpr int columnFileFlags = O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
constexpr std::size_t columnPieceBytes = 128 * limits::kibibyte;

FileFingerprint fileFingerprintOf(int descriptor)
{
    struct stat status {};

    if (::fstat(descriptor, &status) != 0)
        return {};
    const timespec modified = platform::modifiedTime(status);
    const timespec changed = platform::changedTime(status);
    return {static_cast<std::int64_t>(status.st_ino),
            status.st_size,
            modified.tv_sec,
            modified.tv_nsec,
            changed.tv_sec,
            changed.tv_nsec};
}

std::int64_t inodeIn(const FileFingerprint& fingerprint)
{
    return fingerprint[0];
}

std::uint64_t sizeIn(const FileFingerprint& fingerprint)
{
    return static_cast<std::uint64_t>(fingerprint[1]);
}

/// Sets the file's time back, so that even a write within the same clock tick changes the fingerprint.
void backdate(int descriptor)
{
    const timespec past{std::time(nullptr) - 2, 0};
    const std::array times{past, past};
    ::futimens(descriptor, times.data());
}

/// Whether `length` is within `ulimit -f`. Exceeding that would raise a signal that ends the program.
bool fitsInAFile(std::uint64_t length)
{
    rlimit limit{};
    return ::getrlimit(RLIMIT_FSIZE, &limit) == 0 && length <= limit.rlim_cur;
}

/// Takes the file lock with a timeout, since its holder may have been suspended.
bool lockSoon(int descriptor)
{
    for (int tries = 0; ::flock(descriptor, LOCK_EX | LOCK_NB) != 0; ++tries) {
        if (errno != EWOULDBLOCK || tries == 1000)
            return false;
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    return true;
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
    return std::make_shared<ColumnFile>(std::move(file));
}

std::shared_ptr<ColumnFile> ColumnFile::create(const std::string& path)
{
    // Unlink instead of truncating, since another process may have the file mapped.
    ::unlink(path.c_str());
    const Descriptor descriptor(::open(path.c_str(), columnFileFlags | O_CREAT | O_EXCL, 0600));
    auto file = std::make_shared<ColumnFile>(Descriptor(), path);
    file->m_ledger.fingerprint = fileFingerprintOf(descriptor.get());
    file->m_inode = inodeIn(file->m_ledger.fingerprint);
    return descriptor && file->mapUpTo(descriptor.get(), 1) ? file : nullptr;
}

std::shared_ptr<ColumnFile> ColumnFile::reopen(const std::string& path, Ledger ledger)
{
    const Descriptor descriptor(::open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
    auto file = std::make_shared<ColumnFile>(Descriptor(), path);
    file->m_ledger = std::move(ledger);
    file->m_inode = inodeIn(fileFingerprintOf(descriptor.get()));
    return descriptor && file->hasItsExtents(descriptor.get()) && file->mapUpTo(descriptor.get(), file->m_ledger.end())
               ? file
               : nullptr;
}

Descriptor ColumnFile::openAgain() const
{
    if (m_held)
        return Descriptor(::fcntl(m_held.get(), F_DUPFD_CLOEXEC, 0));
    Descriptor descriptor(::open(m_path.c_str(), columnFileFlags));
    return inodeIn(fileFingerprintOf(descriptor.get())) == m_inode ? std::move(descriptor) : Descriptor();
}

bool ColumnFile::hasItsExtents(int descriptor)
{
    const FileFingerprint fingerprint = fileFingerprintOf(descriptor);
    if (fingerprint == m_ledger.fingerprint)
        return true;
    std::string piece(columnPieceBytes, '\0');
    for (const auto& [from, to, expected] : m_ledger.extents) {
        std::uint32_t checksum = 0;
        for (std::uint64_t at = from; at < to; at += piece.size()) {
            const std::size_t length = std::min<std::uint64_t>(piece.size(), to - at);
            if (!std::cmp_equal(::pread(descriptor, piece.data(), length, static_cast<off_t>(at)), length))
                return false;
            checksum = checksumOf({piece.data(), length}, checksum);
        }
        if (checksum != expected)
            return false;
    }
    m_ledger.fingerprint = fingerprint;
    return true;
}

bool ColumnFile::isSound()
{
    const std::scoped_lock lock(m_mutex);
    const Descriptor descriptor = openAgain();
    return !descriptor || hasItsExtents(descriptor.get());
}

bool ColumnFile::mapUpTo(int descriptor, std::uint64_t length)
{
    if (length <= m_mappedBytes) {
        // A temporary file's old points are not read again, and their pages would count against this process.
        if (m_held)
            ::madvise(const_cast<char*>(m_mapping.get()), m_mappedBytes, MADV_DONTNEED);
        return true;
    }
    const std::size_t bytes = std::bit_ceil(std::max<std::size_t>(length, limits::mebibyte));
    Mapping mapping = mapForReading(descriptor, bytes);
    if (!mapping)
        return false;
    m_mapping = std::move(mapping);
    m_mappedBytes = bytes;
    return true;
}

ColumnFile::Batch::Batch(ColumnFile& file) : m_file(file), m_lock(file.m_mutex), m_descriptor(file.openAgain())
{
    const bool isOurs = m_descriptor && (file.m_held || lockSoon(m_descriptor.get()));
    const FileFingerprint fingerprint = fileFingerprintOf(m_descriptor.get());
    const Ledger& ledger = file.m_ledger;
    if (!isOurs || sizeIn(fingerprint) < ledger.end())
        file.m_hasFailed = true;
    m_wasUntouched = fingerprint == ledger.fingerprint;
    // Append after whatever another process, or a killed one, has left.
    const std::uint64_t start = (std::max<std::uint64_t>(sizeIn(fingerprint), 1) + 7) / 8 * 8;
    m_extent = start == ledger.end() ? ledger.extents.back() : Ledger::Extent{start, start};
}

std::uint64_t ColumnFile::Batch::addBytes(std::string_view bytes)
{
    if (m_buffer.size() + bytes.size() > columnPieceBytes)
        flush();
    const std::uint64_t start = offset();
    m_buffer.append(bytes);
    return start;
}

void ColumnFile::Batch::flush()
{
    const int descriptor = m_descriptor.get();
    if (m_file.m_hasFailed || !fitsInAFile(offset()) || !diskHasRoomFor(descriptor, m_buffer.size()) ||
        ::lseek(descriptor, static_cast<off_t>(m_extent.to), SEEK_SET) < 0 ||
        writeFully(descriptor, m_buffer) != m_buffer.size())
        m_file.m_hasFailed = true;
    m_extent.to += m_buffer.size();
    m_extent.checksum = checksumOf(m_buffer, m_extent.checksum);
    m_buffer.clear();
}

ColumnFile::Mapping ColumnFile::Batch::finish()
{
    flush();
    if (m_file.m_hasFailed || !m_file.mapUpTo(m_descriptor.get(), m_extent.to)) {
        m_file.m_hasFailed = true;
        return nullptr;
    }
    Ledger& ledger = m_file.m_ledger;
    if (!ledger.extents.empty() && ledger.extents.back().from == m_extent.from)
        ledger.extents.pop_back();
    if (m_extent.to > m_extent.from)
        ledger.extents.push_back(m_extent);
    backdate(m_descriptor.get());
    ledger.fingerprint = m_wasUntouched ? fileFingerprintOf(m_descriptor.get()) : FileFingerprint();
    // A mapping keeps the file open, and so would keep the lock.
    ::flock(m_descriptor.get(), LOCK_UN);
    return m_file.m_mapping;
}

} // namespace stepwatch
