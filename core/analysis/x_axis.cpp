#include "stepwatch/analysis/x_axis.h"

#include "stepwatch/model/quantities.h"

#include <map>
#include <set>

namespace stepwatch {
namespace {

/// The time from which a run's samples count as elapsed: that of its first point, if that is on the same clock.
double originOfSamples(const Run& run)
{
    const bool hasTimes = run.times && run.times->rise;
    if (hasTimes && run.times->first >= 1e9)
        return run.times->first;
    double origin = infinity;
    for (const MetricPtr& metric : run.startingWith("system/")) {
        if (metric->isSystem() && metric->outline.hasTimes)
            origin = std::min(origin, metric->points.time(0));
    }
    return hasTimes && origin < 1e9 ? run.times->first : origin;
}

} // namespace

XAxis XAxis::named(std::string_view name)
{
    if (isOneOf(name, {"", "step", "elapsed", "time"}))
        return {name == "elapsed" ? Kind::Elapsed : name == "time" ? Kind::ClockTime : Kind::Step, {}};
    skipPrefix(name, "metric:");
    return {Kind::Metric, std::string(name)};
}

std::string XAxis::name() const
{
    if (kind == Kind::Metric)
        return named(metric) == *this ? metric : "metric:" + metric;
    return kind == Kind::Elapsed ? "elapsed" : kind == Kind::ClockTime ? "time" : "step";
}

std::string XAxis::title() const
{
    return kind == Kind::Metric      ? metric
           : kind == Kind::Elapsed   ? "elapsed time"
           : kind == Kind::ClockTime ? "clock time"
                                     : "step";
}

AxisUnit XAxis::unit() const
{
    return kind == Kind::Metric      ? AxisUnit::Value
           : kind == Kind::Elapsed   ? AxisUnit::Duration
           : kind == Kind::ClockTime ? AxisUnit::ClockTime
                                     : AxisUnit::Step;
}

/// An axis, and points that tell at which of its steps the run was at each time.
struct RunAxis::Target {
    RunAxis axis;
    Series clock;
};

std::optional<RunAxis> RunAxis::of(const Run& run, const XAxis& axis, const MetricPtr& metric)
{
    std::optional<RunAxis> plain = ofRulersSteps(run, axis);
    const bool isTime = axis.kind == XAxis::Kind::Elapsed || axis.kind == XAxis::Kind::ClockTime;
    // Samples tell the time themselves, even in a run that hung before its first step.
    if (isTime && metric && metric->isSystem() && metric->outline.hasTimes) {
        RunAxis own;
        own.m_ruler = metric;
        own.m_usesTime = true;
        own.m_origin = axis.kind == XAxis::Kind::Elapsed ? originOfSamples(run) : 0;
        own.m_ends = {own.mark(0), own.mark(metric->points.size() - 1)};
        return own;
    }
    const bool isOwnMetric = metric && metric->hasOwnClock;
    const bool isOwnAxis = plain && plain->m_ruler && plain->m_ruler->hasOwnClock;
    if (!plain || (!isOwnMetric && !isOwnAxis) || (isOwnMetric && isOwnAxis && metric->axis == plain->m_ruler->name))
        return plain;
    const MetricPtr runsClock = run.times ? run.times->metric : nullptr;
    const MetricPtr from = isOwnMetric ? metric : runsClock;
    const MetricPtr to = isOwnAxis ? plain->m_ruler : runsClock;
    if (from == to)
        return plain;
    const auto tellsTime = [](const MetricPtr& clock) {
        return clock && clock->outline.hasTimes && timesRise(clock->points);
    };
    if (!tellsTime(from) || !tellsTime(to) || (to->outline.count < 2 && !plain->m_usesTime))
        return axis.kind == XAxis::Kind::Step ? plain : std::nullopt;
    RunAxis placed = *plain;
    placed.m_ruler = from;
    if (!plain->m_usesTime)
        placed.m_target = std::make_shared<const Target>(Target{*plain, to->points});
    placed.m_ends = {placed.mark(0), placed.mark(from->points.size() - 1)};
    return placed;
}

double RunAxis::markByTime(std::size_t index) const
{
    const auto& [axis, clock] = *m_target;
    const double time = m_ruler->points.time(index);
    const std::size_t after = pointsLoggedBy(clock, time);
    if (after == 0 || after == clock.size())
        return axis.x(clock.step(after == 0 ? 0 : after - 1));
    const Point from = clock.at(after - 1);
    const Point to = clock.at(after);
    const double share = (time - from.time) / (to.time - from.time);
    return std::lerp(axis.x(from.step), axis.x(to.step), std::isfinite(share) ? share : 0);
}

Step runStepOf(const Run& run, const MetricHistory& metric, Step step)
{
    if (metric.isSystem() && !run.times)
        return run.lastStep.value_or(0);
    if (!metric.hasOwnClock || !run.times || run.times->metric.get() == &metric ||
        hasNoPointIn(metric.points, {step, step}))
        return step;
    const Series& clock = run.times->metric->points;
    const std::size_t logged = pointsLoggedBy(clock, metric.points.time(metric.points.lowerBound(step)));
    return clock.step(std::max<std::size_t>(logged, 1) - 1);
}

/// The axis for the steps that its own metric counts.
std::optional<RunAxis> RunAxis::ofRulersSteps(const Run& run, const XAxis& axis)
{
    RunAxis result;
    if (axis.kind == XAxis::Kind::Step)
        return result;
    if (axis.kind == XAxis::Kind::Metric) {
        result.m_ruler = run.find(axis.metric);
        if (!result.m_ruler || !result.m_ruler->outline.rises)
            return std::nullopt;
        result.m_ends = {result.m_ruler->outline.first, result.m_ruler->outline.last};
        return result;
    }
    // Some files count seconds from the launch, which is no clock.
    if (!run.times || !run.times->rise || (axis.kind == XAxis::Kind::ClockTime && run.times->first < 1e9))
        return std::nullopt;
    result.m_usesTime = true;
    result.m_ruler = run.times->metric;
    result.m_origin = axis.kind == XAxis::Kind::Elapsed ? run.times->first : 0;
    result.m_ends = {run.times->first - result.m_origin, run.times->last - result.m_origin};
    return result;
}

RunAxis RunAxis::along(const Series& branch) const
{
    if (!m_ruler || m_target || branch.empty())
        return *this;
    Series marks;
    if (m_usesTime && !std::isnan(branch.time(0))) {
        marks = branch;
    } else if (const std::optional<std::size_t> own = branchLoggedWith(branch, m_ruler->abandoned)) {
        const Series& rest = m_ruler->abandoned[*own];
        marks = m_ruler->points.slice(0, m_ruler->points.lowerBound(rest.step(0)));
        marks.extend(rest);
    } else {
        return *this;
    }
    RunAxis axis = *this;
    MetricHistory ruler{{marks, {}}, m_ruler->name};
    ruler.gaps = m_ruler->gaps;
    std::ranges::copy(m_ruler->abandonedGaps, std::back_inserter(ruler.gaps));
    axis.m_ruler = sealed(std::move(ruler));
    axis.m_ends = {axis.mark(0), axis.mark(marks.size() - 1)};
    return (m_usesTime ? timesRise(marks) : axis.m_ruler->outline.rises) ? axis : *this;
}

Step RunAxis::sameUpTo(const RunAxis& earlier) const
{
    if (!m_ruler && !earlier.m_ruler)
        return std::numeric_limits<Step>::max();
    const bool isAlike = m_ruler && earlier.m_ruler && !m_target && !earlier.m_target &&
                         m_usesTime == earlier.m_usesTime && m_origin == earlier.m_origin;
    std::size_t shared = isAlike ? m_ruler->points.sharedPrefix(earlier.m_ruler->points) : 0;
    // A step that is logged again keeps its value and may get a new time.
    if (shared > 0 && mark(shared - 1) != earlier.mark(shared - 1))
        --shared;
    return shared == 0 ? std::numeric_limits<Step>::min() : m_ruler->points.step(shared - 1);
}

Series RunAxis::clip(const Series& series) const
{
    if (!m_ruler)
        return series;
    return withoutSteps(
        series.slice(series.lowerBound(m_ruler->points.front().step), series.upperBound(m_ruler->points.back().step)),
        withGapsOfAxis({}));
}

Gaps RunAxis::withGapsOfAxis(Gaps own) const
{
    // Time passes whether or not the metric that tells it was recorded.
    if (m_ruler && !m_usesTime)
        std::ranges::copy_if(m_ruler->gaps, std::back_inserter(own),
                             [this](StepRange gap) { return hasNoPointIn(m_ruler->points, gap); });
    return own;
}

bool RunAxis::places(Step step) const
{
    return std::ranges::none_of(withGapsOfAxis({}),
                                [step](StepRange gap) { return gap.first <= step && step <= gap.last; });
}

double RunAxis::x(Step step) const
{
    if (!m_ruler)
        return static_cast<double>(step);
    if (step <= m_ruler->outline.steps.first || step >= m_ruler->outline.steps.last)
        return step <= m_ruler->outline.steps.first ? m_ends.first : m_ends.second;
    const Series& ruler = m_ruler->points;
    const std::size_t after = std::min(ruler.lowerBound(step), ruler.size() - 1);
    if (after == 0 || ruler.step(after) <= step)
        return mark(after);
    const auto from = static_cast<double>(ruler.step(after - 1));
    return std::lerp(mark(after - 1), mark(after),
                     (static_cast<double>(step) - from) / (static_cast<double>(ruler.step(after)) - from));
}

Step RunAxis::stepFrom(double x) const
{
    if (!m_ruler)
        return clampedStep(std::ceil(x));
    const Series& ruler = m_ruler->points;
    const std::size_t after = firstIndexWhere(ruler.size(), [&](std::size_t index) { return !(mark(index) < x); });
    if (after == 0 || after == ruler.size())
        return after == 0 ? ruler.step(0) : std::numeric_limits<Step>::max();
    const double share = (x - mark(after - 1)) / (mark(after) - mark(after - 1));
    const double step =
        std::lerp(static_cast<double>(ruler.step(after - 1)), static_cast<double>(ruler.step(after)), share);
    return std::clamp(clampedStep(std::ceil(step)), ruler.step(after - 1) + 1, ruler.step(after));
}

bool RunAxis::isAmong(StepRange steps, double x) const
{
    const Step before = std::max(steps.first, std::numeric_limits<Step>::min() + 1) - 1;
    const Step after = std::min(steps.last, std::numeric_limits<Step>::max() - 1) + 1;
    return 2 * x > this->x(before) + this->x(steps.first) && 2 * x < this->x(steps.last) + this->x(after);
}

std::size_t RunAxis::nearest(const Series& series, double x) const
{
    const std::size_t after = std::min(lowerBound(series, x), series.size() - 1);
    return after > 0 && x - this->x(series.step(after - 1)) < this->x(series.step(after)) - x ? after - 1 : after;
}

std::vector<XAxis> availableAxes(std::span<const RunPtr> runs)
{
    std::vector<XAxis> axes{{}};
    for (const XAxis::Kind kind : {XAxis::Kind::Elapsed, XAxis::Kind::ClockTime}) {
        if (std::ranges::any_of(runs, [&](const RunPtr& run) { return RunAxis::of(*run, {kind, {}}).has_value(); }))
            axes.push_back({kind, {}});
    }
    // By name, whether it is derived.
    std::map<std::string, bool, decltype(&naturalLess)> rising(naturalLess);
    std::set<std::string_view> declared;
    for (const RunPtr& run : runs) {
        for (const MetricPtr& metric : run->metrics) {
            if (metric->outline.count > 2 && metric->outline.rises && !metric->isNameless() && !metric->isSystem())
                rising.try_emplace(metric->name, metric->isDerived());
            if (!metric->axis.empty())
                declared.insert(metric->axis);
        }
    }
    for (const auto& [name, isDerived] : rising) {
        if (isDerived || declared.contains(name) || mayMeasureProgress(name))
            axes.push_back({XAxis::Kind::Metric, name});
    }
    return axes;
}

} // namespace stepwatch
