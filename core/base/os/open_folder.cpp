#include "stepwatch/base/os/open_folder.h"

#include "stepwatch/base/os/atomic_file.h"
#include "stepwatch/base/os/platform.h"
#include "stepwatch/base/text/text.h"

#include <fmt/format.h>

#include <fcntl.h>

namespace stepwatch {
namespace {

constexpr int folderFlags = O_RDONLY | O_DIRECTORY | O_CLOEXEC;

std::optional<struct stat> statusAt(int folder, const std::string& name, int flags)
{
    struct stat status {};

    return ::fstatat(folder, name.c_str(), &status, flags) == 0 ? std::optional(status) : std::nullopt;
}

/// Whether `link`, through which `target` was opened, counts as the user's own. To a container's root, or on a mount
/// that maps users, the user's links look like another user's. They are recognised by being in a folder of the link's
/// owner, and leading to another such folder.
bool isOwnLink(int parent, const std::string& name, const struct stat& link, const Descriptor& target)
{
    const auto after = statusAt(parent, name, AT_SYMLINK_NOFOLLOW);
    if (!after || after->st_ino != link.st_ino ||
        platform::changedTime(*after).tv_nsec != platform::changedTime(link).tv_nsec)
        return false;
    const auto around = statusAt(parent, joinPath(folderOf(name), "."), 0);
    const auto beyond = statusAt(target.get(), ".", 0);
    return link.st_uid == ::geteuid() || link.st_uid == 0 ||
           (around && beyond && around->st_uid == link.st_uid && beyond->st_uid == link.st_uid);
}

} // namespace

Result<OpenFolder> OpenFolder::enter(int parent, const std::string& name, std::string path, Links links)
{
    Descriptor folder(::openat(parent, name.c_str(), folderFlags | O_NOFOLLOW));
    if (!folder && errno == ENOENT && (::mkdirat(parent, name.c_str(), 0777) == 0 || errno == EEXIST))
        folder = Descriptor(::openat(parent, name.c_str(), folderFlags | O_NOFOLLOW));
    if (folder)
        return OpenFolder(std::move(folder), std::move(path));
    const std::string cause = systemErrorText();
    const auto link = statusAt(parent, name, AT_SYMLINK_NOFOLLOW);
    if (!link || !S_ISLNK(link->st_mode))
        return failure(fmt::format("{}: cannot create the folder: {}", path, cause));
    if (links == Links::None)
        return failure(path + ": it is a link, and must be a folder");
    folder = Descriptor(::openat(parent, name.c_str(), folderFlags));
    if (!folder)
        return failure(fmt::format("{}: cannot follow the link: {}", path, systemErrorText()));
    if (!isOwnLink(parent, name, *link, folder))
        return failure(path + ": it is another user's link, so nothing is written through it");
    return OpenFolder(std::move(folder), std::move(path));
}

Result<OpenFolder> OpenFolder::make(const std::string& base, std::string_view below)
{
    // With a final slash, the system would follow a link without being asked.
    const std::string name =
        base.empty() ? "." : base.substr(0, std::max<std::size_t>(base.find_last_not_of('/') + 1, 1));
    if (const std::string above(folderOf(name)); !above.empty() && ::access(above.c_str(), F_OK) != 0) {
        if (const auto created = createFolders(above); !created)
            return failure(created.error());
    }
    Result<OpenFolder> folder = enter(AT_FDCWD, name, base, Links::Own);
    for (const std::string_view part : split(below, '/')) {
        if (folder && !part.empty())
            folder = folder->subfolder(std::string(part), Links::Own);
    }
    return folder;
}

Result<OpenFolder> OpenFolder::subfolder(const std::string& name, Links links) const
{
    return enter(get(), name, joinPath(m_path, name), links);
}

Result<std::string> OpenFolder::makeNumberedSubfolder(std::string_view prefix, int firstNumber) const
{
    for (int number = firstNumber;; ++number) {
        std::string name = fmt::format("{}{}", prefix, number);
        if (::mkdirat(get(), name.c_str(), 0777) == 0)
            return name;
        if (errno != EEXIST)
            return failure(fmt::format("{}: cannot create the folder: {}", joinPath(m_path, name), systemErrorText()));
    }
}

Descriptor OpenFolder::openFile(const std::string& name, int flags) const
{
    Descriptor file(::openat(get(), name.c_str(), flags | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, 0666));

    struct stat status {};

    if (!file || (::fstat(file.get(), &status) == 0 && S_ISREG(status.st_mode) && status.st_nlink <= 1))
        return file;
    file.close();
    errno = EMLINK;
    return file;
}

bool OpenFolder::has(const std::string& name) const
{
    return statusAt(get(), name, AT_SYMLINK_NOFOLLOW).has_value();
}

std::optional<std::string> OpenFolder::read(const std::string& name, std::size_t limit) const
{
    const Descriptor file(::openat(get(), name.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));

    struct stat status {};

    if (!file || ::fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode) ||
        std::cmp_greater(status.st_size, limit))
        return std::nullopt;
    std::string bytes(static_cast<std::size_t>(status.st_size), '\0');
    return ::pread(file.get(), bytes.data(), bytes.size(), 0) == status.st_size ? std::optional(std::move(bytes))
                                                                                : std::nullopt;
}

} // namespace stepwatch
