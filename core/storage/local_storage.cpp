#include "stepwatch/base/os/atomic_file.h"
#include "stepwatch/base/os/descriptor.h"
#include "stepwatch/base/os/platform.h"
#include "stepwatch/base/text/text.h"
#include "stepwatch/storage/link_owner.h"
#include "stepwatch/storage/storage.h"

#include <filesystem>
#include <memory>

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

namespace stepwatch {
namespace {

/// Without O_NONBLOCK, opening a FIFO waits for a writer.
constexpr int readingFlags = O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;

std::uint64_t mixed(std::initializer_list<std::int64_t> numbers)
{
    std::uint64_t hash = 0;
    for (const std::int64_t number : numbers) {
        hash = (hash ^ static_cast<std::uint64_t>(number)) * 0x9E3779B97F4A7C15;
        hash ^= hash >> 29U;
    }
    return hash;
}

FileInfo infoFrom(const struct stat& status)
{
    const auto inode = static_cast<std::int64_t>(status.st_ino);
    const timespec modified = platform::modifiedTime(status);
    return {
        .kind = S_ISREG(status.st_mode)   ? FileKind::File
                : S_ISDIR(status.st_mode) ? FileKind::Folder
                                          : FileKind::Other,
        .size = static_cast<std::uint64_t>(status.st_size),
        .version = mixed({inode, status.st_size, modified.tv_sec, modified.tv_nsec, status.st_mode,
                          platform::changedTime(status).tv_sec, platform::changedTime(status).tv_nsec}),
        .identity = mixed({static_cast<std::int64_t>(status.st_dev), inode}),
        .modified = static_cast<double>(modified.tv_sec) + static_cast<double>(modified.tv_nsec) * 1e-9,
    };
}

bool errorMeansMissing()
{
    return errno == ENOENT || errno == ENOTDIR || errno == ELOOP;
}

/// Whether `path` may be followed. True for anything that is not a link.
bool mayFollow(const std::string& path)
{
    struct stat status {};

    if (::lstat(path.c_str(), &status) != 0 || !S_ISLNK(status.st_mode) || status.st_uid == ::geteuid())
        return true;
    std::error_code isBroken;
    const std::string target = std::filesystem::canonical(path, isBroken);
    const auto permissionsOf = [](const std::string& part) {
        struct stat found {};

        return ::stat(part.c_str(), &found) == 0 ? Permissions{found.st_uid, found.st_gid, found.st_mode}
                                                 : Permissions();
    };
    return isBroken || mayFollowLink(::geteuid(), {status.st_uid, status.st_gid}, target, permissionsOf);
}

/// `name` is `path` as seen from `folder`. If it fails, `errno` says why: EXDEV for a link that may not be followed.
Descriptor openToRead(int folder, const char* name, const std::string& path, int flags = 0)
{
    Descriptor file(::openat(folder, name, readingFlags | flags | O_NOFOLLOW));
    if (file || (errno != ELOOP && errno != ENOTDIR))
        return file;
    if (mayFollow(path))
        return Descriptor(::openat(folder, name, readingFlags | flags));
    errno = EXDEV;
    return file;
}

tl::unexpected<Error> readFailure()
{
    return errno == EXDEV ? failure(refusedLink()) : failure(systemErrorText());
}

FolderEntry describe(int folder, const std::string& path, const dirent& entry, const Storage::NameTest& isOfNoInterest)
{
    if (entry.d_type == DT_DIR)
        return {entry.d_name, FileKind::Folder};
    if (entry.d_type == DT_REG && isOfNoInterest && isOfNoInterest(entry.d_name))
        return {entry.d_name, FileKind::File};

    struct stat status {};

    const bool isLink =
        entry.d_type == DT_UNKNOWN
            ? ::fstatat(folder, entry.d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISLNK(status.st_mode)
            : entry.d_type == DT_LNK;
    // List a refused link as a file, so that reading it reports the reason.
    if (isLink && !mayFollow(joinPath(path, entry.d_name)))
        return {entry.d_name, FileKind::File, isLink};
    if (::fstatat(folder, entry.d_name, &status, 0) != 0)
        return {entry.d_name, errorMeansMissing() ? FileKind::Missing : FileKind::File, isLink};
    return FolderEntry::of(entry.d_name, infoFrom(status), isLink);
}

FileBytes readOnce(const Descriptor& file, const FileRange& range)
{
    struct stat status {};

    if (!file || ::fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode))
        return {};
    const FileInfo info = infoFrom(status);
    std::string bytes(std::min<std::uint64_t>(range.length, info.size - std::min(info.size, range.offset)), '\0');
    const ssize_t count = ::pread(file.get(), bytes.data(), bytes.size(), static_cast<off_t>(range.offset));
    if (count < 0)
        return {};
    bytes.resize(static_cast<std::size_t>(count));
    return {std::move(bytes), info};
}

class LocalStorage : public Storage {
public:
    Result<std::vector<FolderEntry>> list(const std::string& folder, const NameTest& isOfNoInterest) const override
    {
        Descriptor opened = openToRead(AT_FDCWD, folder.c_str(), folder, O_DIRECTORY);
        const std::unique_ptr<DIR, int (*)(DIR*)> stream(opened ? ::fdopendir(opened.get()) : nullptr, ::closedir);
        if (!stream)
            return readFailure();
        opened.release();
        std::vector<FolderEntry> entries;
        while (true) {
            errno = 0;
            const dirent* const entry = ::readdir(stream.get());
            if (entry == nullptr)
                break;
            if (!isOneOf(entry->d_name, {".", ".."}))
                entries.push_back(describe(::dirfd(stream.get()), folder, *entry, isOfNoInterest));
        }
        if (errno != 0)
            return failure(systemErrorText());
        return entries;
    }

    Result<FileInfo> stat(const std::string& path) const override
    {
        struct stat status {};

        const bool isThere = ::lstat(path.c_str(), &status) == 0;
        if (isThere && S_ISLNK(status.st_mode) && !mayFollow(path))
            return failure(refusedLink());
        if (!isThere || (S_ISLNK(status.st_mode) && ::stat(path.c_str(), &status) != 0))
            return errorMeansMissing() ? Result<FileInfo>(FileInfo{}) : failure(systemErrorText());
        FileInfo info = infoFrom(status);
        // A new folder often gets the inode of one just deleted; that must not look like a rename.
        if (info.kind == FileKind::Folder)
            info.identity ^= mixed({platform::birthTime(path)});
        return info;
    }

    Result<BytesRead> read(const std::string& path, std::uint64_t offset, std::span<char> buffer) const override
    {
        const Descriptor file = openToRead(AT_FDCWD, path.c_str(), path);

        struct stat status {};

        if (!file || ::fstat(file.get(), &status) != 0)
            return errorMeansMissing() ? Result<BytesRead>(BytesRead{}) : readFailure();
        BytesRead result{0, infoFrom(status)};
        if (result.info.kind != FileKind::File || offset >= result.info.size)
            return result;
        const std::size_t wanted = std::min<std::uint64_t>(buffer.size(), result.info.size - offset);
        while (result.count < wanted) {
            const ssize_t count = ::pread(file.get(), buffer.data() + result.count, wanted - result.count,
                                          static_cast<off_t>(offset + result.count));
            if (count == 0)
                break;
            if (count > 0)
                result.count += static_cast<std::size_t>(count);
            else if (errno != EINTR)
                return failure(systemErrorText());
        }
        return result;
    }

    /// Opens files relative to their folder, which saves resolving the whole path for each.
    std::vector<FileBytes> readBatch(std::span<const FileRange> ranges) const override
    {
        std::vector<FileBytes> answers;
        answers.reserve(ranges.size());
        std::string folder;
        Descriptor held;
        for (const FileRange& range : ranges) {
            if (!held || folderOf(range.path) != folder) {
                folder = folderOf(range.path);
                held = openToRead(AT_FDCWD, folder.c_str(), folder, O_DIRECTORY);
            }
            const char* const name = range.path.c_str() + (range.path.size() - fileNameOf(range.path).size());
            answers.push_back(readOnce(openToRead(held.get(), name, range.path), range));
        }
        return answers;
    }

    std::string resolve(const std::string& path) const override
    {
        std::error_code error;
        const std::filesystem::path resolved = std::filesystem::canonical(path, error);
        return error ? path : resolved.string();
    }

    bool isLocal() const override { return true; }

    bool canWriteIn(const std::string& folder) const override { return ::access(folder.c_str(), W_OK) == 0; }

    Result<bool> replaceIfUnchanged(const std::string& path, std::uint64_t version, std::string_view bytes) override
    {
        const std::string_view parent = folderOf(path);
        const Result<OpenFolder> folder = OpenFolder::make(std::string(folderOf(parent)), fileNameOf(parent));
        if (!folder)
            return failure(folder.error());
        // Keeps two editors from passing the check below together. Mounts without locks still get the check.
        ::flock(folder->get(), LOCK_EX);
        if (stat(path).value_or(FileInfo{}).version != version)
            return false;
        return writeFileAtomically(*folder, std::string(fileNameOf(path)), bytes, Durability::Synced).map([] {
            return true;
        });
    }
};

} // namespace

Storage& Storage::local()
{
    // Never destroyed: a thread stuck on a hung mount may outlive main.
    static auto* const storage = new LocalStorage;
    return *storage;
}

} // namespace stepwatch
