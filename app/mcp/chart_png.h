#pragma once

#include "stepwatch/plot/plot.h"

namespace stepwatch::mcp {

/// The size for which a chart must be plotted to be painted here.
constexpr PlotSize pngPlotSize{720, 360, 1};

/// Paints a chart's curves, marks and grid as a PNG file, with no Qt. It has no font, and so writes only the numbers at
/// the ticks: the caller gives the titles and the legend as text.
std::string chartPng(const PlottedChart& chart);

} // namespace stepwatch::mcp
