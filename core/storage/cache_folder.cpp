#include "stepwatch/storage/cache_folder.h"

#include "stepwatch/base/limits.h"
#include "stepwatch/base/os/atomic_file.h"
#include "stepwatch/base/text/text.h"
#include "stepwatch/storage/disk_reserve.h"
#include "stepwatch/storage/environment.h"
#include "stepwatch/storage/storage.h"

#include <fmt/format.h>

#include <algorithm>

#include <fcntl.h>
#include <sys/stat.h>

namespace stepwatch {
namespace {

constexpr std::string_view cachedSuffix = ".cached";
constexpr std::uint64_t diskBlockBytes = 4 * limits::kibibyte;

std::uint64_t blocksFor(std::uint64_t bytes)
{
    return (bytes + diskBlockBytes - 1) / diskBlockBytes;
}

std::vector<FolderEntry> cachedFilesIn(const std::string& folder)
{
    std::vector<FolderEntry> files = Storage::local().list(folder).value_or(std::vector<FolderEntry>());
    std::erase_if(files, [](const FolderEntry& file) { return !file.name.ends_with(cachedSuffix); });
    return files;
}

} // namespace

std::optional<CacheFolder> CacheFolder::ofUser()
{
    const std::string chosen = environmentVariable("STEPWATCH_CACHE");
    if (!chosen.empty())
        return chosen == "off" ? std::nullopt : std::optional(CacheFolder(absolutePath(chosen), limits::cacheBytes));
    if (const std::string caches = environmentVariable("XDG_CACHE_HOME"); caches.starts_with('/'))
        return CacheFolder(joinPath(caches, "stepwatch"), limits::cacheBytes);
    if (const std::string home = environmentVariable("HOME"); !home.empty())
        return CacheFolder(joinPath(home, ".cache/stepwatch"), limits::cacheBytes);
    return std::nullopt;
}

std::string CacheFolder::filesFolder() const
{
    return joinPath(m_path, "files");
}

std::string CacheFolder::fileFor(std::string_view key) const
{
    return fmt::format("{}/{:016x}{}", filesFolder(), stableHash(key), cachedSuffix);
}

std::string CacheFolder::companionFor(std::string_view key) const
{
    return fmt::format("{}/{:016x}.2{}", filesFolder(), stableHash(key), cachedSuffix);
}

bool CacheFolder::create() const
{
    const auto makePrivate = [](const std::string& path) {
        return ::mkdir(path.c_str(), 0700) == 0 || errno == EEXIST;
    };
    return createFolders(std::string(folderOf(m_path))) && makePrivate(m_path) && makePrivate(filesFolder()) &&
           diskHasRoomFor(filesFolder(), 0);
}

void CacheFolder::noteWritten(std::uint64_t bytes) const
{
    // Measuring the folder is slow, so all processes keep a shared count: one byte in this file for each block written.
    const std::string path = joinPath(filesFolder(), "written");
    const Descriptor tally(::open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
    const std::string marks(blocksFor(bytes), '.');
    const bool isNoted = writeFully(tally.get(), marks) == marks.size();
    const auto blocks = static_cast<std::uint64_t>(std::max<off_t>(::lseek(tally.get(), 0, SEEK_END), 0));
    if (isNoted && blocks * diskBlockBytes > m_limit / 16 && ::ftruncate(tally.get(), 0) == 0)
        trim();
}

void CacheFolder::trim() const
{
    std::vector<FolderEntry> files = cachedFilesIn(filesFolder());
    const auto keyOf = [](const FolderEntry& file) { return file.name.substr(0, file.name.find('.')); };
    TextMap<double> lastUses;
    for (const FolderEntry& file : files)
        lastUses[keyOf(file)] = std::max(lastUses[keyOf(file)], file.modified);
    for (FolderEntry& file : files)
        file.modified = lastUses[keyOf(file)];
    std::ranges::sort(files, std::greater(), &FolderEntry::modified);
    std::uint64_t bytes = 0;
    for (const FolderEntry& file : files) {
        bytes += blocksFor(file.size) * diskBlockBytes;
        // Trim below the limit, to leave space for what is written before the next trim.
        if (bytes > m_limit - m_limit / 8)
            ::unlink(joinPath(filesFolder(), file.name).c_str());
    }
}

CacheFolder::Use CacheFolder::use() const
{
    Use use;
    for (const FolderEntry& file : cachedFilesIn(filesFolder())) {
        use.bytes += blocksFor(file.size) * diskBlockBytes;
        ++use.files;
    }
    return use;
}

Result<void> CacheFolder::clear() const
{
    for (const FolderEntry& file : cachedFilesIn(filesFolder())) {
        if (const std::string path = joinPath(filesFolder(), file.name); ::unlink(path.c_str()) != 0 && errno != ENOENT)
            return failure(path + ": cannot remove it: " + systemErrorText());
    }
    return {};
}

} // namespace stepwatch
