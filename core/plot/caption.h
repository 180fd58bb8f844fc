#pragma once

#include "stepwatch/plot/plot.h"

namespace stepwatch {

/// The title, axis titles and legend of a chart that is large enough to show them.
struct Caption {
    struct Key : LegendKey {
        std::optional<ChartMark::Kind> mark = {}; ///< Set for the key to a kind of mark.
        bool isRun = false;

        bool operator==(const Key&) const = default;
    };

    std::string title;
    std::string remarks; ///< Says how the chart is smoothed, and what is left out.
    std::string xTitle;
    std::string yTitle;
    std::vector<Key> legend;

    static Caption of(const PlottedChart& chart);

    bool operator==(const Caption&) const = default;
};

} // namespace stepwatch
