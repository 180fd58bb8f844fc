#pragma once

#include "stepwatch/analysis/plot.h"

#include <QPainter>

namespace stepwatch::ui {

struct ReadoutOptions {
    double x = 0;
    TickUnit unit = TickUnit::Step;
    bool detailed = false; ///< With names, for the chart under the pointer. The others show values only.
    std::string pointedRun;
};

/// Paints the crosshair over `area`, with each curve's logged value.
void paintReadout(QPainter& painter, const QRectF& area, const Plot& plot, const ChartContent& content,
                  const ReadoutOptions& options);

} // namespace stepwatch::ui
