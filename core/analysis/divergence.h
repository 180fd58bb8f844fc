#pragma once

#include "stepwatch/model/incident.h"
#include "stepwatch/series/series.h"

namespace stepwatch {

/// How far a metric must have grown to count as diverged.
struct DivergenceRule {
    double growth = 0; ///< A multiple of the size of its first three values; 0 for a metric that is not judged.
    double floor = 0;  ///< Smaller values never count, since a metric may start near 0.
    /// Whether it also counts to stay at twice the best level, with half of the progress lost.
    bool countsRelapse = false;
    /// A single value counts if it is above this, and this many times the size of the first value.
    double explosion = 1e6;

    bool operator==(const DivergenceRule&) const = default;
};

/// How many values at the start of a series show how high it lies before training, noise included.
constexpr std::size_t openingValues = 32;

/// The stretch in which a metric has grown out of bounds, if it is still there at its last finite value.
/// Takes time logarithmic in the length of the series.
std::optional<Incident> findDivergence(const Series& series, const DivergenceRule& rule);

} // namespace stepwatch
