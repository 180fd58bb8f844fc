#pragma once

#include "stepwatch/series/series.h"

namespace stepwatch {

/// Inclusive. The default one holds nothing.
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

/// What a metric's points amount to. Lists, axes and extents go by this alone, and so need no point in memory.
struct MetricOutline {
    std::size_t count = 0;
    StepRange steps;
    StepRange stepsEver; ///< Those of abandoned branches too.
    double first = notANumber;
    double last = notANumber;
    double min = notANumber; ///< Of the finite values, as is `max`.
    double max = notANumber;
    bool rises = false;    ///< Steadily enough to serve as an axis.
    bool hasTimes = false; ///< At both ends.

    /// The mean number of steps from one point to the next.
    double interval() const
    {
        return count < 2 ? 1
                         : (static_cast<double>(steps.last) - static_cast<double>(steps.first)) /
                               static_cast<double>(count - 1);
    }

    /// Its cost hardly grows with the points.
    static MetricOutline of(const History& history);

    template <typename Archive>
    void serialize(Archive& archive)
    {
        archive(count, steps, stepsEver, first, last, min, max, rises, hasTimes);
    }
};

/// Whether the times of a series that has some rise steadily enough to serve as an axis.
bool timesRise(const Series& series);

} // namespace stepwatch
