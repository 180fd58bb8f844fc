#include "ui/charts/histogram_layer.h"

#include "ui/charts/shape_painter.h"
#include "ui/common/text.h"

#include <QImage>

namespace stepwatch::ui {

void paintDensity(QPainter& painter, const Plot& plot)
{
    const HistogramMap& map = *plot.histograms;
    if (map.opacities().empty())
        return;
    QImage cells(map.opacities().data(), map.cellsAcross(), map.cellsDown(), map.cellsAcross(),
                 QImage::Format_Indexed8);
    QList<QRgb> shades;
    for (QRgb opacity = 0; opacity < 256; ++opacity)
        shades << (opacity << 24U | map.front()->colour);
    cells.setColorTable(shades);
    painter.drawImage(QRect(0, 0, plot.columns, plot.rows), cells.convertToFormat(QImage::Format_ARGB32_Premultiplied));
}

void paintBars(QPainter& painter, const QRectF& plotArea, double room, std::span<const HistogramMap::Bars> all,
               const QFont& font, const Theme& theme)
{
    const QRectF area(plotArea.right() + gapBeforeBars, plotArea.top(), room - gapBeforeBars, plotArea.height());
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    paintShapes(painter, plotArea.topLeft(), barsOf(all, {plotArea.width(), plotArea.height()}, room), theme);
    painter.setFont(font);
    painter.setPen(theme.faintText);
    const QFontMetricsF metrics(font);
    QString steps = toQt(HistogramMap::stepsOf(all));
    if (metrics.horizontalAdvance(steps) > area.width())
        steps.remove("step ");
    painter.drawText(QRectF(area.left(), area.bottom() + 3, area.width() + 6, metrics.height()), Qt::AlignRight,
                     metrics.elidedText(steps, Qt::ElideLeft, area.width() + 6));
    painter.restore();
}

} // namespace stepwatch::ui
