#include "stepwatch/storage/remote/copies.h"

#include "stepwatch/base/checksum.h"
#include "stepwatch/base/limits.h"
#include "stepwatch/base/os/clock.h"
#include "stepwatch/storage/disk_reserve.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

namespace stepwatch {
namespace {

/// "SWCOPY", and the version of this layout.
constexpr std::uint64_t copyFormat = 0x5357'434F'5059'0002;
/// Verifying a shorter copy each time costs less than remembering that it was verified.
constexpr std::uint64_t longCopyBytes = 64 * limits::kibibyte;

std::uint64_t checksumOn(std::uint64_t before, const void* bytes, std::size_t length)
{
    return checksumOf({static_cast<const char*>(bytes), length}, static_cast<std::uint32_t>(before));
}

bool writeAt(const Descriptor& file, std::uint64_t offset, const void* bytes, std::size_t length)
{
    return std::cmp_equal(::pwrite(file.get(), bytes, length, static_cast<off_t>(offset)), length);
}

} // namespace

std::size_t Copy::read(std::uint64_t offset, std::span<char> buffer) const
{
    const std::size_t wanted = std::min<std::uint64_t>(buffer.size(), length() - std::min(offset, length()));
    const auto start = static_cast<off_t>(sizeof m_header + m_key.size() + offset);
    return static_cast<std::size_t>(std::max<ssize_t>(::pread(m_file.get(), buffer.data(), wanted, start), 0));
}

std::string Copy::text(std::uint64_t offset, std::size_t length) const
{
    std::string bytes(length, '\0');
    bytes.resize(read(offset, bytes));
    return bytes;
}

void Copy::clear()
{
    m_header = {.original = {}, .checksum = checksumOn(0, m_key.data(), m_key.size())};
}

bool Copy::hasRoomFor(std::uint64_t bytes) const
{
    return diskHasRoomFor(m_file.get(), bytes);
}

bool Copy::truncate(std::uint64_t length)
{
    m_header.length = length;
    m_header.checksum = checksumOfBytes();
    m_header.original.checkedFrom = m_header.original.checkedTo = 0;
    // The header is written now, in case this process is killed before it saves.
    return ::ftruncate(m_file.get(), static_cast<off_t>(sizeof m_header + m_key.size() + length)) == 0 && writeHeader();
}

bool Copy::put(std::uint64_t offset, std::string_view bytes)
{
    const std::size_t overlap = std::min<std::uint64_t>(bytes.size(), length() - offset);
    if (text(offset, overlap) != bytes.substr(0, overlap))
        return truncate(offset) && append(bytes);
    return overlap == bytes.size() || append(bytes.substr(overlap));
}

bool Copy::append(std::string_view bytes)
{
    if (!hasRoomFor(bytes.size()))
        return false;
    // Invalidate the old contents now, in case this process is killed before it saves.
    if (m_header.length == 0 && (::ftruncate(m_file.get(), 0) != 0 || !writeHeader()))
        return false;
    if (!writeAt(m_file, sizeof m_header + m_key.size() + m_header.length, bytes.data(), bytes.size()))
        return false;
    m_header.length += bytes.size();
    m_header.checksum = checksumOn(m_header.checksum, bytes.data(), bytes.size());
    m_unsavedBytes += bytes.size();
    return true;
}

bool Copy::writeHeader()
{
    m_header.format = copyFormat;
    m_header.ownChecksum = checksumOn(0, &m_header, offsetof(Header, ownChecksum));
    const std::string bytes = std::string(reinterpret_cast<const char*>(&m_header), sizeof m_header) + m_key;
    return writeAt(m_file, 0, bytes.data(), bytes.size());
}

bool Copy::readHeader()
{
    std::string bytes(sizeof m_header + m_key.size(), '\0');
    if (!std::cmp_equal(::pread(m_file.get(), bytes.data(), bytes.size(), 0), bytes.size()))
        return false;
    bytes.copy(reinterpret_cast<char*>(&m_header), sizeof m_header);
    const off_t fileBytes = ::lseek(m_file.get(), 0, SEEK_END);
    return m_header.format == copyFormat && bytes.ends_with(m_key) &&
           m_header.ownChecksum == checksumOn(0, &m_header, offsetof(Header, ownChecksum)) &&
           std::cmp_greater_equal(fileBytes, bytes.size() + m_header.length);
}

std::uint64_t Copy::checksumOfBytes() const
{
    std::uint64_t checksum = checksumOn(0, m_key.data(), m_key.size());
    std::string piece(std::min(length(), 4 * longCopyBytes), '\0');
    for (std::uint64_t offset = 0; offset < length(); offset += piece.size())
        checksum = checksumOn(checksum, piece.data(), read(offset, piece));
    return checksum;
}

std::optional<Copy> Copies::open(const std::string& key, bool mayCreate) const
{
    if (!m_folder)
        return std::nullopt;
    const std::string path = m_folder->fileFor(key);
    const int flags = O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
    Descriptor file(::open(path.c_str(), flags));
    if (!file && mayCreate && errno == ENOENT && m_folder->create())
        file = Descriptor(::open(path.c_str(), flags | O_CREAT, 0600));
    if (!file || ::flock(file.get(), LOCK_EX) != 0)
        return std::nullopt;
    Copy copy(std::move(file), key);
    const bool hasHeader = copy.readHeader();
    if (hasHeader && wasChecked(copy))
        return copy;
    if (hasHeader && copy.checksumOfBytes() == copy.m_header.checksum) {
        // Touch the file, since eviction goes by the time of last use.
        ::futimens(copy.m_file.get(), nullptr);
        noteChecked(copy);
        return copy;
    }
    copy.clear();
    return mayCreate ? std::optional(std::move(copy)) : std::nullopt;
}

bool Copies::wasChecked(const Copy& copy) const
{
    const std::lock_guard lock(m_mutex);
    const auto known = m_checksums.find(copy.m_key);
    return known != m_checksums.end() && known->second == copy.m_header.ownChecksum;
}

void Copies::noteChecked(const Copy& copy) const
{
    const std::lock_guard lock(m_mutex);
    if (copy.length() > longCopyBytes)
        m_checksums[copy.m_key] = copy.m_header.ownChecksum;
}

bool Copies::save(Copy& copy, const Copy::Original& original) const
{
    copy.m_header.original = original;
    copy.m_header.savedAt = Clock::system().wall();
    if (!m_folder || !copy.writeHeader())
        return false;
    noteChecked(copy);
    m_folder->noteWritten(std::exchange(copy.m_unsavedBytes, 0) + sizeof copy.m_header);
    return true;
}

void Copies::keep(const std::string& key, std::string_view bytes, const Copy::Original& original) const
{
    if (std::optional<Copy> copy = open(key, true)) {
        copy->clear();
        if (copy->append(bytes))
            save(*copy, original);
    }
}

} // namespace stepwatch
