#pragma once

#include "stepwatch/plot/sketch.h"
#include "stepwatch/plot/sweep/key_axis.h"

namespace stepwatch {

/// An axis for the result, and one for each key. A run is a line across them.
struct ParallelPlot {
    std::vector<KeyAxis> axes;
    std::vector<std::string> titles;
    std::vector<RunPtr> runs; ///< Best first.

    /// Puts the most important key next to the result. Keys that only identify runs are left out.
    static ParallelPlot of(const Sweep& sweep, std::span<const KeyImportance> importance);
};

/// A config key against each run's ranked result.
Sketch scatterOf(const Sweep& sweep, const std::string& key, const RunColours& colours);

/// The mean result for each pair of values of two keys. Many different numbers are cut into ranges.
struct HeatTable {
    struct Entry {
        std::string text = {}; ///< Empty if no run has these values.
        std::string words = {};
        std::optional<double> merit = {}; ///< From 0 for the worst rank to 1 for the best; nullopt if a run diverged.
    };

    std::vector<std::string> rows;
    std::vector<std::string> columns;
    std::vector<Entry> entries; ///< In row-major order.

    /// With an empty `columnKey` it has one column.
    static HeatTable of(const Sweep& sweep, const std::string& rowKey, const std::string& columnKey);
};

} // namespace stepwatch
