#pragma once

#include "stepwatch/base/os/descriptor.h"

#include <array>
#include <csignal>
#include <cstdint>
#include <ctime>
#include <string>
#include <vector>

/// Wraps the calls that not every POSIX system has. A build uses either platform_linux.cpp or platform_posix.cpp.
namespace stepwatch::platform {

timespec modifiedTime(const struct stat& status);
timespec changedTime(const struct stat& status);

/// The file's creation time in nanoseconds; 0 if the file system does not keep it.
std::int64_t birthTime(const std::string& path);

/// The path of the running program; empty if unknown.
std::string executablePath();

/// The words that started this process; empty if unknown.
std::vector<std::string> commandLine();

/// An id that is shared by exactly the processes under one running kernel; empty if unknown.
std::string bootIdentity();

/// An id that is shared by processes whose process ids can be compared; empty if unknown.
std::string machineIdentity();

/// This process's memory in bytes, as `ulimit -v` and `ulimit -d` count it; zero if unknown.
struct MemoryUse {
    std::size_t addressSpace = 0;
    std::size_t data = 0;
};

MemoryUse memoryUse();

/// Makes the heap grow in large steps. In a program that loads runs, this saves a system call every few chunks.
void growHeapInLargeSteps();

/// Starts sending a file's written bytes to the disk or the file server, and does not wait.
void startWriteback(int descriptor);

/// Renames a file within a folder unless the new name is taken. On failure `errno` is set, to EEXIST if it was taken.
bool renameIfAbsent(int folder, const std::string& from, const std::string& to);

/// Preallocates `bytes` of disk space for the file, if possible.
void reserveRoom(int descriptor, std::size_t bytes);

/// These two create descriptors that are closed on exec. On failure, `errno` says why.
bool openPipe(std::array<int, 2>& ends);
bool openSocketPair(int type, std::array<int, 2>& ends);

/// Enlarges a pipe's buffer to 1 MiB, so that a short pause of the reader does not block the writer.
void enlargePipe(int descriptor);

/// Whether the signal came from the terminal rather than from a process. Safe in a signal handler.
bool sentByTerminal(const siginfo_t& origin);

/// The operating system's notifications of changes in folders. They are only hints: many mounts send none.
class FileEvents {
public:
    struct Event {
        int watch = -1;   ///< -1 when events were lost, so that anything may have changed.
        std::string name; ///< Empty when the watched folder itself was moved or deleted.
    };

    FileEvents();

    /// Returns the watch's id, or -1 if the system has no watches left. May block on a hung mount.
    int watch(const std::string& folder);
    void unwatch(int watch);

    /// Returns when there are events, `interrupt` is called or the time is up.
    std::vector<Event> wait(double seconds);
    void interrupt();

private:
    Descriptor m_events;
    Descriptor m_interrupts;
    Descriptor m_interrupter; ///< The write end of `m_interrupts`, on systems where that is a pipe.
};

} // namespace stepwatch::platform
