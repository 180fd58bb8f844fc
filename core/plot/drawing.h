#pragma once

#include "stepwatch/plot/caption.h"
#include "stepwatch/plot/shapes.h"
#include "stepwatch/plot/sketch.h"

namespace stepwatch {

/// What charts draw, for the window, figures and the report alike. Shapes point into what they were made from, which
/// must outlive them.

struct DrawingOptions {
    double pixelRatio = 1;          ///< The plot's columns in one pixel.
    std::string emphasisedRun = {}; ///< If it has a curve on the chart, that is in front and the others are dimmed.
    std::string pointedRun = {};    ///< The same but milder, unless a run is emphasised.
    bool isForSpanPainter = false;  ///< Dense curves stay traces, in place of a vertex for each column.
    bool hasTooltips = false;
};

struct Drawing {
    double pixelRatio = 1;
    std::vector<Shape> shapes = {};
};

/// The curves and marks, in the plot's columns and rows. They lie over the cells of a map, and are clipped to the plot.
Drawing drawingOf(const Plot& plot, std::span<const ChartMark> marks, const DrawingOptions& options);

/// The bands, then the lines, then the dots: one shape for each, in the sketch's order.
std::vector<Shape> shapesOf(const Sketch& sketch, Extent area);

/// The lines between a map's bands, and each band's colour in the `bandKeyRoom` to the left of `area`.
std::vector<Shape> bandKeysOf(const LayerMap& map, Extent area);
constexpr int bandKeyRoom = 4;

/// The histograms of one step, lying on their side in the `room` to the right of `area`, whose y axis they share.
std::vector<Shape> barsOf(std::span<const HistogramMap::Bars> all, Extent area, double room);
constexpr int gapBeforeBars = 6;

/// What stands before a key's label in a legend, filling `area`.
Shape sampleOf(const Caption::Key& key, Extent area);

} // namespace stepwatch
