#include "app/cli/gil_watcher.h"

#include "stepwatch/base/text/numbers.h"

#include <fmt/format.h>

#include <array>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <vector>

#include <poll.h>
#include <unistd.h>

namespace stepwatch::cli {
namespace {

constexpr int ticksOfHeldGil = 10;

/// The letter by which Linux gives a thread's state; nothing if the thread has gone.
std::optional<char> stateOfThread(pid_t thread)
{
    std::string line;
    std::getline(std::ifstream(fmt::format("/proc/{0}/task/{0}/stat", thread)), line);
    const std::size_t nameEnd = line.rfind(") ");
    if (nameEnd == std::string::npos)
        return std::nullopt;
    return line[nameEnd + 2];
}

/// Someone may be waiting for the end of a pipe that the rank has inherited.
void closeInheritedDescriptors()
{
    std::vector<int> inherited;
    std::error_code ignored;
    for (const auto& entry : std::filesystem::directory_iterator("/dev/fd", ignored))
        inherited.push_back(static_cast<int>(parseInteger(entry.path().filename().string()).value_or(0)));
    for (const int descriptor : inherited) {
        if (descriptor > STDERR_FILENO)
            ::close(descriptor);
    }
}

} // namespace

int watchGil(int tickMilliseconds)
{
    if (::fork() != 0)
        return 0;
    ::setsid();
    closeInheritedDescriptors();
    pid_t thread = 0;
    for (int silentTicks = 0;;) {
        if (pollfd request{STDIN_FILENO, POLLIN, 0}; ::poll(&request, 1, tickMilliseconds) > 0) {
            std::array<pid_t, 256> beats{};
            if (::read(STDIN_FILENO, beats.data(), sizeof beats) <= 0)
                return 0;
            thread = beats.front();
            silentTicks = 0;
        } else if (thread > 0) {
            const std::optional<char> state = stateOfThread(thread);
            if (!state)
                return 0;
            const bool isSuspended = state == 'T' || state == 't';
            silentTicks = isSuspended ? 0 : silentTicks + 1;
            // Linux hands a signal to the thread whose id it was sent to, so no call of the trainer is interrupted.
            if (silentTicks == ticksOfHeldGil)
                ::kill(thread, SIGURG);
        }
    }
}

} // namespace stepwatch::cli
