#include "ui/charts/curve_layer.h"

#include "ui/charts/span_canvas.h"

#include <QPainter>

namespace stepwatch::ui {
namespace {

using Stroke = Trace::Stroke;

struct CurveStyle {
    QRgb colour;
    int opacity; ///< Out of 256.
    double width;
    double pixelRatio;

    QColor shade(double share = 1) const
    {
        QColor result(colour);
        result.setAlpha(std::min(255, static_cast<int>(opacity * share)));
        return result;
    }
};

/// Calls `visit(column, stroke, previous)` for each pixel column, filling in those between joined strokes.
template <typename Visit>
void forEachColumn(const std::vector<Stroke>& strokes, int columns, const Visit& visit)
{
    Stroke previous;
    for (const Stroke& stroke : strokes) {
        if (!stroke.joined)
            previous = stroke;
        const Stroke start = previous;
        const auto column = static_cast<int>(std::clamp(std::floor(stroke.x), -1.0, static_cast<double>(columns)));
        for (int between = static_cast<int>(std::clamp(start.x + 1, 0.0, static_cast<double>(columns)));
             between < column; ++between) {
            const double share = (between + 0.5 - start.x) / (stroke.x - start.x);
            const double raw = std::lerp((start.low + start.high) / 2, (stroke.low + stroke.high) / 2, share);
            const Stroke filled{between + 0.5, raw, raw, std::lerp(start.line, stroke.line, share), true};
            visit(between, filled, std::exchange(previous, filled));
        }
        visit(column, stroke, std::exchange(previous, stroke));
    }
}

void paintDenseBand(SpanCanvas& canvas, const Trace& trace, const CurveStyle& style, double share)
{
    const double reach = (share < 0.5 ? 1 : style.width) / 2;
    SpanCanvas::Spans band = canvas.emptySpans();
    forEachColumn(trace.strokes, canvas.columns(), [&](int column, const Stroke& stroke, const Stroke& previous) {
        band.include(column, std::min(stroke.high, previous.low) - reach, std::max(stroke.low, previous.high) + reach);
    });
    canvas.fill(band, style.colour, static_cast<int>(style.opacity * share));
}

void paintDenseLine(SpanCanvas& canvas, const Trace& trace, const CurveStyle& style, bool smoothed)
{
    const double reach = style.width / 2;
    SpanCanvas::Spans line = canvas.emptySpans();
    SpanCanvas::Spans steep = canvas.emptySpans();
    forEachColumn(trace.strokes, canvas.columns(), [&](int column, const Stroke& stroke, const Stroke& previous) {
        if (!stroke.spike && !smoothed)
            return;
        const double from = smoothed ? previous.line : stroke.line;
        const double top = std::min({stroke.line, from, stroke.spike ? stroke.high : from});
        const double bottom = std::max({stroke.line, from, stroke.spike ? stroke.low : from});
        line.include(column, top - reach, bottom + reach);
        if (bottom - top >= 1)
            steep.include(column, top, bottom);
    });
    canvas.fill(line, style.colour, style.opacity);
    // Where the line is steep, its thickness spreads to the columns on both sides.
    for (int side = 1; side < reach + 0.5; ++side) {
        for (const int shift : {-side, side})
            canvas.fill(steep, style.colour, static_cast<int>(style.opacity * std::min(1.0, reach + 0.5 - side)),
                        shift);
    }
}

void paintSparse(QPainter& painter, const Plot& plot, const Trace& trace, const CurveStyle& style)
{
    const std::vector<Stroke>& strokes = trace.strokes;
    const bool offPoints =
        std::ranges::any_of(strokes, [](const Stroke& stroke) { return std::abs(stroke.line - stroke.high) > 0.5; });
    const bool roomForDots =
        strokes.size() > 1 &&
        (strokes.back().x - strokes.front().x) / static_cast<double>(strokes.size() - 1) >= 9 * style.pixelRatio;
    QList<QLineF> line;
    QList<QLineF> raw;
    QList<QLineF> spikes;
    QList<QPointF> dots;
    // A neighbour far outside the view is brought nearer along its line, since painters lose precision out there.
    const auto segment = [&](const Stroke& from, const Stroke& to, double Stroke::*row) {
        const auto at = [&](double x) {
            return QPointF(x, std::lerp(from.*row, to.*row, to.x > from.x ? (x - from.x) / (to.x - from.x) : 0));
        };
        return to.x > from.x ? QLineF(at(std::max(from.x, -8.0)), at(std::min(to.x, plot.columns + 8.0)))
                             : QLineF(from.x, from.*row, to.x, to.*row);
    };
    for (std::size_t i = 0; i < strokes.size(); ++i) {
        const Stroke& stroke = strokes[i];
        if (stroke.joined)
            line << segment(strokes[i - 1], stroke, &Stroke::line);
        if (stroke.joined && offPoints)
            (stroke.spike || strokes[i - 1].spike ? spikes : raw) << segment(strokes[i - 1], stroke, &Stroke::high);
        const bool alone = !stroke.joined && (i + 1 == strokes.size() || !strokes[i + 1].joined);
        if ((roomForDots || alone) && std::abs(stroke.x) < 2 * plot.columns)
            dots << QPointF(stroke.x, stroke.high);
    }
    painter.setPen(QPen(style.shade(0.3), 1));
    painter.drawLines(raw);
    painter.setPen(QPen(style.shade(), style.width));
    painter.drawLines(spikes + line);
    painter.setPen(
        QPen(style.shade(offPoints ? 0.5 : 1), (offPoints ? 3 : 4.5) * style.pixelRatio, Qt::SolidLine, Qt::RoundCap));
    painter.drawPoints(dots);
}

void paintTriangle(QPainter& painter, QPointF tip, double height, const QColor& colour)
{
    painter.setPen(Qt::NoPen);
    painter.setBrush(colour);
    painter.drawPolygon(QPolygonF{tip, tip + QPointF(-0.7 * height, height), tip + QPointF(0.7 * height, height)});
}

void paintMarks(QPainter& painter, const Plot& plot, std::span<const ChartMark> marks, double pixelRatio)
{
    for (const ChartMark& mark : marks) {
        const double x = std::floor(plot.x.shareOf(mark.x) * plot.columns) + pixelRatio / 2;
        if (!(x >= 0 && x <= plot.columns))
            continue;
        if (mark.kind == ChartMark::Kind::Incident) {
            painter.setPen(Qt::NoPen);
            painter.setBrush(QColor(mark.colour));
            painter.drawEllipse(QPointF(x, plot.rows - 3 * pixelRatio), 2.5 * pixelRatio, 2.5 * pixelRatio);
            continue;
        }
        painter.setPen(
            QPen(QColor(mark.colour), pixelRatio, mark.kind == ChartMark::Kind::Resume ? Qt::DashLine : Qt::DotLine));
        painter.drawLine(QLineF(x, 0, x, plot.rows));
        if (mark.kind == ChartMark::Kind::Policy)
            painter.fillRect(QRectF(x, 0, 8 * pixelRatio, 6 * pixelRatio), QColor(mark.colour));
    }
    for (const OffScaleMark& mark : plot.offScale)
        paintTriangle(painter, {mark.x, mark.above ? 0.0 : plot.rows}, (mark.above ? 6 : -6) * pixelRatio,
                      QColor(mark.colour));
    // Each run's stretches get a strip of their own along the top, so that they cover no curve.
    int strip = 0;
    for (const PlottedCurve& curve : plot.curves) {
        for (const auto [from, to] : curve.abandoned ? std::span<const Interval>() : std::span(curve.trace.nonFinite))
            painter.fillRect(
                QRectF(from - pixelRatio, 4 * pixelRatio * strip, to - from + 2 * pixelRatio, 3 * pixelRatio),
                QColor(curve.colour));
        strip = curve.trace.nonFinite.empty() ? strip : (strip + 1) % 4;
    }
}

} // namespace

void paintCurveLayer(QImage& image, const Plot& plot, std::span<const ChartMark> marks, const Theme& theme,
                     double pixelRatio, const std::string& emphasisedRun)
{
    const QSize size((plot.columns + SpanCanvas::lanes - 1) / SpanCanvas::lanes * SpanCanvas::lanes, plot.rows);
    if (image.size() != size)
        image = QImage(size, QImage::Format_RGB32);
    image.fill(theme.card);
    SpanCanvas canvas(image);
    QPainter painter(&image);
    const int hairline = static_cast<int>(pixelRatio);
    for (const Tick& tick : plot.xTicks)
        painter.fillRect(static_cast<int>(tick.share * plot.columns), 0, hairline, plot.rows, theme.grid);
    for (const Tick& tick : plot.yTicks)
        painter.fillRect(0, static_cast<int>((1 - tick.share) * plot.rows), plot.columns, hairline, theme.grid);
    painter.setRenderHint(QPainter::Antialiasing);

    const auto isEmphasised = [&](const PlottedCurve& curve) {
        return !emphasisedRun.empty() && curve.runId == emphasisedRun;
    };
    const bool dimOthers = std::ranges::any_of(plot.curves, isEmphasised);
    const auto styleOf = [&](const PlottedCurve& curve) {
        const bool dimmed = curve.abandoned || (dimOthers && !isEmphasised(curve));
        return CurveStyle{curve.colour, dimmed ? 64 : 256, (isEmphasised(curve) ? 2.2 : 1.5) * pixelRatio, pixelRatio};
    };
    // All bands first, so that none veils another run's line.
    for (const PlottedCurve& curve : plot.curves) {
        if (curve.trace.dense)
            paintDenseBand(canvas, curve.trace, styleOf(curve),
                           !plot.smoothed && !curve.isGroup ? 0.8
                           : plot.curves.size() > 4         ? 0.1
                                                            : 0.2);
    }
    for (const bool front : {false, true}) {
        for (const PlottedCurve& curve : plot.curves) {
            if (isEmphasised(curve) == front && curve.trace.dense)
                paintDenseLine(canvas, curve.trace, styleOf(curve), plot.smoothed || curve.isGroup);
            else if (isEmphasised(curve) == front)
                paintSparse(painter, plot, curve.trace, styleOf(curve));
        }
    }
    paintMarks(painter, plot, marks, pixelRatio);
    painter.end();
}

} // namespace stepwatch::ui
