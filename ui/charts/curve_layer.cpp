#include "ui/charts/curve_layer.h"

#include "ui/charts/curve_paths.h"
#include "ui/charts/histogram_layer.h"
#include "ui/charts/map_layer.h"
#include "ui/charts/span_canvas.h"

#include <QPainter>

namespace stepwatch::ui {
namespace {

using Stroke = Trace::Stroke;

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

void paintDenseBand(SpanCanvas& canvas, const Trace& trace, const CurveStyle& style)
{
    const double share = style.bandShare;
    const double reach = (share < 0.5 ? 1 : style.width) / 2;
    SpanCanvas::Spans band = canvas.emptySpans();
    forEachColumn(trace.strokes, canvas.columns(), [&](int column, const Stroke& stroke, const Stroke& previous) {
        band.include(column, std::min(stroke.high, previous.low) - reach, std::max(stroke.low, previous.high) + reach);
    });
    canvas.fill(band, style.colour, static_cast<int>(style.opacity * share));
}

void paintDenseLine(SpanCanvas& canvas, const Trace& trace, const CurveStyle& style)
{
    const bool smoothed = style.hasLine;
    const double reach = style.width / 2;
    SpanCanvas::Spans line = canvas.emptySpans();
    SpanCanvas::Spans steep = canvas.emptySpans();
    forEachColumn(trace.strokes, canvas.columns(), [&](int column, const Stroke& stroke, const Stroke& previous) {
        if (!stroke.spike && !(smoothed && style.inks(column)))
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

void paintGround(QPainter& painter, const Plot& plot, const Theme& theme, double pixelRatio)
{
    const int hairline = static_cast<int>(pixelRatio);
    for (const Tick& tick : plot.xTicks)
        painter.fillRect(static_cast<int>(tick.share * plot.columns), 0, hairline, plot.rows, theme.grid);
    for (const Tick& tick : plot.yTicks)
        painter.fillRect(0, static_cast<int>((1 - tick.share) * plot.rows), plot.columns, hairline, theme.grid);
}

} // namespace

void paintCurveLayer(QImage& image, const PlottedChart& chart, std::span<const CurveStyle> styles, const Theme* ground,
                     double pixelRatio)
{
    const Plot& plot = chart.plot;
    const QSize size((plot.columns + SpanCanvas::lanes - 1) / SpanCanvas::lanes * SpanCanvas::lanes, plot.rows);
    const QImage::Format format = ground != nullptr ? QImage::Format_RGB32 : QImage::Format_ARGB32_Premultiplied;
    if (image.size() != size || image.format() != format)
        image = QImage(size, format);
    if (image.isNull())
        throw std::bad_alloc();
    const QColor blank = ground != nullptr ? ground->card : QColor(Qt::transparent);
    if (plot.map)
        paintMapCells(image, plot.columns, *plot.map, blank);
    else
        image.fill(blank);
    SpanCanvas canvas(image);
    QPainter painter(&image);
    if (ground != nullptr && !plot.map)
        paintGround(painter, plot, *ground, pixelRatio);
    if (plot.histograms)
        paintDensity(painter, plot);
    painter.setRenderHint(QPainter::Antialiasing);
    // All bands first, so that none veils another run's line.
    for (std::size_t i = 0; i < styles.size(); ++i) {
        if (plot.curves[i].trace.dense)
            paintDenseBand(canvas, plot.curves[i].trace, styles[i]);
    }
    for (const bool inFront : {false, true}) {
        for (std::size_t i = 0; i < styles.size(); ++i) {
            const PlottedCurve& curve = plot.curves[i];
            if (styles[i].isInFront != inFront)
                continue;
            if (curve.trace.dense)
                paintDenseLine(canvas, curve.trace, styles[i]);
            else
                paintSparse(painter, plot, curve.trace, styles[i], ground == nullptr && suitsQtSeries(plot, curve));
        }
    }
    paintMarks(painter, plot, chart.content.marks, pixelRatio);
}

void drawCurveLayer(QPainter& painter, const QImage& layer, const Plot& plot, const QRectF& area)
{
    // In the screen's own pixels Qt copies the image. In logical ones it would scale it, by a factor of one.
    const double ratio = painter.device()->devicePixelRatio();
    const QTransform logical = painter.worldTransform();
    painter.scale(1 / ratio, 1 / ratio);
    painter.drawImage(QRect((area.topLeft() * ratio).toPoint(), (area.size() * ratio).toSize()), layer,
                      QRect(0, 0, plot.columns, plot.rows));
    painter.setWorldTransform(logical);
}

} // namespace stepwatch::ui
