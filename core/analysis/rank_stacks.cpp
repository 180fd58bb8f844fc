#include "stepwatch/analysis/rank_stacks.h"

#include "stepwatch/control/recorder_status.h"
#include "stepwatch/model/end_cause.h"
#include "stepwatch/model/first_failure.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <map>

namespace stepwatch {
namespace {

/// What a stack shows a rank to be doing.
struct Whereabouts {
    bool waitsForOthers = false;
    std::string activity; ///< Such as `the data loader` or `all_reduce`; empty if it is nothing well known.
    std::string line;     ///< The innermost frame of the user's own code, or else of any.
};

Whereabouts whereaboutsOf(const std::vector<std::string>& frames)
{
    Whereabouts found;
    const auto own = std::find_if(frames.rbegin(), frames.rend(), [](const std::string& frame) {
        return !contains(frame, "/") && !frame.starts_with('<');
    });
    found.line = own == frames.rend() ? frames.back() : *own;
    for (const std::string& frame : frames) {
        if (frame.starts_with("torch/utils/data/"))
            found.activity = "the data loader";
        else if (frame.starts_with("torch/serialization.py") || frame.starts_with("torch/distributed/checkpoint/"))
            found.activity = "a checkpoint's save or load";
        else if (frame.starts_with("torch/autograd/"))
            found.activity = "the backward pass";
        else if (frame.starts_with("torch/distributed/distributed_c10d.py"))
            return {true, frame.substr(frame.rfind(' ') + 1), found.line};
        else if (frame.starts_with("torch/nn/parallel/distributed.py") && &frame == &frames.back())
            return {true, "DistributedDataParallel", found.line};
    }
    // That is where gradients are reduced.
    found.waitsForOthers = found.activity == "the backward pass";
    return found;
}

/// The stack with which a rank stood still at the run's last step; null if it left none.
const std::vector<std::string>* framesAtStall(const RankReport& report, const Run& run)
{
    const bool isOfThisStall = report.holdsGil || (run.status && report.stalledAtStep == run.status->lastStep);
    if (isOfThisStall && !report.stalledFrames.empty())
        return &report.stalledFrames;
    return report.lastFrames.empty() ? nullptr : &report.lastFrames;
}

std::vector<StackGroup> groupedStacks(std::span<const RankReportPtr> reports, const Run& run)
{
    std::map<std::vector<std::string>, std::vector<int>> ranksByFrames;
    for (const RankReportPtr& report : reports) {
        if (const std::vector<std::string>* const frames = framesAtStall(*report, run))
            ranksByFrames[*frames].push_back(report->rank);
    }
    std::vector<StackGroup> groups;
    groups.reserve(ranksByFrames.size());
    for (auto& [frames, ranks] : ranksByFrames)
        groups.push_back({std::move(ranks), frames});
    std::ranges::sort(groups, {}, [](const StackGroup& group) {
        return std::tuple(group.ranks.size(), whereaboutsOf(group.frames).waitsForOthers, group.ranks.front());
    });
    return groups;
}

std::string clauseOn(const std::string& who, bool areSeveral, const Whereabouts& where, bool isPast)
{
    const char* const verb = where.waitsForOthers ? (isPast       ? "waited"
                                                     : areSeveral ? "wait"
                                                                  : "waits")
                             : isPast             ? (areSeveral ? "were" : "was")
                                                  : (areSeveral ? "are" : "is");
    return where.activity.empty() ? fmt::format("{} {} at {}", who, verb, where.line)
                                  : fmt::format("{} {} in {} ({})", who, verb, where.activity, where.line);
}

/// The odd groups by their ranks, and the largest by its size.
std::vector<std::string> clausesOnGroups(std::span<const StackGroup> groups, bool isJob, bool isPast)
{
    constexpr std::size_t mostOddGroups = 3;
    std::vector<std::string> clauses;
    std::size_t others = 0;
    for (const StackGroup& group : groups) {
        const bool isLargest = &group == &groups.back();
        if (!isLargest && clauses.size() == mostOddGroups) {
            others += group.ranks.size();
            continue;
        }
        Whereabouts where = whereaboutsOf(group.frames);
        where.waitsForOthers = where.waitsForOthers && isJob;
        const std::string who = !isJob                                ? "the trainer"
                                : isLargest && group.ranks.size() > 1 ? counted(group.ranks.size(), "rank")
                                                                      : rankList(group.ranks);
        clauses.push_back(clauseOn(who, group.ranks.size() > 1, where, isPast));
    }
    if (others > 0)
        clauses.push_back(counted(others, "more rank") + " elsewhere");
    return clauses;
}

std::string sentenceOnStall(std::span<const StackGroup> groups, std::span<const RankReportPtr> reports, const Run& run)
{
    const bool isPast = run.state != RunState::Stalled;
    std::vector<std::string> clauses =
        clausesOnGroups(groups, std::ranges::any_of(reports, &RankReport::isOfJob), isPast);
    std::vector<int> silent;
    std::vector<int> unheard = ranksWithoutReport(reports);
    for (const RankReportPtr& report : reports) {
        if (framesAtStall(*report, run) == nullptr)
            (report->ending == RankReport::Ending::Unknown ? silent : unheard).push_back(report->rank);
    }
    std::ranges::sort(unheard);
    if (!silent.empty())
        clauses.insert(clauses.begin(), rankList(silent) + " left no stack, and may be dead");
    if (!unheard.empty())
        clauses.push_back(rankList(unheard) + " left no stack");
    return joined(clauses, "; ");
}

} // namespace

void addRankStacks(const Run& run, std::vector<Incident>& incidents)
{
    if (run.details->rankReports.empty() || run.state == RunState::Live || run.state == RunState::Finished)
        return;
    const std::vector<RankReportPtr> reports =
        reportsOfLaunch(run.details->rankReports, run.status ? std::optional(run.status->launch) : std::nullopt);
    const RankReportPtr first = firstFailureAmong(reports);
    const bool hasTimedOut = causeNamedIn(run.details->outcomeReason) == EndCause::Kind::CollectiveTimeout;
    const bool hadStalled = run.status && run.status->isStalled();
    // NCCL aborts a rank whose collective has timed out.
    const bool hasOwnFailure = first && !hasTimedOut && !(hadStalled && first->error == "killed by SIGABRT");
    if (run.state == RunState::Crashed && hasOwnFailure) {
        if (!first->lastFrames.empty())
            incidents.back().stacks = {{{first->rank}, first->lastFrames}};
        return;
    }
    const bool hadHung = run.state == RunState::Stalled || hasTimedOut || hadStalled;
    // A job that is stuck at its start is usually ended long before it would count as stalled.
    const bool neverStepped = run.status && !run.status->lastStep && run.status->secondsSinceStep >= 60;
    if (!hadHung && !neverStepped)
        return;
    std::vector<StackGroup> groups = groupedStacks(reports, run);
    if (groups.empty())
        return;
    if (const Step last = run.lastStep.value_or(0); run.state == RunState::Stopped && !run.details->unfinished) {
        incidents.push_back({Incident::Kind::Stalled, {}, last, last, run.details->outcomeReason});
        incidents.back().severity = hadHung ? Incident::Severity::Major : Incident::Severity::Minor;
    }
    Incident& incident = incidents.back();
    const std::string sentence = sentenceOnStall(groups, reports, run);
    const std::string lead = hadHung ? "it had hung: " : "it had logged no step: ";
    incident.detail =
        run.state == RunState::Stalled ? sentence : joinedNonEmpty({incident.detail, lead + sentence}, "; ");
    incident.stacks = std::move(groups);
}

const Incident* incidentWithStacks(const Run& run)
{
    const auto found =
        std::ranges::find_if(*run.incidents, [](const Incident& incident) { return !incident.stacks.empty(); });
    return found == run.incidents->end() ? nullptr : &*found;
}

std::size_t ranksWithStacks(const Incident& incident)
{
    std::size_t count = 0;
    for (const StackGroup& group : incident.stacks)
        count += group.ranks.size();
    return count;
}

Json stacksJson(const Incident& incident)
{
    Json list = Json::array();
    for (const StackGroup& group : incident.stacks)
        list.push_back({{"ranks", group.ranks}, {"frames", group.frames}});
    return list;
}

std::vector<std::string> stackLines(const Incident& incident)
{
    std::vector<std::string> lines;
    for (const StackGroup& group : incident.stacks) {
        lines.push_back(rankList(group.ranks) + ", most recent call last:");
        for (const std::string& frame : group.frames)
            lines.push_back("    " + frame);
    }
    return lines;
}

} // namespace stepwatch
