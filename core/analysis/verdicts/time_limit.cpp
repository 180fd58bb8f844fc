#include "stepwatch/analysis/verdicts/time_limit.h"

#include "stepwatch/base/text/dates.h"
#include "stepwatch/control/recorder_status.h"

#include <fmt/format.h>

#include <bit>
#include <cmath>

namespace stepwatch {
namespace {

/// The index of the first point that was logged at `time` or later.
std::size_t firstPointSince(const Series& series, double time)
{
    std::size_t first = 0;
    for (std::size_t end = series.size(); first < end;) {
        const std::size_t middle = first + (end - first) / 2;
        if (series.time(middle) >= time)
            end = middle;
        else
            first = middle + 1;
    }
    return first;
}

double stepsPerSecondBetween(const Point& from, const Point& to)
{
    return (static_cast<double>(to.step) - static_cast<double>(from.step)) / (to.time - from.time);
}

} // namespace

std::optional<Incident> timeLimitIncident(const Run& run)
{
    const bool isUnderWay = run.state == RunState::Live || run.state == RunState::Stalled;
    if (!isUnderWay || !run.status || run.status->ended || !run.status->slurm.endTime || !run.times ||
        !run.details->totalSteps || run.step.unit != StepMeaning::Unit::Step)
        return std::nullopt;
    const double limit = *run.status->slurm.endTime;
    const Series& series = run.times->metric->points;
    const std::size_t first = firstPointSince(series, run.status->slurm.since);
    constexpr std::size_t leastIntervals = 16;
    if (first + leastIntervals >= series.size() || !(run.times->last < limit) || !asUnixSeconds(limit))
        return std::nullopt;

    // The pace is established after a tenth of the job's time, or after ten minutes if that is sooner.
    const Point start = series.at(first);
    const std::size_t established = std::max(
        first + leastIntervals, firstPointSince(series, start.time + std::min(600.0, (limit - start.time) / 10)));
    // It is measured again only when the points have grown by an eighth or so, so that a close call does not flicker.
    std::size_t intervals = series.size() - 1 - first;
    intervals -= intervals % (std::bit_floor(intervals) / 8);
    if (first + intervals < established)
        return std::nullopt;
    const Point last = series.at(first + intervals);
    // The faster of two paces, so that neither a slow start nor a recent evaluation raises the alarm.
    const double pace =
        std::max(stepsPerSecondBetween(start, last), stepsPerSecondBetween(series.at(first + intervals / 2), last));
    const double stepsLeft = pace * (limit - last.time);
    const double reached = static_cast<double>(last.step) + stepsLeft;
    const auto total = static_cast<double>(*run.details->totalSteps);
    if (!(pace > 0 && reached >= 0 && reached + std::max(0.1 * stepsLeft, 0.01 * total) < total))
        return std::nullopt;

    const double unit = std::pow(10, std::max(0.0, std::floor(std::log10(std::max(reached, 1.0))) - 1));
    const bool canResume = !run.details->checkpoints.empty() || !run.resumes.empty() || (first > 0 && start.step > 0);
    const Step step = series.step(established);
    return Incident{.kind = Incident::Kind::RunningOut,
                    .step = step,
                    .lastStep = step,
                    .detail =
                        fmt::format("the job's time limit, at {}, comes at about step {} of {}",
                                    localTimeText(limit, limit - last.time > 12 * 3600 ? "%H:%M on %d %b" : "%H:%M"),
                                    groupedNumber(static_cast<Step>(std::floor(reached / unit) * unit)),
                                    groupedNumber(*run.details->totalSteps)),
                    .severity = canResume ? Incident::Severity::Minor : Incident::Severity::Major};
}

} // namespace stepwatch
