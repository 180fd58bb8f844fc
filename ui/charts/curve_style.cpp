#include "ui/charts/curve_style.h"

#include <algorithm>
#include <numeric>

namespace stepwatch::ui {

QPen dashedPen(const QColor& colour, double width, int dashes, double pixelRatio)
{
    QPen pen(colour, width, Qt::SolidLine, dashes == 0 ? Qt::RoundCap : Qt::FlatCap, Qt::RoundJoin);
    QList<double> pattern;
    for (const double length : dashPattern(dashes))
        pattern << length * pixelRatio / width;
    pen.setDashPattern(pattern);
    return pen;
}

bool CurveStyle::inks(int column) const
{
    if (dashes == 0)
        return true;
    const std::vector<double>& pattern = dashPattern(dashes);
    double rest = std::fmod(column / pixelRatio, std::accumulate(pattern.begin(), pattern.end(), 0.0));
    std::size_t part = 0;
    while (part + 1 < pattern.size() && rest >= pattern[part])
        rest -= pattern[part++];
    return part % 2 == 0;
}

std::vector<CurveStyle> stylesOf(const Plot& plot, double pixelRatio, const std::string& emphasisedRun,
                                 const std::string& pointedRun)
{
    const auto isEmphasised = [&](const PlottedCurve& curve) {
        return !curve.runId.empty() && curve.runId == (emphasisedRun.empty() ? pointedRun : emphasisedRun);
    };
    // The pointer crosses curves all the time, so it dims the others only a little.
    const int ofOthers = std::ranges::none_of(plot.curves, isEmphasised) ? 256 : emphasisedRun.empty() ? 150 : 64;
    std::vector<CurveStyle> styles;
    styles.reserve(plot.curves.size());
    for (const PlottedCurve& curve : plot.curves) {
        const bool isInFront = isEmphasised(curve);
        const bool hasLine = plot.hasLines || curve.isSummary;
        styles.push_back({.colour = curve.colour,
                          .opacity = curve.abandoned ? 64
                                     : isInFront     ? 256
                                                     : ofOthers,
                          .width = (isInFront ? 2.2 : 1.5) * pixelRatio,
                          .pixelRatio = pixelRatio,
                          .bandShare = !hasLine                                     ? 0.8
                                       : plot.curves.size() > 4 && !curve.isSummary ? 0.1
                                                                                    : 0.2,
                          .hasLine = hasLine,
                          .isInFront = isInFront,
                          .dashes = curve.dashes});
    }
    return styles;
}

std::vector<Strokes> stretchesOf(const Trace& trace)
{
    std::vector<Strokes> stretches;
    for (Strokes rest(trace.strokes); !rest.empty(); rest = rest.subspan(stretches.back().size()))
        stretches.emplace_back(rest.begin(), std::ranges::find(rest.subspan(1), false, &Trace::Stroke::joined));
    return stretches;
}

SparseLook SparseLook::of(const Trace& trace, double pixelRatio)
{
    const std::vector<Trace::Stroke>& strokes = trace.strokes;
    const auto isMoved = [](const Trace::Stroke& stroke) { return std::abs(stroke.line - stroke.high) > 0.5; };
    const double spacing =
        strokes.size() > 1 ? (strokes.back().x - strokes.front().x) / static_cast<double>(strokes.size() - 1) : 0;
    return {std::ranges::any_of(strokes, isMoved), trace.wantsDots && spacing >= 9 * pixelRatio};
}

bool suitsQtSeries(const Plot& plot, const PlottedCurve& curve)
{
    return !curve.trace.dense && plot.curves.size() <= 48 &&
           std::ranges::count(curve.trace.strokes, false, &Trace::Stroke::joined) <= 4;
}

QPointF pointTowards(const Trace::Stroke& stroke, const Trace::Stroke& neighbour, double Trace::Stroke::*row,
                     int columns)
{
    const double x = std::clamp(stroke.x, -8.0, columns + 8.0);
    if (x == stroke.x || neighbour.x == stroke.x)
        return {stroke.x, stroke.*row};
    const double share = std::min((x - stroke.x) / (neighbour.x - stroke.x), 1.0);
    return share > 0 ? QPointF(std::lerp(stroke.x, neighbour.x, share), std::lerp(stroke.*row, neighbour.*row, share))
                     : QPointF(stroke.x, stroke.*row);
}

QPolygonF pointsOf(Strokes strokes, double Trace::Stroke::*row, int columns)
{
    QPolygonF points;
    for (std::size_t i = 0; i < strokes.size(); ++i)
        points << pointTowards(strokes[i], strokes[i == 0 ? std::min<std::size_t>(1, strokes.size() - 1) : i - 1], row,
                               columns);
    return points;
}

} // namespace stepwatch::ui
