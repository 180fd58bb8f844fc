// How the journals of guests, the processes that write into a run beside its trainer, join that run.
#include "stepwatch/control/folder_layout.h"
#include "stepwatch/runs/merge/merge.h"

#include <fmt/format.h>

namespace stepwatch {
namespace {

/// Abandons the points that were logged before a rollback, at the steps that it took back.
MetricPtr afterRollbacks(MetricPtr metric, std::span<const Rollback> rollbacks)
{
    for (const Rollback& rollback : rollbacks) {
        const Series& points = metric->points;
        const std::size_t from = points.lowerBound(rollback.from);
        std::size_t to = from;
        while (!metric->hasOwnClock && to < points.size() && points.time(to) < rollback.time)
            ++to;
        if (to == from)
            continue;
        MetricHistory rest = *metric;
        rest.abandoned.push_back(points.slice(from, to));
        rest.points.truncate(from);
        rest.points.extend(points.slice(to, points.size()));
        metric = sealed(std::move(rest));
    }
    return metric;
}

/// Each writer starts a clock of its own afresh, so a later writer's points are moved to follow an earlier one's.
Series followingOn(const MetricHistory& earlier, const MetricHistory& later)
{
    const bool follows = earlier.hasOwnClock && later.hasOwnClock && !earlier.points.empty() && !later.points.empty() &&
                         later.points.time(0) >= earlier.points.back().time && later.points.step(0) >= 0 &&
                         later.points.step(0) <= earlier.points.back().step &&
                         std::max(earlier.points.back().step, later.points.back().step) < Step(1) << 60;
    return follows ? later.points.shifted(earlier.points.back().step + 1 - later.points.step(0)) : later.points;
}

/// Merges two writers' points by step. Where they differ at a step, one value stands and the other is superseded.
MetricPtr withOtherWriter(const MetricHistory& earlier, const MetricHistory& later, bool laterStands,
                          Interleaver& interleaver)
{
    const Series added = followingOn(earlier, later);
    Interleaver::Merged merged =
        laterStands ? interleaver.merge(added, earlier.points) : interleaver.merge(earlier.points, added);
    MetricHistory metric = earlier;
    metric.points = std::move(merged.points);
    metric.abandoned.insert(metric.abandoned.end(), later.abandoned.begin(), later.abandoned.end());
    metric.superseded.insert(metric.superseded.end(), later.superseded.begin(), later.superseded.end());
    metric.superseded.insert(metric.superseded.end(), merged.displaced.begin(), merged.displaced.end());
    metric.leftOut += later.leftOut;
    metric.axis = metric.axis.empty() ? later.axis : metric.axis;
    metric.better = metric.better ? metric.better : later.better;
    return sealed(std::move(metric));
}

/// Merges the guests that log one metric in pairs, so that no point passes through more than a few interleavers.
MetricPtr ofAllGuests(std::vector<MetricPtr> parts, MergeState& state)
{
    for (std::size_t width = 1; width < parts.size(); width *= 2) {
        for (std::size_t i = 0; i + width < parts.size(); i += 2 * width) {
            Interleaver& interleaver = state.interleavers[fmt::format("guest {}\n{}", i + width, parts[i]->name)];
            parts[i] = withOtherWriter(*parts[i], *parts[i + width], true, interleaver);
        }
    }
    return parts.front();
}

} // namespace

bool isGuest(const Contribution& item)
{
    return item.format->authority == Authority::Journal &&
           folder_layout::guestOf(fileNameOf(item.source->path())).has_value();
}

std::span<const Contribution> withoutGuests(std::span<const Contribution> contributions)
{
    return {contributions.begin(), std::ranges::partition_point(contributions, std::not_fn(isGuest))};
}

std::vector<Rollback> rollbacksOf(std::span<const Contribution> contributions, const Run& run, const MergeState& state)
{
    std::vector<Rollback> rollbacks;
    for (const auto& [format, source, launch] : withoutGuests(contributions)) {
        if (format->authority != Authority::Journal)
            continue;
        const Step first = launch->metrics.steps().first;
        if (std::ranges::count(state.restarts, launch) > 0)
            rollbacks.push_back({std::numeric_limits<Step>::min(), launch->openedAt});
        else if (launch->voidFrom || std::ranges::count(run.resumes, first) > 0)
            rollbacks.push_back({launch->voidFrom.value_or(first), launch->openedAt});
    }
    return rollbacks;
}

void addGuestMetrics(std::span<const Contribution> contributions, Run& run, MergeState& state)
{
    const auto guests = contributions.subspan(withoutGuests(contributions).size());
    if (guests.empty())
        return;
    const std::vector<Rollback> rollbacks = rollbacksOf(contributions, run, state);
    std::map<std::string, std::vector<MetricPtr>> partsByName;
    for (const Contribution& guest : guests) {
        for (const MetricPtr& metric : guest.parsedRun->metrics.snapshot())
            partsByName[metric->name].push_back(afterRollbacks(metric, rollbacks));
    }
    for (MetricPtr& metric : run.metrics) {
        if (auto shared = partsByName.extract(metric->name))
            metric = withOtherWriter(*metric, *ofAllGuests(std::move(shared.mapped()), state), false,
                                     state.interleavers["guests\n" + metric->name]);
    }
    const auto known = std::ssize(run.metrics);
    for (auto& [name, parts] : partsByName)
        run.metrics.push_back(ofAllGuests(std::move(parts), state));
    std::ranges::inplace_merge(run.metrics, run.metrics.begin() + known, {}, &MetricHistory::name);
}

} // namespace stepwatch
