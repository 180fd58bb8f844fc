#pragma once

#include "stepwatch/plot/plot.h"
#include "stepwatch/plot/shapes.h"

namespace stepwatch {

/// The sizes of a back end's font, in pixels.
struct FontMeasure {
    double lineHeight = 0;
    std::function<double(const std::string&)> widthOf;
};

/// The words on a chart: of reference lines and notes, with their lines, and the values that are off the scale.
/// They lie over its drawing. `area` is the plot's size in pixels, and `marks` must outlive the shapes.
std::vector<Shape> annotationsOf(const Plot& plot, std::span<const ChartMark> marks, Extent area,
                                 const FontMeasure& font);

/// A layer map's colour bar and its labels, in the `roomForScale` to the right of `area`.
std::vector<Shape> scaleOf(const LayerMap& map, Extent area, const FontMeasure& font);
double roomForScale(const LayerMap& map, const FontMeasure& font);

} // namespace stepwatch
