#include "stepwatch/analysis/metric_digest.h"
#include "stepwatch/engine/answers/show/sections.h"
#include "stepwatch/model/quantities.h"
#include "stepwatch/model/system_metrics.h"

#include <fmt/format.h>

namespace stepwatch::show {
namespace {

constexpr std::size_t mostDigestMetrics = 9;

/// The metrics that were derived on request, the ranked one, and the main ones. If all others fit too, they follow.
std::vector<std::string> digestMetrics(const LoadedRequest& input, std::span<const std::string> names,
                                       const std::string& ranked)
{
    std::vector<std::string> wanted = transformed(input.requested->request().derived, &Definition::name);
    const std::vector<std::string> main = mainMetrics(names);
    if (input.runs.size() > 1 || std::ranges::count(main, ranked) == 0)
        wanted.push_back(ranked);
    wanted.insert(wanted.end(), main.begin(), main.end());
    std::vector<std::string> others;
    std::ranges::copy_if(names, std::back_inserter(others),
                         [](const std::string& name) { return !isSampleName(name) && !isCounterName(name); });
    if (others.size() <= mostDigestMetrics)
        wanted.insert(wanted.end(), others.begin(), others.end());
    std::vector<std::string> chosen;
    for (const std::string& name : wanted) {
        if (std::ranges::count(chosen, name) == 0)
            chosen.push_back(name);
    }
    return chosen;
}

Json valueAtStepJson(const std::optional<MetricDigest::Value>& known)
{
    return known ? Json{{"value", known->value}, {"step", known->step}} : Json();
}

DigestItem metricItem(const RunPtr& run, const MetricHistory& metric, std::optional<Direction> better)
{
    const MetricDigest own = MetricDigest::of(run, metric);
    std::vector<std::string> means;
    Json trend = Json::array();
    for (const auto& [steps, values] : own.trend) {
        means.push_back(shortNumber(values.mean(), 4));
        trend.push_back({{"from", steps.first},
                         {"to", steps.last},
                         {"mean", values.mean()},
                         {"min", values.finite > 0 ? values.min : notANumber},
                         {"max", values.finite > 0 ? values.max : notANumber}});
    }
    const auto extreme = [&](const std::optional<MetricDigest::Value>& known, bool isHighest) {
        const bool isBest = better && better->isHigher == isHighest;
        const char* const mark = !isBest ? "" : better->source == Direction::Source::Trend ? " (best?)" : " (best)";
        return known ? fmt::format("{} at {}{}", shortNumber(known->value, 4), groupedNumber(known->step), mark) : "-";
    };
    const std::string recent =
        own.recentPoints > 1 ? fmt::format("{} ({})", shortNumber(own.recent, 4), own.recentPoints) : "-";
    const std::string remark = joinedNonEmpty(
        {own.nonFinite > 0 ? fmt::format("{} not finite", own.nonFinite) : "", metric.gaps.empty() ? "" : "has gaps"},
        ", ");
    return {
        {briefName(metric.name), joined(means, " "), shortNumber(own.last.value, 4), recent, extreme(own.lowest, false),
         extreme(own.highest, true), remark},
        {{"run", jsonName(run->name)},
         {"name", jsonName(metric.name)},
         {"points", own.points},
         {"non_finite", own.nonFinite},
         {"trend", std::move(trend)},
         {"last", valueAtStepJson(own.last)},
         {"recent", {{"mean", own.recent}, {"points", own.recentPoints}}},
         {"min", valueAtStepJson(own.lowest)},
         {"max", valueAtStepJson(own.highest)},
         {"best", better ? valueAtStepJson(better->isHigher ? own.highest : own.lowest) : Json()},
         {"better", better ? Json(better->isHigher ? "higher" : "lower") : Json()},
         {"better_from", better ? Json(Direction::sourceNames.at(static_cast<std::size_t>(better->source))) : Json()}}};
}

/// Nothing where it would be a mere guess. How a metric moved counts only for the one that ranks the runs: a learning
/// rate falls too.
std::optional<Direction> knownDirection(std::span<const RunPtr> runs, const std::string& name, const RankRule& rule)
{
    const bool isRanked = name == rule.metric;
    const Direction better = Direction::of(runs, name, isRanked ? rule.highestFirst : std::nullopt);
    const bool isGuess =
        better.source == Direction::Source::Default || (better.source == Direction::Source::Trend && !isRanked);
    // A running total of seconds or tokens has the role of a speed too, and no best value.
    const MetricRole role = roleByName(name);
    const bool isNoResult = !isRanked && better.source == Direction::Source::Name &&
                            (role == MetricRole::Duration || role == MetricRole::Throughput);
    return isGuess || isNoResult ? std::nullopt : std::optional(better);
}

} // namespace

void addMetrics(Digest& digest, const LoadedRequest& input, std::span<const RunPtr> runs, const RankRule& rule)
{
    DigestSection section{.key = "metrics",
                          .noun = "metric",
                          .command = "stepwatch ls",
                          .header = {"METRIC", "MEAN OF EACH QUARTER", "LAST", "MEAN (LAST N)", "MIN", "MAX"},
                          .share = 1.5};
    const bool namesRuns = input.runs.size() > 1;
    if (namesRuns) {
        section.header.insert(section.header.begin() + 1, "RUN");
        section.noun = "curve";
        section.command = "stepwatch ls, on one run";
    }
    std::size_t shownSamples = 0;
    const auto isCurve = [](const MetricPtr& metric) { return metric && !metric->points.empty(); };
    for (const std::string& name : digestMetrics(input, metricNames(runs), rule.metric)) {
        if (section.items.size() + runs.size() > mostDigestMetrics)
            break;
        const std::optional<Direction> better = knownDirection(input.runs, name, rule);
        for (const RunPtr& run : runs) {
            const MetricPtr metric = run->find(name);
            if (!isCurve(metric))
                continue;
            shownSamples += metric->isSystem() ? 1U : 0U;
            DigestItem& item = section.items.emplace_back(metricItem(run, *metric, better));
            if (namesRuns)
                item.cells.insert(item.cells.begin() + 1, briefName(run->name));
        }
    }
    DigestSection samples{.noun = "system metric", .command = section.command};
    for (const RunPtr& run : input.runs) {
        for (const MetricPtr& metric : run->metrics)
            (metric->isSystem() ? samples : section).leftOut += isCurve(metric) ? 1U : 0U;
    }
    section.leftOut -= section.items.size() - shownSamples;
    samples.leftOut -= shownSamples;
    digest.sections.push_back(std::move(section));
    digest.sections.push_back(std::move(samples));
}

} // namespace stepwatch::show
