#include "stepwatch/plot/shown_run.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

namespace stepwatch {
namespace {

using Oklab = std::array<double, 3>;

/// Björn Ottosson's Oklab: lightness, green to red, and blue to yellow.
Oklab oklabOf(Colour colour)
{
    const auto linear = [&](unsigned shift) {
        const double value = (colour >> shift & 255U) / 255.0;
        return value <= 0.04045 ? value / 12.92 : std::pow((value + 0.055) / 1.055, 2.4);
    };
    const double red = linear(16);
    const double green = linear(8);
    const double blue = linear(0);
    const double l = std::cbrt(0.4122 * red + 0.5363 * green + 0.0514 * blue);
    const double m = std::cbrt(0.2119 * red + 0.6807 * green + 0.1074 * blue);
    const double s = std::cbrt(0.0883 * red + 0.2817 * green + 0.6300 * blue);
    return {0.2105 * l + 0.7936 * m - 0.0041 * s, 1.9780 * l - 2.4286 * m + 0.4506 * s,
            0.0259 * l + 0.7828 * m - 0.8087 * s};
}

double oklabDistance(const Oklab& one, const Oklab& other)
{
    return std::hypot(one[0] - other[0], one[1] - other[1], one[2] - other[2]);
}

/// The palette, and then a grid of the colours that are readable in both themes, each the furthest from all before it.
std::vector<Colour> coloursByDistance()
{
    struct Candidate {
        Colour colour = 0;
        Oklab place = {};
        double distance = infinity;
    };

    std::vector<Candidate> candidates;
    for (Colour i = 0; i < 1000; ++i) {
        const Colour colour = (i / 100 << 16U | i / 10 % 10 << 8U | i % 10) * 28;
        if (const Oklab place = oklabOf(colour); place[0] > 0.52 && place[0] < 0.75)
            candidates.push_back({colour, place});
    }
    std::vector<Colour> colours(runPalette().begin(), runPalette().end());
    for (std::size_t next = 0; next < candidates.size(); ++next) {
        if (next == colours.size())
            colours.push_back(std::ranges::max_element(candidates, {}, &Candidate::distance)->colour);
        const Oklab place = oklabOf(colours[next]);
        for (Candidate& candidate : candidates)
            candidate.distance = std::min(candidate.distance, oklabDistance(candidate.place, place));
    }
    return colours;
}

/// The colours that are in use among `count` that are shown together.
class TakenColours {
public:
    /// The first five of the palette are over 0.16 apart, and the first ten over 0.11. More can only be unequal.
    explicit TakenColours(std::size_t count) : m_leastDistance(count <= 5 ? 0.16 : count <= 10 ? 0.11 : 0) {}

    void take(Colour colour) { m_taken.insert(colour); }

    bool isFree(Colour colour) const
    {
        return m_leastDistance > 0 ? distanceTo(colour) >= m_leastDistance : !m_taken.contains(colour);
    }

    /// The first free colour of the palette. Failing that, its most distant one, or if all are taken a further one.
    Colour nextFree()
    {
        if (const auto free = std::ranges::find_if(runPalette(), [&](Colour colour) { return isFree(colour); });
            free != runPalette().end())
            return *free;
        if (m_leastDistance > 0)
            return *std::ranges::max_element(runPalette(), {}, [&](Colour colour) { return distanceTo(colour); });
        while (m_next < m_taken.size() && m_taken.contains(nthColour(m_next)))
            ++m_next;
        return nthColour(m_next++);
    }

private:
    double distanceTo(Colour colour) const
    {
        double nearest = infinity;
        for (const Colour other : m_taken)
            nearest = std::min(nearest, colourDistance(colour, other));
        return nearest;
    }

    double m_leastDistance;
    std::set<Colour> m_taken;
    std::size_t m_next = 0;
};

} // namespace

std::span<const Colour> runPalette()
{
    // Okabe and Ito's colours first, then Paul Tol's. Vermilion comes late, since it is close to orange.
    static constexpr std::array<Colour, 12> palette{0x0F7FC4, 0xE69F00, 0x009E73, 0xCC79A7, 0x56B4E9, 0xD55E00,
                                                    0x7A62C9, 0x999933, 0xC23B6B, 0x8A8F98, 0x44C2B0, 0xA6703F};
    return palette;
}

Colour nthColour(std::size_t place)
{
    if (place < runPalette().size())
        return runPalette()[place];
    static const std::vector<Colour> colours = coloursByDistance();
    return colours[place % colours.size()];
}

bool isInPalette(Colour colour)
{
    return std::ranges::count(runPalette(), colour) > 0;
}

double colourDistance(Colour one, Colour other)
{
    return oklabDistance(oklabOf(one), oklabOf(other));
}

void makeDistinct(std::span<Colour> colours, std::span<const Colour> fixed)
{
    TakenColours taken(colours.size() + fixed.size());
    for (const Colour colour : fixed)
        taken.take(colour);
    std::vector<Colour*> lookalikes;
    for (Colour& colour : colours) {
        if (taken.isFree(colour))
            taken.take(colour);
        else
            lookalikes.push_back(&colour);
    }
    for (Colour* const colour : lookalikes) {
        *colour = taken.nextFree();
        taken.take(*colour);
    }
}

Colour colourBeside(std::span<const ShownRun> runs, Colour wanted)
{
    TakenColours taken(runs.size() + 1);
    for (const ShownRun& shown : runs)
        taken.take(shown.colour);
    const Colour other = taken.isFree(wanted) || !isInPalette(wanted) ? wanted : taken.nextFree();
    return isInPalette(other) ? other : wanted;
}

} // namespace stepwatch
