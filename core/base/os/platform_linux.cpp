#include "stepwatch/base/os/platform.h"

#include <array>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <fstream>

#include <fcntl.h>
#include <malloc.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>

namespace stepwatch::platform {

timespec modifiedTime(const struct stat& status)
{
    return status.st_mtim;
}

timespec changedTime(const struct stat& status)
{
    return status.st_ctim;
}

std::int64_t birthTime(const std::string& path)
{
    struct statx status {};

    if (::statx(AT_FDCWD, path.c_str(), 0, STATX_BTIME, &status) != 0 || (status.stx_mask & STATX_BTIME) == 0)
        return 0;
    return status.stx_btime.tv_sec % 1'000'000'000 * 1'000'000'000 + status.stx_btime.tv_nsec;
}

MemoryUse memoryUse()
{
    // The figures, in pages: the address space, four that are not needed here, and the data segment.
    std::array<std::size_t, 6> pages{};
    std::ifstream figures("/proc/self/statm");
    for (std::size_t& count : pages)
        figures >> count;
    const auto pageBytes = static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
    return {pages.front() * pageBytes, pages.back() * pageBytes};
}

void growHeapInLargeSteps()
{
#ifdef __GLIBC__
    // A thread's heap grows by what is asked for and no more, unless it starts at its full 64 MiB.
    rlimit data{};
    ::mallopt(M_TOP_PAD, ::getrlimit(RLIMIT_DATA, &data) == 0 && data.rlim_cur == RLIM_INFINITY ? 64 << 20 : 16 << 20);
#endif
}

std::string executablePath()
{
    std::error_code ignored;
    return std::filesystem::read_symlink("/proc/self/exe", ignored).string();
}

std::vector<std::string> commandLine()
{
    std::vector<std::string> words;
    std::ifstream file("/proc/self/cmdline");
    for (std::string word; std::getline(file, word, '\0');)
        words.push_back(word);
    return words;
}

std::string bootIdentity()
{
    std::string identity;
    std::ifstream("/proc/sys/kernel/random/boot_id") >> identity;
    return identity;
}

std::string machineIdentity()
{
    return bootIdentity();
}

void startWriteback(int descriptor)
{
    ::sync_file_range(descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
}

bool renameIfAbsent(int folder, const std::string& from, const std::string& to)
{
    if (::renameat2(folder, from.c_str(), folder, to.c_str(), RENAME_NOREPLACE) == 0)
        return true;
    // NFS and most FUSE mounts do not know the flag. The kernel has just looked the name up, and found none.
    return (errno == EINVAL || errno == ENOSYS) && ::renameat(folder, from.c_str(), folder, to.c_str()) == 0;
}

void reserveRoom(int descriptor, std::size_t bytes)
{
    ::posix_fallocate(descriptor, 0, static_cast<off_t>(bytes));
}

bool openPipe(std::array<int, 2>& ends)
{
    return ::pipe2(ends.data(), O_CLOEXEC) == 0;
}

bool openSocketPair(int type, std::array<int, 2>& ends)
{
    return ::socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends.data()) == 0;
}

void enlargePipe(int descriptor)
{
    ::fcntl(descriptor, F_SETPIPE_SZ, 1 << 20);
}

bool sentByTerminal(const siginfo_t& origin)
{
    return origin.si_code == SI_KERNEL;
}

FileEvents::FileEvents()
    : m_events(::inotify_init1(IN_NONBLOCK | IN_CLOEXEC)), m_interrupts(::eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC))
{}

int FileEvents::watch(const std::string& folder)
{
    return ::inotify_add_watch(m_events.get(), folder.c_str(),
                               IN_MODIFY | IN_ATTRIB | IN_CREATE | IN_DELETE | IN_MOVE | IN_DELETE_SELF | IN_MOVE_SELF |
                                   IN_ONLYDIR);
}

void FileEvents::unwatch(int watch)
{
    ::inotify_rm_watch(m_events.get(), watch);
}

std::vector<FileEvents::Event> FileEvents::wait(double seconds)
{
    std::array<pollfd, 2> waiting{{{m_events.get(), POLLIN, 0}, {m_interrupts.get(), POLLIN, 0}}};
    ::poll(waiting.data(), waiting.size(), static_cast<int>(std::ceil(std::max(seconds, 0.0) * 1000)));
    eventfd_t interrupts = 0;
    if (waiting[1].revents != 0)
        ::eventfd_read(m_interrupts.get(), &interrupts);

    std::vector<Event> events;
    std::array<char, 32768> buffer;
    const ssize_t length = waiting[0].revents != 0 ? ::read(m_events.get(), buffer.data(), buffer.size()) : 0;
    for (const char* at = buffer.data(); at < buffer.data() + std::max<ssize_t>(length, 0);) {
        inotify_event event;
        std::memcpy(&event, at, sizeof event);
        at += sizeof event;
        if ((event.mask & IN_IGNORED) == 0)
            events.push_back({event.wd, std::string(at, ::strnlen(at, event.len))});
        at += event.len;
    }
    return events;
}

void FileEvents::interrupt()
{
    ::eventfd_write(m_interrupts.get(), 1);
}

} // namespace stepwatch::platform
