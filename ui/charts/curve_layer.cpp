#include "ui/charts/curve_layer.h"

#include "ui/charts/histogram_layer.h"
#include "ui/charts/map_layer.h"
#include "ui/charts/shape_painter.h"
#include "ui/charts/span_canvas.h"

#include <numeric>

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

void paintDenseBand(SpanCanvas& canvas, const Shape& shape, const Theme& theme)
{
    const double reach = shape.width / 2;
    SpanCanvas::Spans band = canvas.emptySpans();
    forEachColumn(shape.trace->strokes, canvas.columns(),
                  [&](int column, const Stroke& stroke, const Stroke& previous) {
                      band.include(column, std::min(stroke.high, previous.low) - reach,
                                   std::max(stroke.low, previous.high) + reach);
                  });
    canvas.fill(band, colourOf(shape.ink, theme).rgb() & RGB_MASK, static_cast<int>(256 * shape.ink.opacity));
}

/// Whether a column lies in a dash, and not in a gap.
bool isInDash(int column, std::span<const double> dashes)
{
    if (dashes.empty())
        return true;
    double rest = std::fmod(column, std::accumulate(dashes.begin(), dashes.end(), 0.0));
    std::size_t part = 0;
    while (part + 1 < dashes.size() && rest >= dashes[part])
        rest -= dashes[part++];
    return part % 2 == 0;
}

void paintDenseLine(SpanCanvas& canvas, const Shape& shape, const Theme& theme)
{
    const bool smoothed = shape.kind == Shape::Kind::DenseLine;
    const QRgb colour = colourOf(shape.ink, theme).rgb() & RGB_MASK;
    const double opacity = 256 * shape.ink.opacity;
    const double reach = shape.width / 2;
    SpanCanvas::Spans line = canvas.emptySpans();
    SpanCanvas::Spans steep = canvas.emptySpans();
    forEachColumn(shape.trace->strokes, canvas.columns(),
                  [&](int column, const Stroke& stroke, const Stroke& previous) {
                      if (!stroke.spike && !(smoothed && isInDash(column, shape.dashes)))
                          return;
                      const double from = smoothed ? previous.line : stroke.line;
                      const double top = std::min({stroke.line, from, stroke.spike ? stroke.high : from});
                      const double bottom = std::max({stroke.line, from, stroke.spike ? stroke.low : from});
                      line.include(column, top - reach, bottom + reach);
                      if (bottom - top >= 1)
                          steep.include(column, top, bottom);
                  });
    canvas.fill(line, colour, static_cast<int>(opacity));
    // Where the line is steep, its thickness spreads to the columns on both sides.
    for (int side = 1; side < reach + 0.5; ++side) {
        for (const int shift : {-side, side})
            canvas.fill(steep, colour, static_cast<int>(opacity * std::min(1.0, reach + 0.5 - side)), shift);
    }
}

/// For a solid line. On an image, separate segments are much faster than a path with its joins.
void paintAsSegments(QPainter& painter, const Shape& line, const Theme& theme)
{
    const std::vector<Vertex>& vertices = line.vertices;
    QList<QLineF> segments;
    segments.reserve(std::ssize(vertices));
    for (std::size_t i = 1; i < vertices.size(); ++i) {
        if (vertices[i].joined)
            segments.emplace_back(vertices[i - 1].x, vertices[i - 1].y, vertices[i].x, vertices[i].y);
    }
    painter.setPen(QPen(colourOf(line.ink, theme), line.width));
    painter.drawLines(segments);
}

void paintGrid(QPainter& painter, const Plot& plot, const Theme& theme, double pixelRatio)
{
    const int hairline = static_cast<int>(pixelRatio);
    for (const Tick& tick : plot.xTicks)
        painter.fillRect(static_cast<int>(tick.share * plot.columns), 0, hairline, plot.rows, theme.grid);
    for (const Tick& tick : plot.yTicks)
        painter.fillRect(0, static_cast<int>((1 - tick.share) * plot.rows), plot.columns, hairline, theme.grid);
}

} // namespace

void paintCurveLayer(QImage& image, const Plot& plot, const Drawing& drawing, const Theme& theme, bool isOverQtChart)
{
    const QSize size((plot.columns + SpanCanvas::lanes - 1) / SpanCanvas::lanes * SpanCanvas::lanes, plot.rows);
    const QImage::Format format = isOverQtChart ? QImage::Format_ARGB32_Premultiplied : QImage::Format_RGB32;
    if (image.size() != size || image.format() != format)
        image = QImage(size, format);
    if (image.isNull())
        throw std::bad_alloc();
    const QColor blank = isOverQtChart ? QColor(Qt::transparent) : theme.card;
    if (plot.map)
        paintMapCells(image, plot.columns, *plot.map, blank);
    else
        image.fill(blank);
    SpanCanvas canvas(image);
    QPainter painter(&image);
    if (!isOverQtChart && !plot.map)
        paintGrid(painter, plot, theme, drawing.pixelRatio);
    if (plot.histograms)
        paintDensity(painter, plot);
    painter.setRenderHint(QPainter::Antialiasing);
    for (const Shape& shape : drawing.shapes) {
        if (isOverQtChart && suitsQtSeries(plot, shape))
            continue;
        if (shape.kind == Shape::Kind::DenseBand)
            paintDenseBand(canvas, shape, theme);
        else if (shape.kind == Shape::Kind::DenseLine || shape.kind == Shape::Kind::DenseSpikes)
            paintDenseLine(canvas, shape, theme);
        else if (shape.kind == Shape::Kind::Line && shape.dashes.empty())
            paintAsSegments(painter, shape, theme);
        else
            paintShape(painter, shape, theme);
    }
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
