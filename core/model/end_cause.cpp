#include "stepwatch/model/end_cause.h"

#include "stepwatch/model/run.h"

#include <array>

namespace stepwatch {

std::string_view causeKindName(EndCause::Kind kind)
{
    static constexpr std::array<std::string_view, 8> names{"exception",  "out-of-memory", "collective-timeout",
                                                           "time-limit", "preempted",     "node-failure",
                                                           "signal",     "asked"};
    return names.at(static_cast<std::size_t>(kind));
}

std::optional<EndCause::Kind> causeNamedIn(std::string_view reason)
{
    using enum EndCause::Kind;
    // A node's name, which comes before these words in Slurm's notice, may be `preemptible-1`.
    if (const std::size_t words = reason.find(" CANCELLED AT "); words != reason.npos && reason.ends_with("***"))
        reason.remove_prefix(words);
    if (reason.ends_with("DUE TO TASK FAILURE ***"))
        return Signal;
    const std::string lower = lowerCase(reason);
    if (containsAny(lower, {"out of memory", "memoryerror", "oom-kill", "oom_kill", "resource_exhausted",
                            "resourceexhausted", "bad_alloc", "exceeded job memory limit", "can't allocate memory"}))
        return OutOfMemory;
    if (containsAny(lower, {"collective", "nccl", "gloo"}) && containsAny(lower, {"timeout", "timed out"}))
        return CollectiveTimeout;
    // An exception's message is free text, so the phrases below mean nothing in it.
    const std::string_view type = std::string_view(lower).substr(0, lower.find(':'));
    if (type.ends_with("signalexception"))
        return Signal;
    if (!contains(type, " ") && (type.ends_with("error") || type.ends_with("exception")))
        return std::nullopt;
    if (contains(lower, "time limit"))
        return TimeLimit;
    if (containsAny(lower, {"preempt", "pre-empt", "job requeue"}))
        return Preempted;
    if (contains(lower, "node failure"))
        return NodeFailure;
    if (containsAny(lower, {"asked it to stop", "interrupt", "cancel", "exit status 130"}))
        return Asked;
    if (containsAny(lower, {"signal", "sigterm", "killed", "terminated", "segmentation fault", "bus error",
                            "core dumped", "went away", "exit status 129", "exit status 134", "exit status 137",
                            "exit status 139", "exit status 143"}))
        return Signal;
    return std::nullopt;
}

Outcome outcomeOfLastWords(std::string_view line)
{
    using enum EndCause::Kind;
    const std::optional<EndCause::Kind> kind = causeNamedIn(line);
    const bool isPoliteSignal = kind == Signal && containsAny(line, {"Terminated", "SignalException"});
    return kind == TimeLimit || kind == Preempted || kind == Asked || isPoliteSignal ? Outcome::Stopped
                                                                                     : Outcome::Crashed;
}

std::optional<EndCause> causeOf(const Run& run)
{
    const std::string& reason = run.details->outcomeReason;
    if (run.state == RunState::Crashed)
        return EndCause{causeNamedIn(reason).value_or(EndCause::Kind::Exception), reason};
    const std::optional<EndCause::Kind> kind = run.state == RunState::Stopped ? causeNamedIn(reason) : std::nullopt;
    return kind ? std::optional(EndCause{*kind, reason}) : std::nullopt;
}

} // namespace stepwatch
