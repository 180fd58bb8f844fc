#pragma once

#include "stepwatch/analysis/axis_unit.h"
#include "stepwatch/model/run.h"

namespace stepwatch {

struct XAxis {
    enum class Kind { Step, Elapsed, ClockTime, Metric };

    Kind kind = Kind::Step;
    std::string metric;

    /// `step`, `elapsed`, `time`, or any other text for the metric of that name. `metric:time` is a metric too.
    static XAxis named(std::string_view name);
    std::string name() const;

    std::string title() const;
    AxisUnit unit() const;
    bool operator==(const XAxis&) const = default;
};

/// Where one run's steps lie on an axis. Metrics are joined to it by step, and interpolated between its points.
class RunAxis {
public:
    /// The step itself.
    RunAxis() = default;

    /// Nothing if the run lacks the axis, or if it does not rise there.
    static std::optional<RunAxis> of(const Run& run, const XAxis& axis);

    /// Where the steps of an abandoned branch lay when it was logged: by its own times, or by the values that the
    /// axis' metric had in the same attempt.
    RunAxis along(const Series& branch) const;

    /// The abandoned branches of the metric that places the steps; none if the axis is the step.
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

    /// The last step up to which it is known to place steps as `earlier` did.
    Step sameUpTo(const RunAxis& earlier) const;

    double x(Step step) const;

    /// The first step at or after `x`.
    Step stepFrom(double x) const;

    /// How many points of a clipped series lie before `x`.
    std::size_t lowerBound(const Series& series, double x) const { return series.lowerBound(stepFrom(x)); }

    /// How many lie at or before it.
    std::size_t upperBound(const Series& series, double x) const
    {
        return lowerBound(series, std::nextafter(x, infinity));
    }

    /// Whether `x` is nearer to one of `steps` than to any other step.
    bool isAmong(StepRange steps, double x) const;

    /// The index of the point of a clipped, non-empty series that is nearest to `x`.
    std::size_t nearest(const Series& series, double x) const;

private:
    double mark(std::size_t index) const
    {
        return m_usesTime ? m_ruler->points.time(index) - m_origin : m_ruler->points.value(index);
    }

    MetricPtr m_ruler;
    bool m_usesTime = false;
    double m_origin = 0;
    std::pair<double, double> m_ends; ///< Of the ruler, from its outline.
};

/// Step, then the times and the rising metrics that any of the runs has.
std::vector<XAxis> availableAxes(std::span<const RunPtr> runs);

} // namespace stepwatch
