#pragma once

#include "stepwatch/plot/drawing.h"
#include "ui/common/theme.h"

#include <QPainter>

namespace stepwatch::ui {

/// The QPainter back end for the shapes of core/plot.

QColor colourOf(const Ink& ink, const Theme& theme);
/// `pixelRatio` is how many of the shape's units make one of the painter's.
QPen penOf(const Shape& shape, const Theme& theme, double pixelRatio = 1);

/// For any kind but the dense ones. Labels are in the painter's font. It changes the painter's pen and brush.
void paintShape(QPainter& painter, const Shape& shape, const Theme& theme);
/// With their origin at `topLeft`. It leaves the painter as it was.
void paintShapes(QPainter& painter, QPointF topLeft, std::span<const Shape> shapes, const Theme& theme);

/// What lies over and beside a chart's curves: a map's band keys, and the annotations.
void paintAnnotations(QPainter& painter, const QRectF& area, const Plot& plot, std::span<const ChartMark> marks,
                      const QFont& font, const Theme& theme);
/// The width that paintAnnotations needs to the right of the plot, for a layer map's colour bar.
int scaleRoomOf(const Plot& plot, const QFont& font);

/// Whether a Qt chart draws it as a series. Qt's are too slow for dense curves, and for very many pieces.
bool suitsQtSeries(const Plot& plot, const Shape& shape);

} // namespace stepwatch::ui
