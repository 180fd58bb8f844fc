#include "stepwatch/plot/shown_run.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

namespace stepwatch {

std::span<const Colour> runPalette()
{
    // Okabe and Ito's colours first, then Paul Tol's.
    static constexpr std::array<Colour, 12> palette{0x0F7FC4, 0xE69F00, 0x009E73, 0xD55E00, 0xCC79A7, 0x56B4E9,
                                                    0x7A62C9, 0x999933, 0xC23B6B, 0x8A8F98, 0x44C2B0, 0xA6703F};
    return palette;
}

Colour nthColour(std::size_t place)
{
    if (place < runPalette().size())
        return runPalette()[place];
    // Hues a golden angle apart never come round again, and three shades keep the closest apart.
    const double hue = static_cast<double>(place) * 2 * std::numbers::pi / std::numbers::phi;
    const double middle = std::array{105, 140, 170}[place % 3];
    Colour colour = 0;
    for (int channel = 0; channel < 3; ++channel)
        colour = colour << 8U | static_cast<Colour>(middle + 80 * std::cos(hue - channel * 2 * std::numbers::pi / 3));
    return colour;
}

Colour colourBeside(std::span<const ShownRun> runs, Colour wanted)
{
    const auto isFree = [&](Colour colour) { return std::ranges::count(runs, colour, &ShownRun::colour) == 0; };
    const auto free = std::ranges::find_if(runPalette(), isFree);
    return isFree(wanted) || std::ranges::count(runPalette(), wanted) == 0 || free == runPalette().end() ? wanted
                                                                                                         : *free;
}

} // namespace stepwatch
