#pragma once

#include "stepwatch/base/text/text.h"
#include "stepwatch/plot/shown_run.h"
#include "stepwatch/plot/ticks.h"

#include <string>
#include <vector>

namespace stepwatch {

/// A chart of few points, which Qt's own series draw. Places are shares of the axes, from the bottom left.
struct Sketch {
    struct Place {
        double x = 0;
        double y = 0;

        bool operator==(const Place&) const = default;
    };

    struct Dot {
        Place place;
        std::optional<Colour> colour = {}; ///< nullopt means the text colour, also for lines and bands.
        std::string runId = {};
        std::string words = {}; ///< The dot's tooltip.

        bool operator==(const Dot&) const = default;
    };

    struct Line {
        std::vector<Place> places;
        std::optional<Colour> colour = {};
        bool isDashed = false;
        std::string label = {}; ///< For a legend.
        std::string runId = {};

        bool operator==(const Line&) const = default;
    };

    struct Band {
        std::vector<Place> lower;
        std::vector<Place> upper;
        std::optional<Colour> colour = {};

        bool operator==(const Band&) const = default;
    };

    struct Axis {
        std::string title = {};
        std::vector<Tick> ticks = {};

        bool operator==(const Axis&) const = default;
    };

    std::string title = {}; ///< For an empty sketch, the title says why it is empty.
    std::string remarks = {};
    Axis x = {};
    Axis y = {};
    std::vector<Dot> dots = {};
    std::vector<Line> lines = {};
    std::vector<Band> bands = {};

    bool isEmpty() const { return dots.empty() && lines.empty() && bands.empty(); }

    bool operator==(const Sketch&) const = default;
};

/// Colours by run id.
using RunColours = TextMap<Colour>;

inline std::optional<Colour> colourOf(const RunColours& colours, const std::string& id)
{
    const auto found = colours.find(id);
    return found == colours.end() ? std::nullopt : std::optional(found->second);
}

} // namespace stepwatch
