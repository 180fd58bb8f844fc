#include "ui/charts/shape_painter.h"

#include "stepwatch/plot/annotations.h"
#include "ui/common/text.h"

namespace stepwatch::ui {
namespace {

QPolygonF polygonOf(std::span<const Vertex> vertices)
{
    QPolygonF points;
    points.reserve(std::ssize(vertices));
    for (const Vertex& vertex : vertices)
        points.emplace_back(vertex.x, vertex.y);
    return points;
}

FontMeasure measureOf(const QFont& font)
{
    const QFontMetricsF metrics(font);
    return {metrics.height(), [metrics](const std::string& text) { return metrics.horizontalAdvance(toQt(text)); }};
}

} // namespace

QColor colourOf(const Ink& ink, const Theme& theme)
{
    QColor colour = ink.isBackground ? theme.card : ink.colour ? QColor(*ink.colour) : theme.text;
    colour.setAlphaF(static_cast<float>(ink.opacity));
    return colour;
}

QPen penOf(const Shape& shape, const Theme& theme, double pixelRatio)
{
    if (shape.width == 0)
        return Qt::NoPen;
    QPen pen(colourOf(shape.ink, theme), shape.width / pixelRatio, Qt::SolidLine,
             shape.dashes.empty() ? Qt::RoundCap : Qt::FlatCap, Qt::RoundJoin);
    QList<double> pattern;
    for (const double length : shape.dashes)
        pattern << length / shape.width;
    pen.setDashPattern(pattern);
    return pen;
}

void paintShape(QPainter& painter, const Shape& shape, const Theme& theme)
{
    if (shape.kind == Shape::Kind::Label) {
        painter.setPen(colourOf(shape.ink, theme));
        return painter.drawText(polygonOf(shape.vertices).boundingRect(), Qt::AlignCenter | Qt::TextSingleLine,
                                toQt(shape.text));
    }
    if (shape.kind != Shape::Kind::Line)
        painter.setBrush(colourOf(shape.ink, theme));
    if (shape.kind == Shape::Kind::Dots) {
        painter.setPen(Qt::NoPen);
        for (const Vertex& vertex : shape.vertices)
            painter.drawEllipse(QPointF(vertex.x, vertex.y), shape.width / 2, shape.width / 2);
        return;
    }
    painter.setPen(penOf(shape, theme));
    for (const std::span<const Vertex> path : shape.paths()) {
        if (shape.kind == Shape::Kind::Area)
            painter.drawPolygon(polygonOf(path));
        else if (path.size() == 2)
            painter.drawLine(QLineF(path[0].x, path[0].y, path[1].x, path[1].y));
        else
            painter.drawPolyline(polygonOf(path));
    }
}

void paintShapes(QPainter& painter, QPointF topLeft, std::span<const Shape> shapes, const Theme& theme)
{
    if (shapes.empty())
        return;
    painter.save();
    painter.translate(topLeft);
    for (const Shape& shape : shapes)
        paintShape(painter, shape, theme);
    painter.restore();
}

void paintAnnotations(QPainter& painter, const QRectF& area, const Plot& plot, std::span<const ChartMark> marks,
                      const QFont& font, const Theme& theme)
{
    const Extent size{area.width(), area.height()};
    const FontMeasure measure = measureOf(font);
    std::vector<Shape> shapes = annotationsOf(plot, marks, size, measure);
    if (plot.map) {
        paintShapes(painter, area.topLeft(), bandKeysOf(*plot.map, size), theme);
        std::ranges::move(scaleOf(*plot.map, size, measure), std::back_inserter(shapes));
    }
    if (shapes.empty())
        return;
    painter.setFont(font);
    paintShapes(painter, area.topLeft(), shapes, theme);
}

int scaleRoomOf(const Plot& plot, const QFont& font)
{
    return plot.map ? static_cast<int>(roomForScale(*plot.map, measureOf(font))) : 0;
}

bool suitsQtSeries(const Plot& plot, const Shape& shape)
{
    return shape.kind == Shape::Kind::Line && shape.trace != nullptr && plot.curves.size() <= 48 &&
           std::ranges::count(shape.vertices, false, &Vertex::joined) <= 4;
}

} // namespace stepwatch::ui
