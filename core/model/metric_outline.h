#pragma once

#include "stepwatch/series/series.h"

namespace stepwatch {

/// An inclusive range of steps. The default range is empty.
struct StepRange {
    Step first = std::numeric_limits<Step>::max();
    Step last = std::numeric_limits<Step>::min();

    bool empty() const { return first > last; }

    bool operator==(const StepRange&) const = default;

    void include(const StepRange& other)
    {
        first = std::min(first, other.first);
        last = std::max(last, other.last);
    }

    void include(const Series& series)
    {
        if (!series.empty())
            include({series.step(0), series.step(series.size() - 1)});
    }

    template <typename Archive>
    void serialize(Archive& archive)
    {
        archive(first, last);
    }
};

/// A summary of a metric's points. Lists, axes and extents use only this, so they need no points in memory.
struct MetricOutline {
    std::size_t count = 0;
    StepRange steps;
    StepRange stepsEver; ///< Like `steps`, but including abandoned branches.
    double first = notANumber;
    double last = notANumber;
    double min = notANumber; ///< `min` and `max` consider only finite values.
    double max = notANumber;
    bool rises = false;    ///< The values rise steadily enough to serve as an axis.
    bool hasTimes = false; ///< The first and the last point both have a time.

    /// The mean number of steps from one point to the next.
    double interval() const
    {
        return count < 2 ? 1
                         : (static_cast<double>(steps.last) - static_cast<double>(steps.first)) /
                               static_cast<double>(count - 1);
    }

    /// Computes the outline, at a cost that hardly grows with the number of points.
    static MetricOutline of(const History& history);

    template <typename Archive>
    void serialize(Archive& archive)
    {
        archive(count, steps, stepsEver, first, last, min, max, rises, hasTimes);
    }
};

/// Whether the times of `series`, which must have times, rise steadily enough to serve as an axis.
bool timesRise(const Series& series);

/// How many points of a series whose times rise were logged at or before `time`.
std::size_t pointsLoggedBy(const Series& series, double time);

} // namespace stepwatch
