#include "ui/charts/chart_axes.h"

#include "stepwatch/base/text/unicode.h"
#include "ui/common/fonts.h"
#include "ui/common/text.h"

#include <QCategoryAxis>
#include <QChart>
#include <QGraphicsLayout>

namespace stepwatch::ui {

QString asChartText(const std::string& text)
{
    return toQt(printable(text)).toHtmlEscaped();
}

void styleChart(QChart* chart, const std::string& title, const std::string& remarks, const Theme& theme)
{
    // Qt cuts a title that is too wide, so long remarks are broken into lines.
    QStringList lines;
    const QFontMetricsF metrics(chartFont(12, true));
    const double room = std::max(chart->size().width() - chart->margins().right() - 30, 200.0);
    for (const QString& word : toQt(printable(remarks)).split(' ', Qt::SkipEmptyParts)) {
        if (!lines.isEmpty() && metrics.horizontalAdvance(lines.back() + word) < room)
            lines.back() += " " + word;
        else
            lines << word;
    }
    for (QString& line : lines)
        line = "<span style='font-size: 11px; font-weight: normal'>" + line.toHtmlEscaped() + "</span>";
    if (!title.empty())
        lines.prepend(asChartText(title));
    chart->setTitleFont(chartFont(15, true));
    chart->setTitle(lines.isEmpty() ? QString() : "<center>" + lines.join("<br>") + "</center>");
    chart->setTitleBrush(theme.text);
    chart->setBackgroundBrush(theme.card);
    chart->setBackgroundPen(Qt::NoPen);
    chart->setBackgroundRoundness(0);
    chart->layout()->setContentsMargins(0, 0, 0, 0);
}

QCategoryAxis* addTickedAxis(QChart* chart, Qt::Alignment side, const QFont& font)
{
    auto* const axis = new QCategoryAxis;
    axis->setLabelsPosition(QCategoryAxis::AxisLabelsPositionOnValue);
    axis->setTruncateLabels(false);
    axis->setTitleFont(font);
    axis->setLabelsFont(font);
    chart->addAxis(axis, side);
    for (QAbstractSeries* const series : chart->series())
        series->attachAxis(axis);
    axis->setRange(0, 1);
    return axis;
}

void setTicks(QCategoryAxis* axis, const std::vector<Tick>& ticks)
{
    for (const QString& label : axis->categoriesLabels())
        axis->remove(label);
    axis->setStartValue(-1);
    // Qt drops a label that the axis has already, as a map's has for each run: markup that shows nothing tells them
    // apart.
    for (const Tick& tick : ticks) {
        QString label = asChartText(tick.label);
        while (axis->categoriesLabels().contains(label))
            label += "<b></b>";
        axis->append(label, tick.share);
    }
}

void styleAxis(QAbstractAxis* axis, const std::string& title, const Theme& theme)
{
    axis->setTitleText(asChartText(title));
    axis->setTitleBrush(theme.text);
    axis->setLabelsBrush(theme.text);
    axis->setLinePenColor(theme.faintText);
    axis->setGridLineColor(theme.grid);
}

} // namespace stepwatch::ui
