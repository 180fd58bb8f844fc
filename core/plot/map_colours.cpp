#include "stepwatch/plot/map_colours.h"

#include "stepwatch/plot/system_charts.h"

#include <array>

namespace stepwatch {
namespace {

MapScale evenScale(double limit, const std::string& below, const std::string& above)
{
    return {Scale({-limit, limit}, false), {{below, 0}, {"usual", 0.5}, {above, 1}}};
}

double furthestOf(const Summary& departures)
{
    return std::max(-departures.min, departures.max);
}

std::uint32_t blendedColour(std::span<const std::uint32_t> stops, double share)
{
    const double place = share * static_cast<double>(stops.size() - 1);
    const std::size_t stop = std::min(static_cast<std::size_t>(place), stops.size() - 2);
    std::uint32_t colour = 0;
    for (int shift = 0; shift < 32; shift += 8) {
        const double channel =
            std::lerp(stops[stop] >> shift & 255, stops[stop + 1] >> shift & 255, place - static_cast<double>(stop));
        colour |= static_cast<std::uint32_t>(std::lround(channel)) << shift;
    }
    return colour;
}

} // namespace

MapScale MapScale::forValues(const Summary& values)
{
    MapScale result{Scale({values.min, values.max}, values.min > 0 && values.max > 30 * values.min), {}};
    for (const double share : {0.0, 0.5, 1.0})
        result.keys.push_back({shortNumber(result.scale.valueAt(share), 3), share});
    return result;
}

MapScale MapScale::forSamples(Summary values, std::string_view metric, std::optional<double> limit)
{
    for (const double value : usualRangeOf(metric))
        values.add(value);
    values.add(limit.value_or(notANumber));
    MapScale result{Scale({values.min, values.max}, false), {}};
    for (const auto& [value, share] : {std::pair(values.min, 0.0), {values.max, 1.0}})
        result.keys.push_back({valueText(metric, value, 3) + (value == limit ? " limit" : ""), share});
    return result;
}

MapScale MapScale::forDoublings(const Summary& departures)
{
    const double limit = std::clamp(std::ceil(furthestOf(departures)), 1.0, 6.0);
    const std::string factor = shortNumber(std::exp2(limit)) + (furthestOf(departures) > limit ? "+" : "");
    return evenScale(limit, "÷" + factor, "×" + factor);
}

MapScale MapScale::forSpreads(const Summary& departures)
{
    const double limit = std::clamp(std::ceil(furthestOf(departures)), 10.0, 40.0);
    const std::string spreads = shortNumber(limit) + "σ" + (furthestOf(departures) > limit ? "+" : "");
    return evenScale(limit, "−" + spreads, "+" + spreads);
}

std::vector<std::uint32_t> mapPalette(bool isForDepartures)
{
    static constexpr std::array<std::uint32_t, 5> diverging{0xFF1B4FB0, 0xC05FA8DC, 0x249A9EA6, 0xE0F5A03C, 0xFFD4141E};
    // Five stops of viridis, by Nathaniel Smith and Stéfan van der Walt.
    static constexpr std::array<std::uint32_t, 5> rising{0xFF440154, 0xFF3B528B, 0xFF21918C, 0xFF5EC962, 0xFFFDE725};
    std::vector<std::uint32_t> palette{0, 0xFFFF2FD6};
    while (palette.size() < 256)
        palette.push_back(
            blendedColour(isForDepartures ? diverging : rising, static_cast<double>(palette.size() - 2) / 253));
    return palette;
}

} // namespace stepwatch
