#include "stepwatch/model/metric_outline.h"

#include <cmath>

namespace stepwatch {
namespace {

/// Whether the column never decreases, judged by a sample. A small dip between two samples only blurs the axis there.
bool neverFalls(const Series& series, double (Series::*column)(std::size_t) const)
{
    constexpr std::size_t samples = 64;
    const std::size_t last = series.size() - 1;
    double before = (series.*column)(0);
    for (std::size_t i = 1; i <= samples; ++i) {
        const double value = (series.*column)(last * i / samples);
        if (!(value >= before))
            return false;
        before = value;
    }
    return std::isfinite(before - (series.*column)(0));
}

} // namespace

MetricOutline MetricOutline::of(const History& history)
{
    const Series& points = history.points;
    MetricOutline outline{.count = points.size()};
    outline.steps.include(points);
    outline.stepsEver = outline.steps;
    for (const Series& branch : history.abandoned)
        outline.stepsEver.include(branch);
    if (points.empty())
        return outline;
    const Point first = points.front();
    const Point last = points.back();
    outline.first = first.value;
    outline.last = last.value;
    if (const Summary summary = points.summarise(); summary.finite > 0) {
        outline.min = summary.min;
        outline.max = summary.max;
    }
    outline.rises = (points.size() == 1 || last.value > first.value) && neverFalls(points, &Series::value);
    outline.hasTimes = !std::isnan(first.time) && !std::isnan(last.time);
    return outline;
}

bool timesRise(const Series& series)
{
    return neverFalls(series, &Series::time);
}

std::size_t pointsLoggedBy(const Series& series, double time)
{
    std::size_t count = 0;
    for (std::size_t end = series.size(); count < end;) {
        if (const std::size_t middle = count + (end - count) / 2; series.time(middle) <= time)
            count = middle + 1;
        else
            end = middle;
    }
    return count;
}

} // namespace stepwatch
