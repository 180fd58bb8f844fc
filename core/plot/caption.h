#pragma once

#include "stepwatch/plot/plot.h"

#include <map>

namespace stepwatch {

/// What a figure's legend says in place of an entry's own label, by the entry's name.
using LegendTexts = std::map<std::string, std::string>;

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

    /// Each key has a `name`.
    static Caption of(const PlottedChart& chart, const LegendTexts& texts = {});

    bool operator==(const Caption&) const = default;
};

/// Reads `NAME=TEXT`, and returns the name of one of `entries` and its text. Both sides may contain `=`, so it splits
/// after the longest name or label that fits. Spaces in the name do not count.
Result<std::pair<std::string, std::string>> parseLegendText(std::string_view given, std::span<const LegendKey> entries);

} // namespace stepwatch
