#pragma once

#include "stepwatch/plot/scale.h"
#include "stepwatch/series/summary.h"

#include <optional>
#include <vector>

namespace stepwatch {

/// Maps the values in a layer map's cells to shades.
struct MapScale {
    Scale scale;
    std::vector<std::pair<std::string, std::uint8_t>> keys; ///< For the legend.

    /// A scale for values, which is logarithmic if they are positive and far apart.
    static MapScale forValues(const Summary& values);
    /// A linear scale for the samples of a machine, in their unit. It reaches at least to their `limit`.
    static MapScale forSamples(Summary values, std::string_view metric, std::optional<double> limit);
    /// These two scales are symmetric about zero. They are wide enough that noise stays pale, but never so wide that
    /// one blow-up makes everything else pale.
    static MapScale forDoublings(const Summary& departures);
    static MapScale forSpreads(const Summary& departures);

    std::uint8_t shadeOf(double level) const
    {
        return static_cast<std::uint8_t>(2.5 + 253 * std::clamp(scale.shareOf(level), 0.0, 1.0));
    }
};

/// See LayerMap::palette.
std::vector<std::uint32_t> mapPalette(bool isForDepartures);

} // namespace stepwatch
