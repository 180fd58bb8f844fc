#pragma once

#include "stepwatch/base/os/descriptor.h"

#include <array>
#include <csignal>
#include <cstdint>
#include <ctime>
#include <string>
#include <vector>

/// The one seam for what not every POSIX system has. A build takes platform_linux.cpp or platform_posix.cpp.
namespace stepwatch::platform {

timespec modifiedTime(const struct stat& status);
timespec changedTime(const struct stat& status);

/// In nanoseconds; 0 where the file system keeps none.
std::int64_t birthTime(const std::string& path);

/// Empty if unknown.
std::string executablePath();

/// The same for all processes under one running kernel, and for no others. Empty if unknown.
std::string bootIdentity();

/// The same for processes whose ids can be compared. Empty if unknown.
std::string machineIdentity();

/// In bytes, as `ulimit -v` and `ulimit -d` count them; zero if unknown.
struct MemoryUse {
    std::size_t addressSpace = 0;
    std::size_t data = 0;
};

MemoryUse memoryUse();

/// For a program that loads runs: the heap grows in large steps, which saves a system call for every few chunks.
void growHeapInLargeSteps();

/// Starts sending a file's written bytes to the disk or the file server, and does not wait.
void startWriteback(int descriptor);

/// Renames a file within a folder unless the new name is taken. If it fails, `errno` says why: EEXIST for that.
bool renameIfAbsent(int folder, const std::string& from, const std::string& to);

/// Makes a file own that many bytes of the disk, if it can.
void reserveRoom(int descriptor, std::size_t bytes);

/// Both ends are closed on exec. If they fail, `errno` says why.
bool openPipe(std::array<int, 2>& ends);
bool openSocketPair(int type, std::array<int, 2>& ends);

/// Gives a pipe 1 MiB, so that its writer rides out a pause of the reader.
void enlargePipe(int descriptor);

/// Whether the terminal sent a signal, and not a process. Safe in a signal handler.
bool sentByTerminal(const siginfo_t& origin);

/// The operating system's notices of changes in folders. They are hints: many mounts send none.
class FileEvents {
public:
    struct Event {
        int watch = -1;   ///< -1 when events were lost, so that anything may have changed.
        std::string name; ///< Empty when the folder itself moved or went.
    };

    FileEvents();

    /// Returns the watch, or -1 when there are none left. May block on a hung mount.
    int watch(const std::string& folder);
    void unwatch(int watch);

    /// Returns when there are events, `interrupt` is called or the time is up.
    std::vector<Event> wait(double seconds);
    void interrupt();

private:
    Descriptor m_events;
    Descriptor m_interrupts;
    Descriptor m_interrupter; ///< The other end, where the interrupts are a pipe.
};

} // namespace stepwatch::platform
