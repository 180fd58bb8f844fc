#pragma once

#include "stepwatch/plot/sketch.h"
#include "ui/common/theme.h"

#include <QFont>

class QAbstractAxis;
class QCategoryAxis;
class QChart;

namespace stepwatch::ui {

/// Escapes a text for Qt Charts, which treats every text as HTML and writes control characters into SVG unchanged.
QString asChartText(const std::string& text);
/// Gives a chart a plain background, and a title above smaller remarks. Set the chart's size first.
void styleChart(QChart* chart, const std::string& title, const std::string& remarks, const Theme& theme);

/// Gives a chart, and all its series, an axis from 0 to 1 that carries our own ticks.
/// Qt's numeric axes lose their labels on tiny ranges, and blank a series on a logarithmic one.
QCategoryAxis* addTickedAxis(QChart* chart, Qt::Alignment side, const QFont& font);
void setTicks(QCategoryAxis* axis, const std::vector<Tick>& ticks);
void styleAxis(QAbstractAxis* axis, const std::string& title, const Theme& theme);

} // namespace stepwatch::ui
