#include "ui/charts/sketch_chart.h"

#include "ui/charts/chart_axes.h"
#include "ui/charts/shape_painter.h"
#include "ui/common/controls.h"
#include "ui/common/fonts.h"
#include "ui/common/text.h"

#include <QAreaSeries>
#include <QCategoryAxis>
#include <QGraphicsLayout>
#include <QLegendMarker>
#include <QLineSeries>
#include <QScatterSeries>
#include <QToolTip>

namespace stepwatch::ui {

namespace {

/// For shapes that were made for an area of 1 by 1.
QPointF pointOnAxes(const Vertex& vertex)
{
    return {vertex.x, 1 - vertex.y};
}

template <typename Iterator>
QLineSeries* seriesThrough(Iterator from, Iterator to, QObject* parent)
{
    auto* const series = new QLineSeries(parent);
    std::for_each(from, to, [&](const Vertex& vertex) { series->append(pointOnAxes(vertex)); });
    return series;
}

} // namespace

SketchChart::SketchChart(const Sketch& sketch, QSizeF size, int fontPixels, const Theme& theme)
{
    resize(size);
    styleChart(this, sketch.isEmpty() ? "" : sketch.title, sketch.isEmpty() ? sketch.title : sketch.remarks, theme);
    setTitleFont(chartFont(fontPixels + 1, true));
    setMargins({2, 4, 10, 2});
    legend()->hide();
    if (sketch.isEmpty())
        return;
    const std::vector<Shape> shapes = shapesOf(sketch, {1, 1});
    for (const Shape& shape : shapes) {
        const std::vector<Vertex>& vertices = shape.vertices;
        if (shape.kind == Shape::Kind::Area) {
            // Qt wants an outline as two lines that run the same way.
            const auto turn = vertices.begin() + std::ssize(vertices) / 2;
            auto* const area = new QAreaSeries(seriesThrough(vertices.begin(), turn, this),
                                               seriesThrough(vertices.rbegin(), std::reverse_iterator(turn), this));
            addSeries(area);
            area->setBrush(colourOf(shape.ink, theme));
            area->setPen(penOf(shape, theme));
        } else if (shape.kind == Shape::Kind::Line) {
            QLineSeries* const series = seriesThrough(vertices.begin(), vertices.end(), this);
            series->setPen(penOf(shape, theme));
            series->setName(asChartText(shape.tooltip));
            addSeries(series);
        }
    }
    addDots(shapes, theme);
    addLegend(size, fontPixels, theme);
    for (const auto& [side, wanted] : {std::pair(Qt::AlignBottom, &sketch.x), {Qt::AlignLeft, &sketch.y}}) {
        QCategoryAxis* const axis = addTickedAxis(this, side, chartFont(fontPixels));
        setTicks(axis, wanted->ticks);
        styleAxis(axis, wanted->title, theme);
    }
    layout()->activate();
}

/// Of the lines that have a label, if there is room.
void SketchChart::addLegend(QSizeF size, int fontPixels, const Theme& theme)
{
    int count = 0;
    for (QLegendMarker* const marker : legend()->markers()) {
        marker->setVisible(!marker->label().isEmpty());
        count += marker->label().isEmpty() ? 0 : 1;
    }
    legend()->setAlignment(Qt::AlignRight);
    legend()->setFont(chartFont(fontPixels));
    legend()->setLabelColor(theme.text);
    legend()->setMarkerShape(QLegend::MarkerShapeFromSeries);
    legend()->setVisible(count > 0 && size.width() >= 500 && count * 2.2 * fontPixels < size.height() - 60);
}

void SketchChart::addDots(std::span<const Shape> shapes, const Theme& theme)
{
    std::map<std::optional<Colour>, std::vector<const Shape*>> byColour;
    for (const Shape& shape : shapes) {
        if (shape.kind == Shape::Kind::Dots)
            byColour[shape.ink.colour].push_back(&shape);
    }
    for (const auto& [colour, dots] : byColour) {
        QList<QPointF> points;
        std::vector<Sketch::Dot> names;
        for (const Shape* const dot : dots) {
            points << pointOnAxes(dot->vertices.front());
            names.push_back({.place = {}, .runId = std::string(dot->owner), .words = dot->tooltip});
        }
        const Shape& first = *dots.front();
        auto* const series = new QScatterSeries;
        series->setMarkerSize(first.width);
        series->setColor(colourOf(first.ink, theme));
        series->setPen(first.hasRim ? QPen(theme.card, 1) : QPen(Qt::NoPen));
        series->replace(points);
        addSeries(series);
        connect(series, &QScatterSeries::hovered, this, [this, points, names](QPointF point, bool isOver) {
            const Sketch::Dot dot = isOver && points.contains(point) ? names[points.indexOf(point)] : Sketch::Dot();
            emit dotPointedAt(dot.runId, dot.words);
        });
    }
}

SketchView::SketchView(const QString& name, ViewState& view) : m_view(view)
{
    named(this, name)->setRenderHint(QPainter::Antialiasing);
    setMinimumSize(160, 90);
}

void SketchView::setSketch(const Sketch& sketch)
{
    if (std::exchange(m_sketch, sketch) != sketch || m_theme != &Theme::current())
        redraw();
}

void SketchView::resizeEvent(QResizeEvent* event)
{
    QChartView::resizeEvent(event);
    m_redraw.request();
}

void SketchView::redraw()
{
    m_theme = &Theme::current();
    auto* const chart = new SketchChart(m_sketch, size(), 11, *m_theme);
    connect(chart, &SketchChart::dotPointedAt, this, [this](const std::string& runId, const std::string& words) {
        m_view.emphasise(runId);
        QToolTip::showText(QCursor::pos(), plainToolTip(toQt(words)));
    });
    replaceChart(this, chart);
}

void replaceChart(QChartView* view, QChart* chart)
{
    const std::unique_ptr<QChart> old(view->chart());
    view->setChart(chart);
}

} // namespace stepwatch::ui
