#pragma once

#include "stepwatch/analysis/axis_unit.h"
#include "stepwatch/model/run.h"

namespace stepwatch {

struct XAxis {
    enum class Kind { Step, Elapsed, ClockTime, Metric };

    Kind kind = Kind::Step;
    std::string metric;

    /// Parses `step`, `elapsed`, `time`, or else the name of a metric. Write `metric:time` for a metric named `time`.
    static XAxis named(std::string_view name);
    std::string name() const;

    std::string title() const;
    AxisUnit unit() const;
    bool operator==(const XAxis&) const = default;
};

/// Maps one run's steps to positions on an x axis, interpolating between the axis's own points.
class RunAxis {
public:
    /// The default axis is the step itself.
    RunAxis() = default;

    /// Returns nullopt if the run lacks the axis, or if the axis does not rise in this run.
    ///
    /// The axis maps the run's steps, unless `metric` is given and has a clock of its own. It then maps that metric's
    /// steps, each to where the run was at its time. A step axis without such times shows the metric's steps as they
    /// are.
    static std::optional<RunAxis> of(const Run& run, const XAxis& axis, const MetricPtr& metric = {});

    /// Whether the steps are placed by their times among the points of another metric.
    bool placesByTime() const { return m_target != nullptr; }

    /// The axis as it was when an abandoned branch was logged: from the branch's own times, or from the values that the
    /// axis's metric had in the same attempt.
    RunAxis along(const Series& branch) const;

    /// The abandoned branches of the axis's metric; none if the axis is the step.
    std::span<const Series> abandonedBranches() const
    {
        return m_ruler ? std::span(m_ruler->abandoned) : std::span<const Series>();
    }

    /// The points that have a place on the axis: those between the ends of its metric, and in none of its gaps.
    Series clip(const Series& series) const;

    /// Where a clipped series with the gaps `own` breaks: there, and at the gaps of the axis' metric.
    Gaps withGapsOfAxis(Gaps own) const;

    /// False for a step in a gap of the axis' metric.
    bool places(Step step) const;

    /// The last step up to which this axis is known to agree with `earlier`.
    Step sameUpTo(const RunAxis& earlier) const;

    double x(Step step) const;

    /// The first step at or after `x`.
    Step stepFrom(double x) const;

    /// How many points of a clipped series lie before `x`.
    std::size_t lowerBound(const Series& series, double x) const { return series.lowerBound(stepFrom(x)); }

    /// How many points of a clipped series lie at or before `x`.
    std::size_t upperBound(const Series& series, double x) const
    {
        return lowerBound(series, std::nextafter(x, infinity));
    }

    /// Whether `x` is nearer to one of `steps` than to any other step.
    bool isAmong(StepRange steps, double x) const;

    /// The index of the point of a clipped, non-empty series that is nearest to `x`.
    std::size_t nearest(const Series& series, double x) const;

private:
    struct Target;

    static std::optional<RunAxis> ofRulersSteps(const Run& run, const XAxis& axis);
    double markByTime(std::size_t index) const;

    double mark(std::size_t index) const
    {
        if (m_target)
            return markByTime(index);
        return m_usesTime ? m_ruler->points.time(index) - m_origin : m_ruler->points.value(index);
    }

    MetricPtr m_ruler;
    std::shared_ptr<const Target> m_target; ///< Set if the axis counts other steps than `m_ruler` does.
    bool m_usesTime = false;
    double m_origin = 0;
    std::pair<double, double> m_ends; ///< The first and last position of `m_ruler`, from its outline.
};

/// The run's step when `metric` logged its point at `step`. The two differ only if the metric has a clock of its own.
Step runStepOf(const Run& run, const MetricHistory& metric, Step step);

/// Step, then the times and the rising metrics that any of the runs has.
std::vector<XAxis> availableAxes(std::span<const RunPtr> runs);

} // namespace stepwatch
