#pragma once

#include "stepwatch/base/result.h"

#include <array>
#include <map>
#include <optional>
#include <string>

namespace stepwatch {

/// How a figure is laid out. Fields that are not set take their values from the charts.
struct FigureStyle {
    struct Size {
        double width = 0;
        double height = 0;
        bool isInMillimetres = false;

        /// Parses `85x60mm`, or `1200x800` in pixels. The units `cm`, `in` and `px` are accepted too.
        static Result<Size> parse(std::string_view text);
        std::string text() const;
        bool operator==(const Size&) const = default;
    };

    enum class Legend { Right, Below, Inside, None };
    static constexpr std::array<std::string_view, 4> legendNames{"right", "below", "inside", "none"};
    static constexpr double smallestFont = 4;
    static constexpr double largestFont = 72;

    std::optional<Size> size = {};       ///< The size of the whole figure.
    std::optional<double> fontSize = {}; ///< In points.
    Legend legend = Legend::Right;
    std::optional<std::string> title = {}; ///< An empty string hides the title; the same goes for the labels.
    std::optional<std::string> xLabel = {};
    std::optional<std::string> yLabel = {};
    /// What the legend says in place of an entry's own label, by the name of its run, group or metric.
    std::map<std::string, std::string> legendTexts = {};

    bool operator==(const FigureStyle&) const = default;
};

} // namespace stepwatch
