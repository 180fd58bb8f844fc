#pragma once

#include "stepwatch/plot/scale.h"
#include "stepwatch/series/summary.h"

#include <optional>
#include <vector>

namespace stepwatch {

/// Maps the values in a layer map's cells to shades.
struct MapScale {
    /// A label of the colour bar.
    struct Key {
        std::string label;
        double share = 0; ///< Its place, from 0 at the low end to 1 at the high end.
    };

    Scale scale;
    std::vector<Key> keys;

    /// A scale for values, which is logarithmic if they are positive and far apart.
    static MapScale forValues(const Summary& values);
    /// A linear scale for the samples of a machine, in their unit. It reaches at least to their `limit`.
    static MapScale forSamples(Summary values, std::string_view metric, std::optional<double> limit);
    /// These two scales are symmetric about zero. They are wide enough that noise stays pale, but never so wide that
    /// one blow-up makes everything else pale.
    static MapScale forDoublings(const Summary& departures);
    static MapScale forSpreads(const Summary& departures);

    static std::uint8_t shadeAt(double share)
    {
        return static_cast<std::uint8_t>(2.5 + 253 * std::clamp(share, 0.0, 1.0));
    }

    std::uint8_t shadeOf(double level) const { return shadeAt(scale.shareOf(level)); }
};

/// See LayerMap::palette.
std::vector<std::uint32_t> mapPalette(bool isForDepartures);

} // namespace stepwatch
