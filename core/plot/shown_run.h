#pragma once

#include "stepwatch/model/run.h"

namespace stepwatch {

/// 0xRRGGBB.
using Colour = std::uint32_t;

/// Twelve colours that colour-blind eyes can tell apart, readable on light and on dark.
std::span<const Colour> runPalette();
/// Those of the palette, and after them ever new ones.
Colour nthColour(std::size_t place);

struct ShownRun {
    RunPtr run;
    Colour colour = 0;

    std::string category = {}; ///< Its group, or the config value that it is coloured by.
    bool isGrouped = false;    ///< It is drawn as part of the mean of its category.
    bool isSelected = false;   ///< It comes first where there is no room for all.

    std::size_t categoryPlace = 0; ///< In the order of the categories' values.

    bool operator==(const ShownRun&) const = default;
};

/// `wanted`, unless it is of the palette and one of the runs has it; then the first that none has, if there is one.
Colour colourBeside(std::span<const ShownRun> runs, Colour wanted);

} // namespace stepwatch
