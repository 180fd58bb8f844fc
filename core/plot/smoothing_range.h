#pragma once

#include "stepwatch/plot/shown_run.h"
#include "stepwatch/series/smoothing.h"

namespace stepwatch {

/// What automatic smoothing means for a metric: a mean over a fortieth of its points, and 30 at most.
/// One of under 200 points gets none, since it would lag more than it would calm.
Smoothing automaticSmoothing(const MetricOutline& outline);

/// What the places on a smoothing slider stand for. From 0 to 100, it is logarithmic.
struct SmoothingRange {
    double interval = 1; ///< The steps between two points, which is no smoothing at all.
    double widest = 10'000;
    Smoothing automatic = Smoothing::mean(1);

    /// By each run's busiest metric.
    static SmoothingRange of(std::span<const ShownRun> runs);

    /// Automatic smoothing becomes a mean.
    Smoothing at(int position, Smoothing::Kind kind) const;
    int positionOf(const Smoothing& smoothing) const;
    /// The other kind, about as strong.
    Smoothing converted(const Smoothing& smoothing, Smoothing::Kind kind) const;
};

} // namespace stepwatch
