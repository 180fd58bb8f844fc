#pragma once

#include "stepwatch/export/report/markup.h"
#include "stepwatch/plot/plot.h"
#include "stepwatch/plot/sketch.h"

namespace stepwatch {

/// The size for which a chart must be plotted to be drawn here.
constexpr PlotSize svgPlotSize{560, 280, 1};

/// A `figure` element with its caption, and the chart as inline SVG that takes its colours from the page.
std::string figureMarkup(const PlottedChart& chart, const Switches& switches);
std::string figureMarkup(const Sketch& sketch, const Switches& switches);

/// `body` is markup, and the others are text.
std::string captionedFigure(const std::string& title, const std::string& remarks, const std::string& body);

} // namespace stepwatch
