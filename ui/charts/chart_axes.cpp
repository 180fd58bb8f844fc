#include "ui/charts/chart_axes.h"

#include "ui/common/text.h"

#include <QCategoryAxis>
#include <QChart>

namespace stepwatch::ui {

void addTickedAxis(QChart* chart, Qt::Alignment side, double length, const std::vector<Tick>& ticks,
                   const QString& title, const Theme& theme, const QFont& font)
{
    auto* const axis = new QCategoryAxis;
    axis->setLabelsPosition(QCategoryAxis::AxisLabelsPositionOnValue);
    axis->setStartValue(-length);
    for (const Tick& tick : ticks)
        axis->append(toQt(tick.label).toHtmlEscaped(), tick.share * length);
    // Qt Charts takes every text for HTML.
    axis->setTitleText(title.toHtmlEscaped());
    axis->setTruncateLabels(false);
    axis->setTitleFont(font);
    axis->setLabelsFont(font);
    axis->setTitleBrush(theme.text);
    axis->setLabelsBrush(theme.text);
    axis->setLinePenColor(theme.faintText);
    axis->setGridLineColor(theme.grid);
    chart->addAxis(axis, side);
    for (QAbstractSeries* const series : chart->series())
        series->attachAxis(axis);
    axis->setRange(0, length);
}

} // namespace stepwatch::ui
