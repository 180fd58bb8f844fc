#pragma once

#include "stepwatch/plot/sketch.h"
#include "ui/common/theme.h"

#include <QFont>

class QAbstractAxis;
class QCategoryAxis;
class QChart;

namespace stepwatch::ui {

/// Qt Charts takes every text for HTML, and writes control characters into SVG as they are.
QString asChartText(const std::string& text);
/// A plain ground, and a title over smaller remarks. The chart must have its size.
void styleChart(QChart* chart, const std::string& title, const std::string& remarks, const Theme& theme);

/// Gives a chart, and all its series, an axis from 0 to 1 that carries our own ticks.
/// Qt's numeric axes lose their labels on tiny ranges, and blank a series on a logarithmic one.
QCategoryAxis* addTickedAxis(QChart* chart, Qt::Alignment side, const QFont& font);
void setTicks(QCategoryAxis* axis, const std::vector<Tick>& ticks);
void styleAxis(QAbstractAxis* axis, const std::string& title, const Theme& theme);

} // namespace stepwatch::ui
