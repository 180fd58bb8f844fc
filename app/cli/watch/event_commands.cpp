#include "app/cli/watch/event_commands.h"

#include "app/cli/record/signals.h"
#include "app/cli/terminal.h"
#include "stepwatch/base/os/child_process.h"
#include "stepwatch/base/os/descriptor.h"
#include "stepwatch/base/os/platform.h"
#include "stepwatch/base/text/text.h"

#include <fmt/format.h>

#include <array>

#include <fcntl.h>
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

    // Standard output is for the events alone.
    const Result<pid_t> child = startChild({.words = {"/bin/sh", "-c", m_text, "sh"},
                                            .variables = std::move(job.variables),
                                            .streams = {readEnd.get(), STDERR_FILENO, ChildCommand::inherited},
                                            .isolation = ChildCommand::Isolation::OwnGroup});
    if (child)
        m_running.push_back({*child, now});
    else
        complain("cannot run it: " + child.error().message, now);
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
