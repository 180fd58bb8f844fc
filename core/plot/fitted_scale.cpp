#include "stepwatch/plot/fitted_scale.h"

namespace stepwatch {
namespace {

using Stroke = Trace::Stroke;

std::span<const Stroke> strokesInView(const Plot& plot, const PlottedCurve& curve)
{
    const std::vector<Stroke>& strokes = curve.trace.strokes;
    // When zoomed in between two points, there are only those two strokes to fit.
    if (strokes.size() <= 3)
        return strokes;
    const auto isInView = [&](const Stroke& stroke) { return stroke.x >= -1e-6 && stroke.x <= plot.columns + 1e-6; };
    const auto first = std::ranges::find_if(strokes, isInView);
    return {first, std::find_if(strokes.rbegin(), std::make_reverse_iterator(first), isInView).base()};
}

/// The 5th percentile of `values`, in the given order.
template <typename Order>
double trimmedExtreme(std::vector<double> values, Order order)
{
    const auto place = values.begin() + std::ssize(values) / 20;
    std::ranges::nth_element(values, place, order);
    return *place;
}

/// The highest value of the strokes; minus infinity if there are none.
double peakOf(std::span<const Stroke> strokes)
{
    return strokes.empty() ? -infinity : std::ranges::max(strokes, {}, &Stroke::high).high;
}

Interval wholeRange(const Plot& plot)
{
    Interval range{infinity, -infinity};
    for (const PlottedCurve& curve : plot.curves) {
        for (const Stroke& stroke : strokesInView(plot, curve))
            range = {std::min({range.low, stroke.low, stroke.line}), std::max({range.high, stroke.high, stroke.line})};
    }
    return range;
}

/// Narrows `whole` to what lies near the bulk of the values.
Interval withoutOutliers(const Plot& plot, Interval whole, bool logarithmic)
{
    std::vector<double> lows;
    std::vector<double> highs;
    for (const PlottedCurve& curve : plot.curves) {
        std::ranges::transform(strokesInView(plot, curve), std::back_inserter(lows), &Stroke::low);
        std::ranges::transform(strokesInView(plot, curve), std::back_inserter(highs), &Stroke::high);
    }
    const Interval bulk{trimmedExtreme(std::move(lows), std::less()), trimmedExtreme(std::move(highs), std::greater())};
    const Interval fences = Scale(bulk, logarithmic).between(-0.3, 1.3);
    return {std::max(whole.low, fences.low), std::min(whole.high, fences.high)};
}

/// How high the curves reach without their spikes, ignoring curves that have diverged far above their start.
double topOfBody(const Plot& plot)
{
    double healthy = -infinity;
    double runaway = -infinity;
    double runawayStart = 0;
    double beforeRunningAway = -infinity;
    for (const PlottedCurve& curve : plot.curves) {
        const std::span<const Stroke> strokes = strokesInView(plot, curve);
        if (curve.isStudied)
            healthy = std::max(healthy, peakOf(strokes));
        if (strokes.empty() || curve.abandoned)
            continue;
        // Always include the first stroke: a loss falls so fast at first that its start would look like a spike.
        const double top =
            std::max(strokes.front().high, trimmedExtreme(transformed(strokes, &Stroke::high), std::greater()));
        if (curve.firstValue > 0 && top > 3 * curve.firstValue) {
            runaway = std::max(runaway, top);
            runawayStart = std::max(runawayStart, curve.firstValue);
            if (strokes.front().high <= 3 * curve.firstValue)
                beforeRunningAway = std::max(beforeRunningAway, strokes.front().high);
        } else {
            healthy = std::max(healthy, top);
        }
    }
    if (runawayStart == 0)
        return healthy;
    if (healthy > -infinity)
        return std::max(healthy, beforeRunningAway);
    // With no healthy curve to flatten, cut only a blow-up so large that it would hide its own beginning.
    return runaway > 1e4 * runawayStart ? 5 * runawayStart : runaway;
}

/// The highest peak that is not above `limit`. It keeps the noise of a healthy curve from being cut.
double highestPeakUpTo(const Plot& plot, double limit)
{
    double highest = -infinity;
    for (const PlottedCurve& curve : plot.curves) {
        const double peak = peakOf(strokesInView(plot, curve));
        highest = peak <= limit ? std::max(highest, peak) : highest;
    }
    return highest;
}

} // namespace

void fitScale(Plot& plot, const ScaleFit& fit, bool showsSpikes)
{
    Interval range = wholeRange(plot);
    if (fit.ignoresOutliers && range.low < range.high)
        range = withoutOutliers(plot, range, fit.logarithmic);
    if (fit.shouldFall && !fit.logarithmic && !fit.typed.high) {
        const double body = topOfBody(plot) - range.low;
        plot.hasSpikes = body >= 0 && range.high - range.low > 2 * std::max(body, 0.05 * std::abs(range.low));
        if (plot.hasSpikes && !showsSpikes)
            range.high = std::max(range.low + 1.15 * body, highestPeakUpTo(plot, range.low + 1.5 * body));
    }
    for (const ReferenceLine& line : plot.references) {
        if (!line.isUpright && (line.value > 0 || !fit.logarithmic))
            range = {std::min(range.low, line.value), std::max(range.high, line.value)};
    }
    for (const double value : std::span(fit.included).first(fit.logarithmic ? 0 : fit.included.size()))
        range = {std::min(range.low, value), std::max(range.high, value)};
    range = fit.typed.appliedTo(Scale(range, fit.logarithmic).range());
    plot.y = {fit.typed.appliedTo(Scale(range, fit.logarithmic).between(-0.05, 1.05 + fit.headroom)), fit.logarithmic};
}

std::vector<OffScaleMark> offScaleMarksOf(const Plot& plot, double pixelRatio)
{
    std::vector<OffScaleMark> marks;
    for (const bool above : {true, false}) {
        const auto isBeyond = [above](double value, double limit) { return above ? value > limit : value < limit; };
        const double edge = above ? plot.y.range().high : plot.y.range().low;
        for (const PlottedCurve& curve : plot.curves) {
            double lastOff = -infinity;
            bool wasOff = false;
            for (const Stroke& stroke : curve.trace.strokes) {
                const double extreme = above ? stroke.high : stroke.low;
                const bool isOff = isBeyond(extreme, edge) && stroke.x >= 0 && stroke.x <= plot.columns;
                if (isOff && !wasOff && stroke.x - lastOff >= 12 * pixelRatio)
                    marks.push_back({stroke.x, above, curve.colour, curve.isSummary ? notANumber : extreme});
                else if (isOff && isBeyond(extreme, marks.back().extreme))
                    marks.back().extreme = extreme;
                lastOff = isOff ? stroke.x : lastOff;
                wasOff = isOff;
            }
        }
    }
    return marks;
}

} // namespace stepwatch
