#pragma once

#include "stepwatch/plot/plot.h"
#include "ui/common/theme.h"

class QPainter;

namespace stepwatch::ui {

/// The words on a chart: of reference lines and notes, with their lines, and the values that are off the scale.
void paintAnnotations(QPainter& painter, const QRectF& area, const Plot& plot, std::span<const ChartMark> marks,
                      const QFont& font, const Theme& theme);

} // namespace stepwatch::ui
