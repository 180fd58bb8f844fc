#include "stepwatch/plot/pointing.h"

#include <algorithm>
#include <cmath>

namespace stepwatch {

namespace {

/// The nearest reading, with its vertical distance from the pointer.
std::optional<std::pair<Reading, double>> nearestReading(const PlottedChart& chart, const Pointer& pointer)
{
    std::optional<std::pair<Reading, double>> nearest;
    for (const Reading& reading : readingsAt(chart.content, chart.plot.x.valueAt(pointer.across))) {
        const double distance = std::abs(chart.plot.y.shareOf(reading.point.value) - pointer.up);
        if (!nearest || distance < nearest->second)
            nearest = {reading, std::isnan(distance) ? infinity : distance};
    }
    return nearest;
}

} // namespace

std::optional<LayerMap::Cell> cellAt(const PlottedChart& chart, const Pointer& pointer)
{
    return chart.plot.map ? chart.plot.map->cellAt(pointer.across, 1 - pointer.up) : std::nullopt;
}

std::string runAt(const PlottedChart& chart, const Pointer& pointer)
{
    if (const std::optional<LayerMap::Cell> cell = cellAt(chart, pointer))
        return cell->band->shown.run->id;
    const auto nearest = nearestReading(chart, pointer);
    return nearest && nearest->second < pointer.reachUp ? nearest->first.key() : "";
}

std::vector<const ChartMark*> marksAt(const PlottedChart& chart, const Pointer& pointer)
{
    std::vector<const ChartMark*> marks;
    for (const ChartMark& mark : chart.content.marks) {
        if (std::abs(chart.plot.x.shareOf(mark.x) - pointer.across) < pointer.reachAcross)
            marks.push_back(&mark);
    }
    return marks;
}

std::vector<Reading> nearestReadings(std::vector<Reading> readings, const Scale& y, double up, std::size_t most)
{
    std::vector<std::pair<double, std::size_t>> places;
    for (const Reading& reading : readings) {
        // What is off the scale counts as at its edge, and a NaN as at the top, where its strip is.
        const double share = y.shareOf(reading.point.value);
        places.emplace_back(std::abs((std::isnan(share) ? 1 : std::clamp(share, 0.0, 1.0)) - up), places.size());
    }
    std::ranges::sort(places);
    places.resize(std::min(places.size(), most));
    std::ranges::sort(std::span(places).subspan(places.empty() ? 0 : 1), {}, &std::pair<double, std::size_t>::second);
    return transformed(places, [&](const auto& place) { return std::move(readings[place.second]); });
}

std::optional<RunSpot> spotAt(const PlottedChart& chart, const Pointer& pointer)
{
    const std::vector<const ChartMark*> marks = marksAt(chart, pointer);
    for (const ChartMark::Kind kind : {ChartMark::Kind::Note, ChartMark::Kind::Incident}) {
        if (const auto mark = std::ranges::find(marks, kind, &ChartMark::kind); mark != marks.end())
            return (*mark)->spot;
    }
    if (const std::optional<LayerMap::Cell> cell = cellAt(chart, pointer))
        return RunSpot{cell->band->shown.run->id, cell->runStep()};
    const auto nearest = nearestReading(chart, pointer);
    return nearest ? std::optional(RunSpot{nearest->first.curve->run->id, nearest->first.runStep()}) : std::nullopt;
}

} // namespace stepwatch
