#pragma once

#include "stepwatch/plot/shown_run.h"
#include "stepwatch/series/smoothing.h"

namespace stepwatch {

/// The automatic smoothing of a metric: a mean over a fortieth of its points, and 30 at most. A metric of under 200
/// points gets none, since the lag would outweigh the benefit.
Smoothing automaticSmoothing(const MetricOutline& outline);

/// Maps the positions of a smoothing slider, from 0 to 100, to amounts on a logarithmic scale.
struct SmoothingRange {
    double interval = 1; ///< The steps between two points; a window of this size does not smooth.
    double widest = 10'000;
    Smoothing automatic = Smoothing::mean(1);

    /// Chooses the range from each run's busiest metric.
    static SmoothingRange of(std::span<const ShownRun> runs);

    /// The smoothing at a slider position. The kind Automatic gives a Mean.
    Smoothing at(int position, Smoothing::Kind kind) const;
    int positionOf(const Smoothing& smoothing) const;
    /// Converts `smoothing` to `kind`, keeping about the same strength.
    Smoothing converted(const Smoothing& smoothing, Smoothing::Kind kind) const;
};

} // namespace stepwatch
