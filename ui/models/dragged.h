#pragma once

#include "stepwatch/plot/chart.h"

class QMimeData;

/// These encode and decode the metrics and charts that are dragged inside the window.
namespace stepwatch::ui {

QMimeData* dataForMetric(const MetricChoice& metrics);
std::optional<MetricChoice> draggedMetric(const QMimeData* data);

QMimeData* dataForChart(const std::string& id);
std::optional<std::string> draggedChart(const QMimeData* data);

} // namespace stepwatch::ui
