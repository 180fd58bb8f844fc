#include "ui/charts/histogram_layer.h"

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
    const QRectF area(plotArea.right() + 6, plotArea.top(), room - 6, plotArea.height());
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    for (auto bars = all.rbegin(); bars != all.rend(); ++bars) {
        const double height = area.height() / static_cast<double>(bars->lengths.size());
        QPolygonF outline{area.bottomLeft()};
        for (const double length : bars->lengths) {
            const QPointF corner(area.left() + length * area.width(), outline.back().y());
            outline << corner << corner - QPointF(0, height);
        }
        QColor fill(bars->colour);
        painter.setPen(QPen(fill, 1));
        fill.setAlpha(all.size() == 1 ? 110 : all.size() <= 4 ? 45 : 0);
        painter.setBrush(fill);
        painter.drawPolygon(outline << area.topLeft());
    }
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
