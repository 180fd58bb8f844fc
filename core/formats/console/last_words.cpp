#include "stepwatch/formats/console/last_words.h"

#include "stepwatch/base/text/secrets.h"
#include "stepwatch/base/text/text.h"
#include "stepwatch/base/text/unicode.h"
#include "stepwatch/model/end_cause.h"

namespace stepwatch {
namespace {

constexpr std::string_view tracebackHeading = "Traceback (most recent call last)";

/// A trainer that handles Slurm's SIGTERM logs a few more steps. A job that was requeued into the same log logs many.
constexpr int stepsAfterNotice = 20;

/// What a shell, Slurm or NCCL prints about a process that was ended from outside Python.
bool tellsOfKill(std::string_view line)
{
    if (isOneOf(line, {"Killed", "Terminated", "Segmentation fault", "Bus error"}) || line.ends_with("(core dumped)"))
        return true;
    if (containsAny(line, {": line ", "srun: error: ", "slurmstepd", "error: Detected "}))
        return containsAny(line,
                           {" Killed", " Terminated", " Segmentation fault", " Bus error", "(core dumped)", "oom-kill",
                            "oom_kill", "Out Of Memory", "Exceeded job memory limit", "Node failure"});
    return contains(line, "Watchdog caught collective operation timeout");
}

} // namespace

bool namesException(std::string_view line)
{
    const std::string_view type = line.substr(0, line.find(':'));
    const std::string_view name = type.substr(type.rfind('.') + 1);
    return !name.empty() && name.front() >= 'A' && name.front() <= 'Z' && name != "Traceback" &&
           (contains(line, ": ") || containsAny(name, {"Error", "Exception", "Interrupt"})) &&
           std::ranges::all_of(type, [](char c) { return isLetter(c) || isDigit(c) || c == '.' || c == '_'; });
}

bool announcesHarmlessTraceback(std::string_view line)
{
    return line.starts_with("Exception ignored") || line.starts_with("Exception in thread") ||
           line.starts_with("--- Logging error");
}

bool announcesChainedTraceback(std::string_view line)
{
    return line.starts_with("During handling of the above") || line.starts_with("The above exception was");
}

void LastWords::offer(std::string_view line, int stepsOfGrace)
{
    using enum EndCause::Kind;
    // A kill or a cancel is often explained by a later line.
    const auto isVague = [](std::optional<EndCause::Kind> kind) { return kind == Signal || kind == Asked; };
    const std::optional<EndCause::Kind> kind = causeNamedIn(line);
    if (!m_text.empty() && !(isVague(causeNamedIn(m_text)) && kind && !isVague(kind)))
        return;
    m_text = printable(asUtf8(redactedText(line.substr(0, 2000)).substr(0, 300)));
    m_stepsOfGrace = stepsOfGrace;
}

void LastWords::read(std::string_view line, std::optional<Step> step)
{
    if (step && step != m_step) {
        if (step < m_step || m_stepsOfGrace == 0)
            m_text.clear();
        m_stepsOfGrace = m_text.empty() ? 0 : m_stepsOfGrace - 1;
        m_awaitsException = false;
        m_step = step;
    }
    // A notice or a traceback may begin in the middle of a progress bar.
    const bool mayEndInNotice = line.ends_with("***") || line.ends_with(" handler.") || line.ends_with(" Killed.");
    if (step && !m_awaitsException && !mayEndInNotice && !line.ends_with("):"))
        return;
    line = trimmed(line);
    if (line.ends_with("***") && contains(line, " CANCELLED AT ")) {
        // A requeued job that has trained since its first notice ends by its second.
        if (m_stepsOfGrace > 0 && m_stepsOfGrace < stepsAfterNotice && contains(line, "*** JOB ") &&
            contains(m_text, "*** JOB "))
            m_text.clear();
        offer(line.substr(line.find("***")), stepsAfterNotice);
    } else if (contains(line, tracebackHeading)) {
        if (m_text.empty() && !m_nextTracebackIsHarmless) {
            m_text = tracebackHeading;
            m_awaitsException = true;
        }
        m_nextTracebackIsHarmless = false;
    } else if (m_awaitsException && namesException(line)) {
        m_text.clear();
        m_awaitsException = false;
        offer(line);
    } else if (announcesHarmlessTraceback(line)) {
        m_nextTracebackIsHarmless = true;
    } else if (announcesChainedTraceback(line)) {
        // The last exception of a chain is the one that ended the program, unless the first has named the cause.
        m_nextTracebackIsHarmless = m_text.empty();
        m_awaitsException = !m_text.empty() && !causeNamedIn(m_text);
    } else if (tellsOfKill(line)) {
        offer(line.substr(contains(line, "slurmstepd") ? line.find("slurmstepd") : 0));
    }
}

void LastWords::noteTrainingClosed()
{
    if (m_stepsOfGrace == 0)
        m_text.clear();
}

} // namespace stepwatch
