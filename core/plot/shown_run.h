#pragma once

#include "stepwatch/model/run.h"

namespace stepwatch {

/// 0xRRGGBB.
using Colour = std::uint32_t;

/// Twelve colours that are readable on light and on dark. The first six suit colour-blind eyes too.
std::span<const Colour> runPalette();
/// A run's colour that is not in the palette was chosen by a person.
bool isInPalette(Colour colour);
/// The nth colour: first those of the palette, and then hundreds that each lie as far as possible from all before.
Colour nthColour(std::size_t place);
/// How different two colours look: their distance in Oklab, where black and white are 1 apart.
double colourDistance(Colour one, Colour other);

/// Replaces each of `colours` that looks too much like an earlier one or one of `fixed`. The fewer the colours are, the
/// further apart they must be.
void makeDistinct(std::span<Colour> colours, std::span<const Colour> fixed = {});

struct ShownRun {
    RunPtr run;
    Colour colour = 0;

    std::string category = {}; ///< Its group, or the config value that it is coloured by.
    bool isGrouped = false;    ///< It is drawn as part of the mean of its category.
    bool isSelected = false;   ///< A selected run has priority where there is no space for all.

    std::size_t categoryPlace = 0; ///< The index of its category, with categories sorted by value.
    std::string shortName = {};    ///< What tells it from the other open runs; see DisplayName.

    /// What legends and the crosshair call it.
    const std::string& name() const { return shortName.empty() ? run->name : shortName; }

    bool operator==(const ShownRun&) const = default;
};

/// Returns `wanted`, unless it is a palette colour that looks like that of one of `runs` and the palette has a better
/// one.
Colour colourBeside(std::span<const ShownRun> runs, Colour wanted);

} // namespace stepwatch
