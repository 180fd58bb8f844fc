#include "ui/charts/curve_paths.h"

#include "ui/charts/histogram_layer.h"
#include "ui/charts/map_layer.h"

#include <QPainter>

namespace stepwatch::ui {
namespace {

void paintTriangle(QPainter& painter, QPointF tip, double height, const QColor& colour)
{
    painter.setPen(Qt::NoPen);
    painter.setBrush(colour);
    painter.drawPolygon(QPolygonF{tip, tip + QPointF(-0.7 * height, height), tip + QPointF(0.7 * height, height)});
}

void paintPennant(QPainter& painter, double x, double pixelRatio, const QColor& colour)
{
    painter.setPen(Qt::NoPen);
    painter.setBrush(colour);
    painter.drawPolygon(QPolygonF{{x, 0}, {x + 10 * pixelRatio, 5 * pixelRatio}, {x, 10 * pixelRatio}});
}

void paintBandAsPath(QPainter& painter, const Plot& plot, const Trace& trace, const CurveStyle& style)
{
    const QColor shade = style.shade(style.bandShare);
    painter.setPen(QPen(shade, style.hasLine ? 1 : style.width, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
    painter.setBrush(shade);
    for (const Strokes strokes : stretchesOf(trace)) {
        QPolygonF lower = pointsOf(strokes, &Trace::Stroke::low, plot.columns);
        std::reverse(lower.begin(), lower.end());
        painter.drawPolygon(pointsOf(strokes, &Trace::Stroke::high, plot.columns) + lower);
    }
}

void paintLineAsPath(QPainter& painter, const Plot& plot, const Trace& trace, const CurveStyle& style)
{
    for (const Strokes strokes : stretchesOf(trace)) {
        painter.setPen(style.pen());
        if (style.hasLine)
            painter.drawPolyline(pointsOf(strokes, &Trace::Stroke::line, plot.columns));
        painter.setPen(QPen(style.shade(), style.width, Qt::SolidLine, Qt::RoundCap));
        for (const Trace::Stroke& stroke : strokes) {
            if (stroke.spike || strokes.size() == 1)
                painter.drawLine(
                    QLineF(stroke.x, std::min(stroke.high, stroke.line), stroke.x, std::max(stroke.low, stroke.line)));
        }
    }
}

} // namespace

void paintSparse(QPainter& painter, const Plot& plot, const Trace& trace, const CurveStyle& style, bool onlySpikes)
{
    using Stroke = Trace::Stroke;
    const std::vector<Stroke>& strokes = trace.strokes;
    const SparseLook look = SparseLook::of(trace, style.pixelRatio);
    const auto segment = [&](const Stroke& from, const Stroke& to, double Stroke::*row) {
        return QLineF(pointTowards(from, to, row, plot.columns), pointTowards(to, from, row, plot.columns));
    };
    QList<QLineF> line;
    QList<QLineF> raw;
    QList<QLineF> spikes;
    QList<QPointF> dots;
    for (std::size_t i = 0; i < strokes.size(); ++i) {
        const Stroke& stroke = strokes[i];
        if (stroke.joined && style.dashes == 0)
            line << segment(strokes[i - 1], stroke, &Stroke::line);
        if (stroke.joined && look.isOffPoints)
            (stroke.spike || strokes[i - 1].spike ? spikes : raw) << segment(strokes[i - 1], stroke, &Stroke::high);
        const bool alone = !stroke.joined && (i + 1 == strokes.size() || !strokes[i + 1].joined);
        if ((look.hasRoomForDots || alone) && std::abs(stroke.x) < 2 * plot.columns)
            dots << QPointF(stroke.x, stroke.high);
    }
    if (!onlySpikes) {
        painter.setPen(QPen(style.shade(0.3), 1));
        painter.drawLines(raw);
        painter.setPen(QPen(style.shade(), style.width));
        painter.drawLines(line);
        // Single segments are faster, but would each start the dashes afresh.
        painter.setPen(style.pen());
        for (const Strokes stretch : style.dashes == 0 ? std::vector<Strokes>() : stretchesOf(trace))
            painter.drawPolyline(pointsOf(stretch, &Stroke::line, plot.columns));
        painter.setPen(
            QPen(style.shade(look.dotShare()), look.dotWidth() * style.pixelRatio, Qt::SolidLine, Qt::RoundCap));
        painter.drawPoints(dots);
    }
    painter.setPen(QPen(style.shade(), style.width));
    painter.drawLines(spikes);
}

void paintMarks(QPainter& painter, const Plot& plot, std::span<const ChartMark> marks, double pixelRatio)
{
    const auto resumesInView = std::ranges::count_if(marks, [&](const ChartMark& mark) {
        return mark.kind == ChartMark::Kind::Resume && mark.x >= plot.x.range().low && mark.x <= plot.x.range().high;
    });
    for (const ChartMark& mark : marks) {
        const double x = std::floor(plot.x.shareOf(mark.x) * plot.columns) + pixelRatio / 2;
        if (!(x >= 0 && x <= plot.columns) || mark.kind == ChartMark::Kind::Note)
            continue;
        if (mark.kind == ChartMark::Kind::Incident) {
            painter.setPen(Qt::NoPen);
            painter.setBrush(QColor(mark.colour));
            painter.drawEllipse(QPointF(x, plot.rows - 3 * pixelRatio), 2.5 * pixelRatio, 2.5 * pixelRatio);
            continue;
        }
        // So many lines would be a wall before the curve.
        if (mark.kind == ChartMark::Kind::Resume && resumesInView > 8) {
            painter.fillRect(QRectF(x - pixelRatio / 2, plot.rows - 4 * pixelRatio, pixelRatio, 4 * pixelRatio),
                             QColor(mark.colour));
            continue;
        }
        painter.setPen(
            QPen(QColor(mark.colour), pixelRatio, mark.kind == ChartMark::Kind::Resume ? Qt::DashLine : Qt::DotLine));
        painter.drawLine(QLineF(x, 0, x, plot.rows));
        if (mark.kind == ChartMark::Kind::Policy)
            painter.fillRect(QRectF(x, 0, 8 * pixelRatio, 6 * pixelRatio), QColor(mark.colour));
        else if (mark.kind == ChartMark::Kind::Command)
            paintPennant(painter, x, pixelRatio, QColor(mark.colour));
    }
    for (const OffScaleMark& mark : plot.offScale)
        paintTriangle(painter, {mark.x, mark.above ? 0.0 : plot.rows}, (mark.above ? 6 : -6) * pixelRatio,
                      QColor(mark.colour));
    // Each run's stretches get a strip of their own along the top, so that they cover no curve.
    int strip = 0;
    for (const PlottedCurve& curve : plot.curves) {
        if (curve.abandoned || curve.trace.nonFinite.empty())
            continue;
        for (const auto [from, to] : curve.trace.nonFinite)
            painter.fillRect(
                QRectF(from - pixelRatio, 4 * pixelRatio * strip, to - from + 2 * pixelRatio, 3 * pixelRatio),
                QColor(curve.colour));
        strip = (strip + 1) % 4;
    }
}

void paintLayerAsPaths(QPainter& painter, const Plot& plot, std::span<const ChartMark> marks,
                       std::span<const CurveStyle> styles, double pixelRatio)
{
    if (plot.map) {
        // Large enough that a viewer's smoothing does not blur the cells.
        QImage cells(2 * plot.columns, 2 * plot.rows, QImage::Format_ARGB32_Premultiplied);
        paintMapCells(cells, cells.width(), *plot.map, Qt::transparent);
        painter.drawImage(QRect(0, 0, plot.columns, plot.rows), cells);
    }
    if (plot.histograms)
        paintDensity(painter, plot);
    for (std::size_t i = 0; i < styles.size(); ++i) {
        if (plot.curves[i].trace.dense)
            paintBandAsPath(painter, plot, plot.curves[i].trace, styles[i]);
    }
    for (std::size_t i = 0; i < styles.size(); ++i) {
        const PlottedCurve& curve = plot.curves[i];
        if (curve.trace.dense)
            paintLineAsPath(painter, plot, curve.trace, styles[i]);
        else
            paintSparse(painter, plot, curve.trace, styles[i], suitsQtSeries(plot, curve));
    }
    paintMarks(painter, plot, marks, pixelRatio);
}

} // namespace stepwatch::ui
