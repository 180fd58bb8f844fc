#pragma once

#include "stepwatch/export/report/markup.h"
#include "stepwatch/plot/caption.h"
#include "stepwatch/plot/shapes.h"
#include "stepwatch/plot/sketch.h"

namespace stepwatch {

/// The size for which a report's charts must be plotted.
constexpr PlotSize svgPlotSize{560, 280, 1};

/// The room around a plot for its ticks and the titles of its axes, in a font of 15 px.
struct SvgMargins {
    double left = 78;
    double top = 10;
    double right = 26;
    double bottom = 44;
};

constexpr SvgMargins svgMargins;

/// The reader's browser chooses the font, so this is an estimate for 15 px.
double svgTextWidth(const std::string& text);
/// What a layer map's scale or a histogram's bars need beyond the right margin.
double svgRoomBeside(const Plot& plot);

/// The axes and all that they frame, as SVG elements whose origin is the plot's top left corner. They have no ids, and
/// are coloured for a white ground. A page restyles them by the classes `grid`, `axis`, `backing` and `rim`.
std::string plotElements(const PlottedChart& chart, const Caption& caption, const Switches& switches);
std::string plotElements(const Sketch& sketch, Extent area, const Switches& switches);

/// A `figure` element with its caption, and the chart as inline SVG that takes its colours from the page.
std::string figureMarkup(const PlottedChart& chart, const Switches& switches);
std::string figureMarkup(const Sketch& sketch, const Switches& switches);

/// `body` is markup, and the others are text.
std::string captionedFigure(const std::string& title, const std::string& remarks, const std::string& body);

} // namespace stepwatch
