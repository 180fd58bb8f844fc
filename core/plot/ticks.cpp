#include "stepwatch/plot/ticks.h"

#include "stepwatch/base/text/dates.h"
#include "stepwatch/base/text/numbers.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace stepwatch {
namespace {

double roundInterval(double least, AxisUnit unit)
{
    static constexpr std::array<double, 18> times{1,   2,   5,    10,   15,   30,    60,    120,   300,
                                                  600, 900, 1800, 3600, 7200, 10800, 21600, 43200, 86400};
    const bool isTime = unit == AxisUnit::Duration || unit == AxisUnit::ClockTime;
    if (isTime && least > times.back())
        return times.back() * roundInterval(least / times.back(), AxisUnit::Step);
    if (isTime && (least > 0.5 || unit == AxisUnit::ClockTime))
        return *std::ranges::lower_bound(times, least);
    const double power = std::pow(10.0, std::floor(std::log10(least)));
    const double interval = power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
    return unit == AxisUnit::Step ? std::max(interval, 1.0) : interval;
}

/// Whether an axis that has this tick must write all its ticks with an exponent.
bool needsExponent(double value)
{
    return value != 0 && (std::abs(value) < 0.9999e-3 || std::abs(value) >= 0.9999e15);
}

std::string withExponent(double value, int digits)
{
    const std::string text = fmt::format("{:.{}e}", value, digits - 1);
    const std::size_t mark = text.find('e');
    return value == 0 ? "0"
                      : fmt::format("{}e{}", parseDouble(text.substr(0, mark)).value_or(0),
                                    parseInteger(text.substr(mark + 1)).value_or(0));
}

/// `largest` is the size of the axis's largest tick.
std::string tickLabel(double value, double interval, double largest, AxisUnit unit)
{
    if (unit == AxisUnit::Duration)
        return value == 0 ? "0" : durationText(value);
    if (unit == AxisUnit::ClockTime)
        return localTimeText(value, interval >= 86400   ? "%b %d"
                                    : interval >= 10800 ? "%a %H:%M"
                                    : interval >= 60    ? "%H:%M"
                                                        : "%H:%M:%S");
    const int digits = std::clamp(
        static_cast<int>(std::floor(std::log10(largest) + 1e-9) - std::floor(std::log10(interval) + 1e-9)) + 1, 1, 15);
    if (needsExponent(largest))
        return withExponent(value, digits);
    if (interval >= 1 && largest < 1e9 && digits > 3 && largest >= 1e4)
        return groupedNumber(clampedStep(value));
    // One notation for the whole axis: 5K beside 10K, and 0.0005 beside 0.001.
    if (largest >= 1e4 && std::abs(value) >= 1e3 && std::abs(value) < 1e4)
        return shortNumber(value / 1e3, digits) + "K";
    if (std::abs(value) < 1e-3) {
        const int decimals = -static_cast<int>(std::floor(std::log10(interval) + 1e-9));
        return value == 0 ? "0" : fmt::format("{:.{}f}", value, decimals);
    }
    return shortNumber(value, digits);
}

std::vector<Tick> linearTicks(const Scale& scale, AxisUnit unit, int count)
{
    const auto [low, high] = scale.range();
    const double interval = roundInterval(high / count - low / count, unit);
    const double offset = unit == AxisUnit::ClockTime ? localTimeOffset(low) : 0;
    const double first = std::ceil((low + offset) / interval - 1e-9);
    std::vector<double> values;
    for (int i = 0; i <= count + 1 && scale.shareOf((first + i) * interval - offset) <= 1 + 1e-9; ++i)
        values.push_back((first + i) * interval - offset + 0.0);
    std::vector<Tick> ticks;
    for (const double value : values)
        ticks.push_back({scale.shareOf(value),
                         tickLabel(value, interval, std::max({-values.front(), values.back(), interval}), unit)});
    return ticks;
}

std::vector<Tick> logarithmicTicks(const Scale& scale, AxisUnit unit, int count)
{
    // Sets of tick mantissas, each with the least distance between two of its ticks, in decades.
    static const std::array<std::pair<double, std::vector<double>>, 4> choices{
        {{0.124, {1, 1.5, 2, 3, 5, 7}}, {0.3, {1, 2, 5}}, {0.47, {1, 3}}, {infinity, {1}}}};
    const double low = std::log10(scale.range().low);
    const double high = std::log10(scale.range().high);
    const double room = (high - low) / count;
    const int stride = static_cast<int>(std::ceil(room));
    const auto choice =
        std::ranges::find_if(choices, [&](const auto& candidate) { return candidate.first >= 0.9 * room; });
    std::vector<double> values;
    for (int exponent = static_cast<int>(std::floor(low / stride)) * stride; exponent <= high; exponent += stride) {
        for (const double multiple : choice->second) {
            const double value = multiple * std::pow(10.0, exponent);
            if (const double share = scale.shareOf(value);
                share >= -1e-9 && share <= 1 + 1e-9 && (unit != AxisUnit::Step || wholeStep(value) || value > 10))
                values.push_back(value);
        }
    }
    const bool hasExponents = std::ranges::any_of(values, needsExponent);
    std::vector<Tick> ticks;
    for (const double value : values)
        ticks.push_back({scale.shareOf(value), unit == AxisUnit::Duration ? durationText(value)
                                               : hasExponents             ? withExponent(value, 2)
                                                                          : humanNumber(value)});
    return ticks;
}

/// Whether the ticks come near both ends of the axis. A single tick gives no sense of scale.
bool coverTheAxis(const std::vector<Tick>& ticks, int count)
{
    const double mostBare = std::clamp(1.5 / count, 0.25, 0.4);
    return ticks.size() >= 2 && ticks.front().share <= mostBare && ticks.back().share >= 1 - mostBare;
}

} // namespace

std::vector<Tick> ticksFor(const Scale& scale, AxisUnit unit, int count)
{
    count = std::max(count, 2);
    const bool isBent =
        scale.logarithmic() && scale.range().high / 4 > scale.range().low && unit != AxisUnit::ClockTime;
    std::vector<Tick> ticks;
    for (int more = 0; more < 8 && !coverTheAxis(ticks, count); ++more)
        ticks = isBent ? logarithmicTicks(scale, unit, count + more) : linearTicks(scale, unit, count + more);
    return ticks;
}

std::vector<Tick> ticksAt(const Scale& scale, const std::vector<double>& values)
{
    const bool hasExponents = std::ranges::any_of(values, needsExponent);
    std::vector<Tick> ticks;
    for (const double value : values)
        ticks.push_back({scale.shareOf(value), hasExponents ? withExponent(value, 4) : shortNumber(value, 4)});
    return ticks;
}

} // namespace stepwatch
