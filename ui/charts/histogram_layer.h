#pragma once

#include "stepwatch/plot/plot.h"
#include "ui/common/theme.h"

#include <QPainter>

namespace stepwatch::ui {

/// Into a layer of the plot's own size. Safe on any thread.
void paintDensity(QPainter& painter, const Plot& plot);

/// The bars of one step, lying on their side to the right of `plotArea`, whose y axis they share.
void paintBars(QPainter& painter, const QRectF& plotArea, double room, std::span<const HistogramMap::Bars> all,
               const QFont& font, const Theme& theme);

/// How much of a chart's width those take.
inline int roomForBars(double chartWidth)
{
    return std::clamp(static_cast<int>(chartWidth / 5), 64, 220);
}

} // namespace stepwatch::ui
