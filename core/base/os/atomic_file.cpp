#include "stepwatch/base/os/atomic_file.h"

#include "stepwatch/base/limits.h"
#include "stepwatch/base/os/platform.h"
#include "stepwatch/base/text/text.h"

#include <fmt/format.h>

#include <filesystem>
#include <random>

#include <fcntl.h>

namespace stepwatch {
namespace {

tl::unexpected<Error> writeFailure(const std::string& path)
{
    return failure(fmt::format("{}: cannot write: {}", path, systemErrorText()));
}

/// Gives `file` the owner, the group and the mode of the one that it replaces, as far as the user may.
void takePermissions(const Descriptor& file, const struct stat& replaced)
{
    const bool hasGroup = ::fchown(file.get(), static_cast<uid_t>(-1), replaced.st_gid) == 0;
    const bool hasOwner = replaced.st_uid == ::geteuid() || ::fchown(file.get(), replaced.st_uid, -1U) == 0;
    // A mode that another user chose must not widen the umask, and a different group gets no more than "other" does.
    const mode_t mode = replaced.st_mode & 0777;
    if (hasOwner)
        ::fchmod(file.get(), hasGroup ? mode : mode & (0707 | (mode << 3U)));
}

Result<void> writeWhole(Result<AtomicFile> file, std::string_view bytes, Durability durability)
{
    if (!file)
        return failure(file.error());
    return file->write(bytes).and_then([&] { return file->commit(durability); });
}

} // namespace

AtomicFile::AtomicFile(int folder, std::string name, std::string path)
    : m_folder(folder), m_name(std::move(name)), m_path(std::move(path))
{}

AtomicFile::AtomicFile(AtomicFile&& other) noexcept
    : m_folder(other.m_folder), m_name(std::move(other.m_name)),
      m_temporaryName(std::exchange(other.m_temporaryName, {})), m_path(std::move(other.m_path)),
      m_file(std::move(other.m_file))
{}

AtomicFile::~AtomicFile()
{
    if (!m_temporaryName.empty())
        ::unlinkat(m_folder, m_temporaryName.c_str(), 0);
}

Result<AtomicFile> AtomicFile::create(const std::string& path)
{
    return create(AT_FDCWD, path, path);
}

Result<AtomicFile> AtomicFile::create(const OpenFolder& folder, const std::string& name)
{
    return create(folder.get(), name, joinPath(folder.path(), name));
}

Result<AtomicFile> AtomicFile::create(int folder, const std::string& name, const std::string& path)
{
    struct stat replaced {};

    const bool replaces = ::fstatat(folder, name.c_str(), &replaced, 0) == 0 && S_ISREG(replaced.st_mode);
    const mode_t mode = replaces ? (replaced.st_mode & 0666) | 0600 : 0666;
    AtomicFile file(folder, name, path);
    std::string temporaryName = temporaryPathBeside(name);
    file.m_file = Descriptor(::openat(folder, temporaryName.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
    if (!file.m_file)
        return writeFailure(path);
    file.m_temporaryName = std::move(temporaryName);
    // The target of a link may only narrow the mode, since anyone may have chosen it.
    if (replaces && ::fstatat(folder, name.c_str(), &replaced, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(replaced.st_mode))
        takePermissions(file.m_file, replaced);
    return file;
}

Result<void> AtomicFile::write(std::string_view bytes)
{
    if (writeFully(m_file.get(), bytes) != bytes.size())
        return writeFailure(m_path);
    // The disk works while the rest is being written, which leaves little for a synced commit to wait for.
    if (m_unsentBytes += bytes.size(); m_unsentBytes >= 4 * limits::mebibyte) {
        platform::startWriteback(m_file.get());
        m_unsentBytes = 0;
    }
    return {};
}

Result<void> AtomicFile::commit(Durability durability)
{
    // EINVAL is how some FUSE mounts say that they cannot sync.
    if (durability == Durability::Synced && ::fsync(m_file.get()) != 0 && errno != EINVAL)
        return writeFailure(m_path);
    if (!m_file.close() || ::renameat(m_folder, m_temporaryName.c_str(), m_folder, m_name.c_str()) != 0)
        return writeFailure(m_path);
    m_temporaryName.clear();
    return {};
}

Result<bool> AtomicFile::commitIfAbsent()
{
    if (!m_file.close() || !platform::renameIfAbsent(m_folder, m_temporaryName, m_name))
        return errno == EEXIST ? Result<bool>(false) : writeFailure(m_path);
    m_temporaryName.clear();
    return true;
}

Result<void> writeFileAtomically(const std::string& path, std::string_view bytes, Durability durability)
{
    const std::string folder(folderOf(path));
    if (!folder.empty() && ::access(folder.c_str(), F_OK) != 0) {
        if (auto created = createFolders(folder); !created)
            return created;
    }
    return writeWhole(AtomicFile::create(path), bytes, durability);
}

Result<void> writeFileAtomically(const OpenFolder& folder, const std::string& name, std::string_view bytes,
                                 Durability durability)
{
    return writeWhole(AtomicFile::create(folder, name), bytes, durability);
}

void keepPermissions(const std::string& path, const std::string& replaced)
{
    struct stat status {};

    if (::lstat(replaced.c_str(), &status) == 0 && !S_ISLNK(status.st_mode))
        takePermissions(Descriptor(::open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_CLOEXEC)), status);
}

Result<void> createFolders(const std::string& path)
{
    std::error_code error;
    std::filesystem::create_directories(path, error);
    if (error)
        return failure(fmt::format("{}: cannot create the folder: {}", path, error.message()));
    return {};
}

std::string temporaryPathBeside(const std::string& path)
{
    thread_local std::mt19937_64 random(std::random_device{}());
    return joinPath(folderOf(path), fmt::format(".stepwatch-{:x}-{:016x}.tmp", ::getpid(), random()));
}

} // namespace stepwatch
