#include "stepwatch/plot/sweep/key_axis.h"

#include "stepwatch/base/text/text.h"

#include <algorithm>

namespace stepwatch {

/// `numbers` are distinct, and rise.
void KeyAxis::layOut(const std::vector<double>& numbers, const std::vector<std::string>& texts, bool textsAreLow,
                     int room)
{
    const double textRoom = numbers.empty() ? 1 : std::min(0.5, 0.16 * static_cast<double>(texts.size()));
    const double textStart = textsAreLow ? 0 : 1 - textRoom;
    m_numberPlaces = textsAreLow ? Interval{textRoom, 1} : Interval{0, 1 - textRoom};
    for (const std::string& text : texts) {
        const double share = (static_cast<double>(m_textPlaces.size()) + 0.5) / static_cast<double>(texts.size());
        m_ticks.push_back(
            {m_textPlaces[text] = textStart + textRoom * share, text == Brush::noValue ? "none" : excerpt(text)});
    }
    if (numbers.empty())
        return;
    const bool isLogarithmic = numbers.front() > 0 && numbers.back() >= 8 * numbers.front();
    m_scale = Scale(Scale({numbers.front(), numbers.back()}, isLogarithmic).between(-0.05, 1.05), isLogarithmic);
    // If a grid search has few values, ticks at those values say more than round ones.
    const auto areCrowded = [&](double a, double b) { return m_scale.shareOf(b) - m_scale.shareOf(a) < 0.5 / room; };
    const bool ticksEach = !m_key.empty() && std::ranges::adjacent_find(numbers, areCrowded) == numbers.end();
    for (const Tick& tick : ticksEach ? ticksAt(m_scale, numbers) : ticksFor(m_scale, AxisUnit::Value, room))
        m_ticks.push_back({std::lerp(m_numberPlaces.low, m_numberPlaces.high, tick.share), tick.label});
    std::ranges::sort(m_ticks, {}, &Tick::share);
}

KeyAxis KeyAxis::of(const ConfigColumn& column, int room)
{
    std::vector<double> numbers;
    std::vector<std::string> texts;
    if (std::ranges::count(column.levelOf, column.levels.size()) > 0)
        texts.emplace_back(Brush::noValue);
    for (const ConfigValue& level : column.levels) {
        if (level.number)
            numbers.push_back(*level.number);
        else
            texts.push_back(level.text);
    }
    KeyAxis axis;
    axis.m_key = column.key;
    axis.layOut(numbers, texts, true, room);
    for (std::size_t run = 0; run < column.levelOf.size(); ++run) {
        const ConfigValue* const value = column.valueOf(run);
        axis.m_places.push_back(value == nullptr ? axis.m_textPlaces[std::string(Brush::noValue)]
                                : value->number  ? axis.placeOf(*value->number)
                                                 : axis.m_textPlaces[value->text]);
    }
    return axis;
}

KeyAxis KeyAxis::ofResult(const Ranking& ranking, int room)
{
    std::vector<double> numbers;
    for (const RankedRun& ranked : ranking.runs) {
        if (!ranked.diverged)
            numbers.push_back(ranked.value);
    }
    std::ranges::sort(numbers);
    const std::string diverged(Brush::diverged);
    KeyAxis axis;
    axis.layOut(numbers, std::vector(numbers.size() < ranking.runs.size() ? 1 : 0, diverged), ranking.better.isHigher,
                room);
    for (const RankedRun& ranked : ranking.runs)
        axis.m_places.push_back(ranked.diverged ? axis.m_textPlaces[diverged] : axis.placeOf(ranked.value));
    return axis;
}

Brush KeyAxis::brushOver(Interval places) const
{
    Brush brush{m_key};
    const auto [start, end] = m_numberPlaces;
    if (start < end && places.high > start && places.low < end) {
        const auto shareOf = [&](double place) {
            return std::clamp((place - m_numberPlaces.low) / (m_numberPlaces.high - m_numberPlaces.low), 0.0, 1.0);
        };
        brush.numbers = {m_scale.valueAt(shareOf(places.low)), m_scale.valueAt(shareOf(places.high))};
    }
    for (const auto& [text, place] : m_textPlaces) {
        if (place >= places.low && place <= places.high)
            brush.texts.insert(text);
    }
    return brush;
}

Interval KeyAxis::placesOf(const Brush& brush) const
{
    Summary places;
    if (brush.numbers) {
        for (const double end : {brush.numbers->first, brush.numbers->second})
            places.add(std::clamp(placeOf(end), m_numberPlaces.low, m_numberPlaces.high));
    }
    for (const auto& [text, place] : m_textPlaces) {
        if (brush.texts.contains(text))
            places.add(Summary{place - 0.04, place + 0.04, 0, 1});
    }
    return places.finite > 0 ? Interval{places.min, places.max} : Interval{0, 0};
}

} // namespace stepwatch
