#include "stepwatch/base/os/platform.h"

#include <algorithm>
#include <cmath>

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>

namespace stepwatch::platform {
namespace {

bool closeOnExec(const std::array<int, 2>& ends)
{
    return std::ranges::all_of(ends, [](int end) { return ::fcntl(end, F_SETFD, FD_CLOEXEC) == 0; });
}

} // namespace

timespec modifiedTime(const struct stat& status)
{
#ifdef __APPLE__
    return status.st_mtimespec;
#else
    return status.st_mtim;
#endif
}

timespec changedTime(const struct stat& status)
{
#ifdef __APPLE__
    return status.st_ctimespec;
#else
    return status.st_ctim;
#endif
}

std::int64_t birthTime(const std::string& /*path*/)
{
    return 0;
}

std::string executablePath()
{
    return {};
}

std::vector<std::string> commandLine()
{
    return {};
}

std::string bootIdentity()
{
    return {};
}

std::string machineIdentity()
{
    std::array<char, 65> name{};
    return ::gethostname(name.data(), name.size() - 1) == 0 ? name.data() : "";
}

MemoryUse memoryUse()
{
    return {};
}

void growHeapInLargeSteps() {}

void startWriteback(int /*descriptor*/) {}

bool renameIfAbsent(int folder, const std::string& from, const std::string& to)
{
    struct stat status {};

    if (::fstatat(folder, to.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0)
        errno = EEXIST;
    return errno == ENOENT && ::renameat(folder, from.c_str(), folder, to.c_str()) == 0;
}

void reserveRoom(int descriptor, std::size_t bytes)
{
    writeFully(descriptor, std::string(bytes, '\0'));
}

bool openPipe(std::array<int, 2>& ends)
{
    return ::pipe(ends.data()) == 0 && closeOnExec(ends);
}

bool openSocketPair(int type, std::array<int, 2>& ends)
{
    return ::socketpair(AF_UNIX, type, 0, ends.data()) == 0 && closeOnExec(ends);
}

void enlargePipe(int /*descriptor*/) {}

bool sentByTerminal(const siginfo_t& origin)
{
    return origin.si_pid == 0;
}

FileEvents::FileEvents()
{
    std::array<int, 2> ends{-1, -1};
    openPipe(ends);
    m_interrupts = Descriptor(ends[0]);
    m_interrupter = Descriptor(ends[1]);
    for (const int end : ends)
        ::fcntl(end, F_SETFL, O_NONBLOCK);
}

/// There are no events, so every folder is polled.
int FileEvents::watch(const std::string& /*folder*/)
{
    return -1;
}

void FileEvents::unwatch(int /*watch*/) {}

std::vector<FileEvents::Event> FileEvents::wait(double seconds)
{
    pollfd waiting{m_interrupts.get(), POLLIN, 0};
    ::poll(&waiting, 1, static_cast<int>(std::ceil(std::max(seconds, 0.0) * 1000)));
    for (std::array<char, 256> bytes{}; ::read(m_interrupts.get(), bytes.data(), bytes.size()) > 0;) {
    }
    return {};
}

void FileEvents::interrupt()
{
    writeFully(m_interrupter.get(), "!");
}

} // namespace stepwatch::platform
