#include "stepwatch/analysis/sweep/ranking.h"

#include "stepwatch/analysis/statistics.h"
#include "stepwatch/model/metric_names.h"

#include <fmt/format.h>

namespace stepwatch {
namespace {

struct PlacedSeries {
    RunAxis axis;
    Series points;
};

std::optional<PlacedSeries> placedSeries(const Run& run, std::string_view metric, const XAxis& axis)
{
    const MetricPtr found = run.find(metric);
    const auto placed = found ? RunAxis::of(run, axis) : std::nullopt;
    Series points = placed ? placed->clip(found->points) : Series();
    return points.empty() ? std::nullopt : std::optional(PlacedSeries{*placed, std::move(points)});
}

/// The first point in [from, to) of those that the pyramid says hold `wanted`.
std::size_t indexOfExtreme(const Series& points, std::size_t from, std::size_t to, double wanted)
{
    while (to - from > 1) {
        const std::size_t middle = from + (to - from) / 2;
        const Summary left = points.summarise(from, middle);
        (left.min == wanted || left.max == wanted ? to : from) = middle;
    }
    return from;
}

/// `points` are those within the budget.
RankedRun judge(const RunPtr& run, const Series& points, const Ranking& ranking)
{
    const std::size_t count = std::clamp<std::size_t>(ranking.last, 1, points.size());
    const Summary window = points.summarise(points.size() - count, points.size());
    const Summary whole = points.summarise();
    RankedRun ranked{run, window.mean(), points.back().step};
    if (window.finite < count)
        ranked.value = std::isfinite(points.back().value) ? notANumber : points.back().value;
    ranked.diverged =
        hasDiverged(ranking.highestFirst ? "" : ranking.metric, points.front().value, whole.min, ranked.value);
    if (ranking.last == 0 && whole.finite > 0) {
        ranked.value = ranking.highestFirst ? whole.max : whole.min;
        ranked.step = points.step(indexOfExtreme(points, 0, points.size(), ranked.value));
    }
    return ranked;
}

using Entrants = std::vector<std::pair<RunPtr, PlacedSeries>>;

void setCommonBudget(const Entrants& entrants, Ranking& ranking)
{
    std::vector<double> reached;
    for (const auto& [run, placed] : entrants)
        reached.push_back(placed.axis.x(placed.points.back().step));
    const auto least = std::ranges::min_element(reached);
    ranking.at = reached.empty() ? infinity : *least;
    if (ranking.at < medianOf(reached) / 2)
        ranking.shortRun = entrants[static_cast<std::size_t>(least - reached.begin())].first;
}

} // namespace

bool hasDiverged(std::string_view metric, double first, double least, double latest)
{
    return !std::isfinite(latest) ||
           (least > 0 && latest > 10 * least && latest > first && contains(lowerCase(metric), "loss"));
}

bool hasDiverged(const MetricHistory& metric)
{
    const MetricOutline& outline = metric.outline;
    return outline.count > 0 && hasDiverged(metric.name, outline.first, outline.min, outline.last);
}

std::string Ranking::describe() const
{
    const std::string how = last == 0   ? ", the best so far"
                            : last == 1 ? ""
                                        : fmt::format(", the mean of the last {} points", last);
    return fmt::format("{}{} at {} {}", metric, how, axis.title(), positionText(at, axis.unit()));
}

std::string Ranking::budgetWarning() const
{
    return !shortRun ? ""
                     : fmt::format("{} reached only {}, so all are judged there, though most went over twice as far",
                                   shortRun->name, positionText(at, axis.unit()));
}

Ranking rankRuns(std::span<const RunPtr> runs, const RankRule& rule, const XAxis& axis)
{
    Ranking ranking{rule.metric.empty() ? resultMetric(metricNames(runs)) : rule.metric, axis};
    const std::string& metric = ranking.metric;
    ranking.highestFirst = rule.highestFirst.value_or(betterByName(metric) == Better::Higher);
    Entrants entrants;
    for (const RunPtr& run : runs) {
        if (auto placed = placedSeries(*run, metric, axis))
            entrants.emplace_back(run, std::move(*placed));
        else
            ranking.leftOut.emplace_back(run, "it has no " + (run->find(metric) ? "rising " + axis.title() : metric));
    }
    if (rule.at)
        ranking.at = *rule.at;
    else
        setCommonBudget(entrants, ranking);

    std::vector<std::pair<RunPtr, Series>> judged;
    std::size_t fewest = 1000;
    for (const auto& [run, placed] : entrants) {
        // The allowance keeps a run's own last point inside a budget that rounding has touched.
        const std::size_t within =
            run->find(metric)->isOneNumber
                ? 1
                : placed.axis.upperBound(placed.points, ranking.at + std::abs(ranking.at) * 1e-14);
        const double reached = placed.axis.x(run->lastStep.value_or(0));
        if (reached < ranking.at)
            ranking.leftOut.emplace_back(run, "it reached only " + positionText(reached, axis.unit()));
        else if (within == 0)
            ranking.leftOut.emplace_back(run, "it had logged no " + metric + " by then");
        else
            fewest = std::min(fewest, judged.emplace_back(run, placed.points.slice(0, within)).second.size());
    }
    ranking.last = rule.takesBest ? 0 : std::max<std::size_t>(1, rule.last.value_or(fewest / 10));
    for (const auto& [run, points] : judged)
        ranking.runs.push_back(judge(run, points, ranking));
    std::ranges::stable_sort(ranking.runs, {}, [&](const RankedRun& ranked) {
        return !std::isfinite(ranked.value) ? infinity : ranking.highestFirst ? -ranked.value : ranked.value;
    });
    return ranking;
}

std::optional<Point> pointNear(const Run& run, std::string_view metric, const XAxis& axis, double x)
{
    const auto placed = placedSeries(run, metric, axis);
    return placed ? std::optional(placed->points.at(placed->axis.nearest(placed->points, x))) : std::nullopt;
}

} // namespace stepwatch
