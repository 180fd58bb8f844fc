#include "ui/charts/line_chart.h"

#include "ui/charts/chart_axes.h"
#include "ui/charts/curve_layer.h"
#include "ui/charts/histogram_layer.h"
#include "ui/charts/map_layer.h"
#include "ui/charts/shape_painter.h"
#include "ui/common/fonts.h"

#include <QCategoryAxis>
#include <QGraphicsLayout>
#include <QLegendMarker>
#include <QLineSeries>
#include <QPainter>

namespace stepwatch::ui {
class LineChart::DenseItem : public QGraphicsItem {
public:
    explicit DenseItem(QChart* parent) : QGraphicsItem(parent)
    {
        // Above the series.
        setZValue(50);
    }

    std::shared_ptr<const PlottedChart> chart;
    double pixelRatio = 1;
    QImage layer;
    const Theme* theme = nullptr;
    int roomBeside = 0; ///< For the bars of histograms, or the colour bar of a map.

    void setArea(const QRectF& area)
    {
        prepareGeometryChange();
        m_area = area.toRect();
    }

    QRectF boundingRect() const override
    {
        return m_area.adjusted(-bandKeyRoom, 0, roomBeside + 7, roomBeside > 0 ? 24 : 0);
    }

    void paint(QPainter* painter, const QStyleOptionGraphicsItem* /*option*/, QWidget* /*widget*/) override
    {
        if (!chart)
            return;
        if (layer.isNull())
            paintAsPaths(painter);
        else
            drawCurveLayer(*painter, layer, chart->plot, m_area);
        // On screen they follow the crosshair, and are the card's to paint.
        if (chart->plot.histograms && layer.isNull())
            paintBars(*painter, m_area, roomBeside, chart->plot.histograms->barsAt(chart->mediaPosition, chart->plot.y),
                      chartFont(12), *theme);
        paintAnnotations(*painter, m_area, chart->plot, chart->content.marks, chartFont(12), *theme);
    }

private:
    void paintAsPaths(QPainter* painter) const
    {
        const QSize size = (m_area.size() * pixelRatio).toSize();
        const Plot plot = stretched(chart->plot, size.width(), size.height());
        painter->save();
        painter->setClipRect(m_area, Qt::IntersectClip);
        painter->translate(m_area.topLeft());
        painter->scale(1 / pixelRatio, 1 / pixelRatio);
        if (plot.map) {
            // Large enough that a viewer's smoothing does not blur the cells.
            QImage cells(2 * size, QImage::Format_ARGB32_Premultiplied);
            paintMapCells(cells, cells.width(), *plot.map, Qt::transparent);
            painter->drawImage(QRect({0, 0}, size), cells);
        }
        if (plot.histograms)
            paintDensity(*painter, plot);
        for (const Shape& shape : drawingOf(plot, chart->content.marks, {.pixelRatio = pixelRatio}).shapes) {
            if (!suitsQtSeries(plot, shape))
                paintShape(*painter, shape, *theme);
        }
        painter->restore();
    }

    QRectF m_area;
};

LineChart::LineChart(FigureStyle style)
    : m_x(addTickedAxis(this, Qt::AlignBottom, chartFont(13))), m_y(addTickedAxis(this, Qt::AlignLeft, chartFont(13))),
      m_item(new DenseItem(this)), m_style(std::move(style))
{
    // An axis has no ticks until some series is attached to it.
    addLine();
    connect(this, &QChart::plotAreaChanged, this, [this](const QRectF& area) {
        m_item->setArea(area);
        if (m_item->chart)
            m_legend.followPlot(m_item->chart->plot);
    });
}

QLineSeries* LineChart::addLine()
{
    QLineSeries* const line = m_lines.emplace_back(new QLineSeries);
    addSeries(line);
    line->attachAxis(m_x);
    line->attachAxis(m_y);
    legend()->markers(line).first()->setVisible(false);
    return line;
}

void LineChart::setPlotted(std::shared_ptr<const PlottedChart> chart, const Drawing& drawing, const Theme& theme,
                           QImage layer)
{
    const Plot& plot = chart->plot;
    const Caption caption = Caption::of(*chart, m_style.legendTexts);
    // A map's scale depends on its width and the other way round, so its room never shrinks, or they could oscillate.
    const int roomBeside = plot.histograms ? roomForBars(size().width())
                           : plot.map      ? std::max(m_item->roomBeside, scaleRoomOf(plot, chartFont(12)))
                                           : 0;
    const bool isNew =
        m_caption != caption || m_theme != &theme || m_captionedSize != size() || m_item->roomBeside != roomBeside;
    m_item->roomBeside = roomBeside;
    if (isNew)
        showCaption(caption, theme);
    m_x->setGridLineVisible(!plot.map);
    m_y->setGridLineVisible(!plot.map);
    m_item->theme = &theme;
    setTicks(m_x, plot.xTicks);
    setTicks(m_y, plot.yTicks);
    showSparseCurves(plot, drawing, theme);
    m_item->chart = std::move(chart);
    m_item->pixelRatio = drawing.pixelRatio;
    m_item->layer = std::move(layer);
    m_item->update();
    layout()->activate();
    if (isNew)
        m_legend.followPlot(plot);
}

void LineChart::showCaption(const Caption& caption, const Theme& theme)
{
    m_caption = caption;
    m_theme = &theme;
    m_captionedSize = size();
    m_legend.show(caption.legend, m_style.legend, theme);
    setMargins(margins() + QMargins(0, 0, m_item->roomBeside, 0));
    // A paper's own caption says what the remarks would.
    const bool isBare = m_style.title && m_style.title->empty();
    styleChart(this, m_style.title.value_or(caption.title), isBare ? "" : caption.remarks, theme);
    styleAxis(m_x, m_style.xLabel.value_or(caption.xTitle), theme);
    styleAxis(m_y, m_style.yLabel.value_or(caption.yTitle), theme);
}

void LineChart::showSparseCurves(const Plot& plot, const Drawing& drawing, const Theme& theme)
{
    std::size_t used = 0;
    for (const Shape& shape : drawing.shapes) {
        if (!suitsQtSeries(plot, shape))
            continue;
        for (const std::span<const Vertex> path : shape.paths()) {
            QList<QPointF> points;
            for (const Vertex& vertex : path)
                points.emplace_back(vertex.x / plot.columns, 1 - vertex.y / plot.rows);
            QLineSeries* const line = used < m_lines.size() ? m_lines[used] : addLine();
            ++used;
            line->setPen(penOf(shape, theme, drawing.pixelRatio));
            line->replace(points);
        }
    }
    for (QLineSeries* const line : std::span(m_lines).subspan(used)) {
        if (line->count() > 0)
            line->clear();
    }
}

} // namespace stepwatch::ui
