#include "ui/charts/sketch_chart.h"

#include "ui/charts/chart_axes.h"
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

QLineSeries* seriesThrough(std::span<const Sketch::Place> places, QObject* parent)
{
    auto* const series = new QLineSeries(parent);
    for (const auto [x, y] : places)
        series->append(x, y);
    return series;
}

QColor colourOrText(const std::optional<Colour>& colour, const Theme& theme)
{
    return colour ? QColor(*colour) : theme.text;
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
    for (const Sketch::Band& band : sketch.bands) {
        auto* const area = new QAreaSeries(seriesThrough(band.upper, this), seriesThrough(band.lower, this));
        QColor shade = colourOrText(band.colour, theme);
        shade.setAlpha(36);
        addSeries(area);
        area->setBrush(shade);
        area->setPen(Qt::NoPen);
    }
    for (const Sketch::Line& line : sketch.lines) {
        QLineSeries* const series = seriesThrough(line.places, this);
        series->setPen(QPen(colourOrText(line.colour, theme), 1.4, line.isDashed ? Qt::DashLine : Qt::SolidLine));
        series->setName(asChartText(line.label));
        addSeries(series);
    }
    addDots(sketch, theme);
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

void SketchChart::addDots(const Sketch& sketch, const Theme& theme)
{
    std::map<std::optional<Colour>, std::vector<Sketch::Dot>> byColour;
    for (const Sketch::Dot& dot : sketch.dots)
        byColour[dot.colour].push_back(dot);
    for (const auto& [colour, dots] : byColour) {
        QList<QPointF> points;
        for (const Sketch::Dot& dot : dots)
            points.emplace_back(dot.place.x, dot.place.y);
        auto* const series = new QScatterSeries;
        series->setMarkerSize(sketch.dots.size() > 100 ? 6 : 10);
        series->setColor(colourOrText(colour, theme));
        series->setBorderColor(theme.card);
        series->replace(points);
        addSeries(series);
        connect(series, &QScatterSeries::hovered, this, [this, points, own = dots](QPointF point, bool isOver) {
            const Sketch::Dot dot = isOver && points.contains(point) ? own[points.indexOf(point)] : Sketch::Dot();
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
