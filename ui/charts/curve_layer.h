#pragma once

#include "stepwatch/plot/drawing.h"
#include "ui/common/theme.h"

#include <QImage>

class QPainter;

namespace stepwatch::ui {

/// Paints the inside of a chart into `image`, which it resizes as needed. Safe on any thread. The image may be a few
/// columns wider than the plot.
///
/// It is the whole inside: grid, curves and marks. But over a Qt chart it is clear, and leaves out the grid and the
/// lines that suit Qt's series. `drawing` should be made for the span painter.
void paintCurveLayer(QImage& image, const Plot& plot, const Drawing& drawing, const Theme& theme, bool isOverQtChart);

/// Copies the layer into `area`. One that was painted for another size is stretched, until the next frame.
void drawCurveLayer(QPainter& painter, const QImage& layer, const Plot& plot, const QRectF& area);

} // namespace stepwatch::ui
