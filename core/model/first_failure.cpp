#include "stepwatch/model/first_failure.h"

#include "stepwatch/base/text/text.h"
#include "stepwatch/model/end_cause.h"

namespace stepwatch {
namespace {

constexpr std::string_view failedFirst = " failed first)";

bool tellsOfLostPeer(std::string_view error)
{
    const std::string lower = lowerCase(error);
    return containsAny(lower, {"gloo", "nccl", "distbackenderror", "distnetworkerror", "diststoreerror", "tcpstore"}) &&
           containsAny(lower, {"connection closed", "connection reset", "connection refused", "broken pipe",
                               "read error", "remote process exited", "ncclremoteerror", "communicator was aborted",
                               "failed to recv", "socket closed", "pair closure"});
}

RankReportPtr earliestReport(std::span<const RankReportPtr> reports, bool (*counts)(const RankReport&))
{
    RankReportPtr first;
    for (const RankReportPtr& report : reports) {
        if (counts(*report) && (!first || report->endedAt < first->endedAt))
            first = report;
    }
    return first;
}

std::vector<int> ranksThatEnded(std::span<const RankReportPtr> reports, RankReport::Ending ending)
{
    std::vector<int> ranks;
    for (const RankReportPtr& report : reports) {
        if (report->ending == ending)
            ranks.push_back(report->rank);
    }
    return ranks;
}

/// A reason without the rank that it names, and without the error that a recorder adds to its word of an OOM kill.
std::string withoutAftermath(std::string_view reason)
{
    if (namesFirstRank(reason))
        reason = reason.substr(0, reason.rfind(" (rank"));
    return std::string(reason.starts_with("out of memory:") ? reason.substr(0, reason.find("; ")) : reason);
}

struct Culprit {
    std::vector<int> ranks;
    std::string error;
};

/// With no failure on record, the culprit is known by what the other ranks went through.
std::optional<Culprit> unheardCulprit(std::span<const RankReportPtr> reports)
{
    using enum RankReport::Ending;
    std::vector<int> silent = ranksThatEnded(reports, Unknown);
    if (!silent.empty() && silent.size() < reports.size())
        return Culprit{std::move(silent), "gone with no word, as when killed by SIGKILL"};
    const RankReportPtr bereft =
        earliestReport(reports, [](const RankReport& report) { return tellsOfLostPeer(report.error); });
    if (!bereft)
        return std::nullopt;
    // A rank that exits removes its file. If most have none, they never had one.
    std::vector<int> gone = ranksWithoutReport(reports);
    if (gone.size() > reports.size())
        return std::nullopt;
    std::ranges::copy(ranksThatEnded(reports, Exited), std::back_inserter(gone));
    std::ranges::sort(gone);
    if (!gone.empty())
        return Culprit{std::move(gone), "exited while other ranks still needed it"};
    const RankReportPtr terminated =
        earliestReport(reports, [](const RankReport& report) { return report.ending == Terminated; });
    if (terminated && terminated->endedAt <= bereft->endedAt)
        return Culprit{{terminated->rank}, "killed by SIGTERM"};
    return std::nullopt;
}

} // namespace

bool isConsequence(std::string_view error)
{
    return tellsOfLostPeer(error) || containsAny(error, {"ChildFailedError", "ProcessRaisedException",
                                                         "ProcessExitedException", "killed by signal: Terminated"});
}

RankReportPtr firstFailureAmong(std::span<const RankReportPtr> reports)
{
    return earliestReport(reports, [](const RankReport& report) {
        return report.ending == RankReport::Ending::Failed && !isConsequence(report.error) &&
               !containsAny(report.error, {"SIGTERM", "KeyboardInterrupt"});
    });
}

std::string withFirstFailure(const std::string& reason, std::span<const RankReportPtr> reports)
{
    using enum EndCause::Kind;
    const std::optional<EndCause::Kind> known = causeNamedIn(reason);
    if (known == TimeLimit || known == Preempted || known == NodeFailure || known == Asked)
        return reason;
    const bool namesRank = namesFirstRank(reason);
    const bool isVague =
        reason.empty() || reason.starts_with("exit status") || known == Signal || isConsequence(reason);
    const RankReportPtr first = firstFailureAmong(reports);
    if (std::ranges::none_of(reports, &RankReport::isOfJob))
        return first && first->launch && isVague && !namesRank && first->error.starts_with("killed by") ? first->error
                                                                                                        : reason;
    std::optional<Culprit> culprit;
    if (first)
        culprit = {{first->rank}, first->error};
    else if (!namesRank && (isVague || known == OutOfMemory))
        culprit = unheardCulprit(reports);
    if (!culprit)
        return reason;
    // The kernel kills for memory, and NCCL aborts after a timeout, so the signal says less than the reason.
    const bool explainsSignal =
        (known == OutOfMemory || known == CollectiveTimeout) && causeNamedIn(culprit->error) == Signal;
    // A rank that cannot have its message redacted keeps only the exception's type.
    if (explainsSignal || reason.starts_with(culprit->error + ": "))
        culprit->error = withoutAftermath(reason);
    return culprit->error + " (" + rankList(culprit->ranks) + std::string(failedFirst);
}

bool namesFirstRank(std::string_view reason)
{
    return reason.ends_with(failedFirst);
}

std::vector<int> ranksWithoutReport(std::span<const RankReportPtr> reports)
{
    int size = 0;
    for (const RankReportPtr& report : reports)
        size = std::max(size, report->worldSize);
    std::vector<int> missing;
    // Some launchers give no rank across the job, and the one that stands for it may exceed the size.
    if (reports.empty() || reports.back()->rank >= size)
        return missing;
    auto next = reports.begin();
    for (int rank = 0; rank < size; ++rank) {
        if (next != reports.end() && (*next)->rank == rank)
            ++next;
        else
            missing.push_back(rank);
    }
    return missing;
}

} // namespace stepwatch
