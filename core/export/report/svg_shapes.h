#pragma once

#include "stepwatch/export/report/markup.h"
#include "stepwatch/plot/shapes.h"

namespace stepwatch {

/// The SVG back end: one group for each shape, in order. The page supplies `currentColor` and the font. The
/// background is white, unless the page restyles the classes `backing` and `rim`.
std::string shapesMarkup(std::span<const Shape> shapes, const Switches& switches);

} // namespace stepwatch
