#include "app/cli/watch/event_commands.h"

#include "app/cli/record/signals.h"
#include "app/cli/terminal.h"
#include "stepwatch/base/os/descriptor.h"
#include "stepwatch/base/os/platform.h"
#include "stepwatch/base/text/text.h"

#include <fmt/format.h>

#include <array>
#include <cstring>

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

namespace stepwatch::cli {
namespace {

constexpr std::size_t mostRunning = 8;
constexpr std::size_t mostWaiting = 1000;
constexpr double longestSeconds = 60;
/// A command gets this long alone, so that quick ones see their events in order.
constexpr double headStartSeconds = 1;
constexpr double complaintSeconds = 10;

} // namespace

EventCommands::~EventCommands()
{
    for (const Running& running : m_running)
        ::kill(-running.process, SIGKILL);
    if (const std::size_t unfinished = m_running.size() + m_waiting.size() + m_dropped; unfinished > 0)
        printWarning("--exec: the watch has ended, so it was cut short or not run for " + counted(unfinished, "event"));
    if (m_unreported > 0)
        printWarning("--exec: " + counted(m_unreported, "more failure"));
}

void EventCommands::add(Job job)
{
    if (m_text.empty())
        return;
    if (m_waiting.size() < mostWaiting)
        m_waiting.push_back(std::move(job));
    else
        ++m_dropped;
}

void EventCommands::complain(const std::string& cause, double now)
{
    if (now < m_quietUntil) {
        ++m_unreported;
        return;
    }
    m_quietUntil = now + complaintSeconds;
    const std::size_t others = std::exchange(m_unreported, 0);
    printWarning("--exec: " + cause + (others == 0 ? "" : ", after " + counted(others, "more failure")));
}

void EventCommands::start(Job job, double now)
{
    std::array<int, 2> ends{-1, -1};
    if (!platform::openPipe(ends))
        return complain("cannot run it: " + systemErrorText(), now);
    const Descriptor readEnd(ends[0]);
    // A line fits in the pipe, so the command need never read it.
    ::fcntl(ends[1], F_SETFL, O_NONBLOCK);
    writeFully(Descriptor(ends[1]).get(), job.input);

    std::string shell = "sh";
    std::string flag = "-c";
    const std::array<char*, 4> words{shell.data(), flag.data(), m_text.data(), nullptr};
    std::vector<char*> variables;
    for (std::string& variable : job.variables)
        variables.push_back(variable.data());
    for (char** inherited = environ; *inherited != nullptr; ++inherited) {
        const std::string_view name(*inherited, std::strcspn(*inherited, "=") + 1);
        if (std::ranges::none_of(job.variables, [&](const std::string& own) { return own.starts_with(name); }))
            variables.push_back(*inherited);
    }
    variables.push_back(nullptr);

    // A group of its own, so that what it starts can be ended with it.
    posix_spawnattr_t attributes;
    ::posix_spawnattr_init(&attributes);
    ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    posix_spawn_file_actions_t actions;
    ::posix_spawn_file_actions_init(&actions);
    ::posix_spawn_file_actions_adddup2(&actions, readEnd.get(), STDIN_FILENO);
    // Standard output is for the events alone.
    ::posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    pid_t child = 0;
    const int error = ::posix_spawn(&child, "/bin/sh", &actions, &attributes, words.data(), variables.data());
    ::posix_spawn_file_actions_destroy(&actions);
    ::posix_spawnattr_destroy(&attributes);
    if (error == 0)
        m_running.push_back({child, now});
    else
        complain("cannot run it: " + std::generic_category().message(error), now);
}

bool EventCommands::hasEnded(Running& running, double now)
{
    int status = 0;
    if (::waitpid(running.process, &status, WNOHANG) != 0) {
        if (status != 0 && !running.isKilled)
            complain(WIFSIGNALED(status) ? "it died of " + signalReason(WTERMSIG(status))
                                         : fmt::format("it exited with status {}", WEXITSTATUS(status)),
                     now);
        return true;
    }
    if (now - running.startedAt >= longestSeconds && !std::exchange(running.isKilled, true)) {
        ::kill(-running.process, SIGKILL);
        complain(fmt::format("it took over {} s, and was ended", longestSeconds), now);
    }
    return false;
}

bool EventCommands::serve(double now)
{
    const std::size_t before = m_running.size();
    for (auto running = m_running.begin(); running != m_running.end();)
        running = hasEnded(*running, now) ? m_running.erase(running) : running + 1;
    const bool anyHasEnded = m_running.size() < before;
    const bool isItsTurn = m_running.empty() || now - m_running.back().startedAt >= headStartSeconds;
    if (!m_waiting.empty() && m_running.size() < mostRunning && isItsTurn) {
        start(std::move(m_waiting.front()), now);
        m_waiting.pop_front();
    }
    if (m_dropped > 0 && now >= m_quietUntil)
        complain("it is too far behind, and was not run for " + counted(std::exchange(m_dropped, 0), "event"), now);
    return anyHasEnded;
}

} // namespace stepwatch::cli
