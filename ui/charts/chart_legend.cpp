#include "ui/charts/chart_legend.h"

#include "ui/charts/chart_axes.h"
#include "ui/charts/shape_painter.h"
#include "ui/common/fonts.h"

#include <QGraphicsLayout>
#include <QGraphicsTextItem>
#include <QLineSeries>
#include <QScatterSeries>
#include <QTextDocument>

namespace stepwatch::ui {

namespace {

using LegendPlace = FigureStyle::Legend;

/// The room that each key takes in Qt's legend.
struct KeySizes {
    std::vector<double> widths;
    double height = 1;

    explicit KeySizes(std::span<const Caption::Key> keys)
    {
        QGraphicsTextItem text;
        text.setFont(chartFont(12));
        text.document()->setDocumentMargin(0.5);
        for (const Caption::Key& key : keys) {
            text.setHtml(asChartText(key.label));
            widths.push_back(text.boundingRect().width() + 33);
            height = std::max(height, text.boundingRect().height() + 6);
        }
    }

    /// The size of the first `count` keys, in columns of `rows`.
    QSizeF inColumns(std::size_t count, std::size_t rows) const
    {
        double width = 0;
        for (std::size_t first = 0; first < count; first += rows)
            width += std::ranges::max(std::span(widths).subspan(first, std::min(rows, count - first)));
        return {width, height * static_cast<double>(std::min(rows, count))};
    }

    /// As few columns as fit the height; or below a plot, as few rows as fit the width.
    std::size_t rowsFor(std::size_t count, LegendPlace place, QSizeF room) const
    {
        const std::size_t most = std::max<std::size_t>(1, static_cast<std::size_t>(room.height() / height));
        std::size_t rows = 1;
        const std::size_t columns = (count + most - 1) / most;
        while (rows < most &&
               (place == LegendPlace::Below ? inColumns(count, rows).width() > room.width() : rows * columns < count))
            ++rows;
        return rows;
    }
};

QSizeF roomForLegend(LegendPlace place, QSizeF panel)
{
    if (place == LegendPlace::Below)
        return {panel.width() - 12, panel.height() * 0.45};
    return place == LegendPlace::Right ? QSizeF(panel.width() * 0.45, panel.height() - 40)
                                       : QSizeF(panel.width() * 0.6, panel.height() * 0.45);
}

QXYSeries* seriesForKey(const Caption::Key& key, const Theme& theme)
{
    const Shape sample = sampleOf(key, {16, 10});
    const QColor colour = colourOf(sample.ink, theme);
    if (sample.kind == Shape::Kind::Area) {
        auto* const square = new QScatterSeries;
        square->setMarkerShape(QScatterSeries::MarkerShapeRectangle);
        square->setMarkerSize(10);
        square->setColor(colour);
        square->setBorderColor(theme.border);
        return square;
    }
    if (sample.kind == Shape::Kind::Dots) {
        auto* const dot = new QScatterSeries;
        dot->setMarkerSize(sample.width);
        dot->setColor(colour);
        dot->setBorderColor(colour);
        return dot;
    }
    auto* const line = new QLineSeries;
    line->setPen(penOf(sample, theme));
    return line;
}

} // namespace

ChartLegend::ChartLegend(QChart* chart) : m_chart(chart)
{
    QLegend* const legend = chart->legend();
    legend->detachFromChart();
    legend->setAlignment(Qt::AlignLeft);
    legend->setFont(chartFont(12));
    legend->setMarkerShape(QLegend::MarkerShapeFromSeries);
    legend->layout()->setContentsMargins(0, 0, 0, 0);
    legend->setPen(Qt::NoPen);
    legend->setZValue(60);
}

QSizeF ChartLegend::extraRoom(std::span<const Caption::Key> keys, LegendPlace place, QSizeF panel)
{
    if (place == LegendPlace::None || place == LegendPlace::Inside)
        return {0, 0};
    const KeySizes sizes(keys);
    QSizeF room = roomForLegend(place, panel);
    room.rheight() *= place == LegendPlace::Below ? 100 : 1;
    const QSizeF needed = sizes.inColumns(keys.size(), sizes.rowsFor(keys.size(), place, room)) / 0.45 + QSizeF(1, 1);
    return place == LegendPlace::Below ? QSizeF(0, std::max(0.0, needed.height() - panel.height()))
                                       : QSizeF(std::max(0.0, needed.width() - panel.width()), 0);
}

void ChartLegend::show(std::span<const Caption::Key> keys, LegendPlace place, const Theme& theme)
{
    const QSizeF room = roomForLegend(place, m_chart->size());
    std::vector<Caption::Key> listed(keys.begin(), place == LegendPlace::None ? keys.begin() : keys.end());
    KeySizes sizes(listed);
    for (double& width : sizes.widths)
        width = std::min(width, room.width());
    const auto sizeOf = [&](std::size_t count) { return sizes.inColumns(count, sizes.rowsFor(count, place, room)); };
    std::size_t count = listed.size();
    while (count > 1 && sizeOf(count).width() > room.width())
        sizes.widths[--count - 1] = std::min(120.0, room.width());
    m_unlisted = count < listed.size() ? listed.size() - count + 1 : 0;
    listed.resize(count);
    m_place = place;
    m_size = sizeOf(count);
    // Qt starts a new column where one more entry would not fit.
    m_size.rheight() += sizes.height / 3;

    for (QAbstractSeries* const key : std::exchange(m_keys, {})) {
        m_chart->removeSeries(key);
        delete key;
    }
    for (const Caption::Key& key : listed) {
        const bool isCount = m_unlisted > 0 && &key == &listed.back();
        QXYSeries* const series = seriesForKey(isCount ? Caption::Key() : key, theme);
        if (isCount)
            series->setPen(Qt::NoPen);
        series->setName(isCount ? QObject::tr("and %1 more").arg(m_unlisted) : asChartText(key.label));
        m_chart->addSeries(m_keys.emplace_back(series));
    }
    QColor ground = theme.card;
    ground.setAlpha(200);
    m_chart->legend()->setBrush(ground);
    m_chart->legend()->setBackgroundVisible(place == LegendPlace::Inside && count > 0);
    m_chart->legend()->setLabelColor(theme.text);
    m_chart->setMargins({4, 4, 10 + (place == LegendPlace::Right ? qCeil(m_size.width()) : 0),
                         4 + (place == LegendPlace::Below ? qCeil(m_size.height()) : 0)});
}

void ChartLegend::followPlot(const Plot& plot)
{
    const QSizeF whole = m_chart->size();
    const QRectF area = m_chart->plotArea().adjusted(2, 2, -2, -2);
    QRectF box({}, m_size);
    if (m_place == LegendPlace::Below)
        box.moveBottomLeft({(whole.width() - m_size.width()) / 2, whole.height() - 2});
    else
        box.moveTopRight({whole.width(), std::min(area.top(), whole.height() - m_size.height())});
    if (m_place == LegendPlace::Inside) {
        const QSizeF part(m_size.width() / area.width(), m_size.height() / area.height());
        const auto covered = [&](QPointF corner) {
            const QPointF start(corner.x() * (1 - part.width()), corner.y() * (1 - part.height()));
            return plot.strokesIn({start.x(), start.x() + part.width()}, {start.y(), start.y() + part.height()});
        };
        const QPointF corner =
            std::ranges::min({QPointF(1, 0), QPointF(1, 1), QPointF(0, 0), QPointF(0, 1)}, {}, covered);
        box.moveTopLeft(area.topLeft() + QPointF(corner.x() * (area.width() - box.width()),
                                                 corner.y() * (area.height() - box.height())));
        m_coversData = covered(corner) > 0;
    }
    m_chart->legend()->setGeometry(box);
    m_chart->legend()->layout()->invalidate();
    m_chart->legend()->layout()->activate();
}

} // namespace stepwatch::ui
