#pragma once

#include "stepwatch/plot/plot.h"

/// What lies under the pointer on a chart.
namespace stepwatch {

/// A place in a plot, as shares of its width and height from the bottom left.
struct Pointer {
    double across = 0;
    double up = 0;
    double reachAcross = 0; ///< The hit tolerance.
    double reachUp = 0;
};

/// Like readingsAt, with the values that the plot's smoothed lines have at those points.
std::vector<Reading> readingsOn(const Plot& plot, const ChartContent& content, double x);

/// The id of the run, or the name of the group, whose curve or band is there; empty if there is none.
std::string runAt(const PlottedChart& chart, const Pointer& pointer);
std::vector<const ChartMark*> marksAt(const PlottedChart& chart, const Pointer& pointer);
std::optional<LayerMap::Cell> cellAt(const PlottedChart& chart, const Pointer& pointer);

/// The `most` readings nearest to the height `up`: the nearest first, and the others in their original order.
std::vector<Reading> nearestReadings(std::vector<Reading> readings, const Scale& y, double up, std::size_t most);

/// Where a note would go: on a note that is there already, or else on an incident, or else on the nearest point.
std::optional<RunSpot> spotAt(const PlottedChart& chart, const Pointer& pointer);

} // namespace stepwatch
