#pragma once

#include "stepwatch/model/run.h"

namespace stepwatch {

/// 0xRRGGBB.
using Colour = std::uint32_t;

/// Twelve colours that colour-blind eyes can tell apart, readable on light and on dark.
std::span<const Colour> runPalette();
/// The nth colour: first those of the palette, and then an endless sequence of new ones.
Colour nthColour(std::size_t place);

struct ShownRun {
    RunPtr run;
    Colour colour = 0;

    std::string category = {}; ///< Its group, or the config value that it is coloured by.
    bool isGrouped = false;    ///< It is drawn as part of the mean of its category.
    bool isSelected = false;   ///< A selected run has priority where there is no space for all.

    std::size_t categoryPlace = 0; ///< The index of its category, with categories sorted by value.

    bool operator==(const ShownRun&) const = default;
};

/// Returns `wanted`, unless it is a palette colour that one of `runs` has; then the first unused one, if there is any.
Colour colourBeside(std::span<const ShownRun> runs, Colour wanted);

} // namespace stepwatch
