#include "stepwatch/engine/answers/compare_answer.h"

#include "stepwatch/analysis/statistics.h"

namespace stepwatch {
namespace {

using ComparedValue = CompareAnswer::Value;
using ComparedRuns = std::span<const ListedRun* const>;

ComparedValue sharedValueOfKey(ComparedRuns members, const std::string& key)
{
    const auto valueIn = [&](const ListedRun* entry) {
        const auto found = entry->config->find(key);
        return found == entry->config->end() ? ConfigValue() : found->second;
    };
    const ConfigValue value = valueIn(members.front());
    const bool isShared = std::ranges::all_of(members, [&](const ListedRun* entry) { return valueIn(entry) == value; });
    return isShared ? ComparedValue{value.text, value.number}
                    : ComparedValue{"varies", {}, ComparedValue::Kind::Varies};
}

ComparedValue lastStepsOf(ComparedRuns members)
{
    StepRange steps;
    for (const ListedRun* const member : members) {
        if (const std::optional<Step> last = member->run->lastStep)
            steps.include({*last, *last});
    }
    if (steps.empty())
        return {};
    return {groupedNumber(steps.first) + (steps.first < steps.last ? " to " + groupedNumber(steps.last) : ""),
            static_cast<double>(steps.first)};
}

/// Works out the three values of one metric.
struct MetricColumns {
    const CompareAnswer::Metric& metric;
    const PlotSettings& plot;
    std::optional<double> cursor;

    std::array<std::optional<double>, 3> numbersOf(const Run& run) const
    {
        const MetricPtr found = run.find(metric.name);
        if (!found || found->outline.count == 0)
            return {};
        const auto pointed = cursor ? pointNear(run, metric.name, plot.xAxis, *cursor) : std::nullopt;
        return {found->outline.last, metric.better.isHigher ? found->outline.max : found->outline.min,
                pointed ? std::optional(pointed->value) : std::nullopt};
    }

    void addToRun(CompareAnswer::Row& row) const
    {
        for (const std::optional<double>& number : numbersOf(*row.members.front()->run))
            row.values.push_back({number ? shortNumber(*number) : "", number});
    }

    void addToGroup(CompareAnswer::Row& row) const
    {
        std::vector<std::pair<const Run*, MetricPtr>> holders;
        std::vector<double> ends;
        for (const ListedRun* const member : row.members) {
            if (const MetricPtr found = member->run->find(metric.name); found && found->outline.count > 0) {
                holders.emplace_back(member->run.get(), found);
                ends.push_back(static_cast<double>(found->outline.steps.last));
            }
        }
        const double median = medianOf(ends);
        const bool isCurve =
            std::ranges::any_of(holders, [](const auto& holder) { return holder.second->outline.count > 1; });
        std::array<std::vector<double>, 3> columns;
        std::size_t diverged = 0;
        std::size_t tooShort = 0;
        for (const auto& [run, own] : holders) {
            if (hasDiverged(*run, *own)) {
                ++diverged;
            } else if (isCurve && isShort(static_cast<double>(own->outline.steps.last), median)) {
                ++tooShort;
            } else {
                const auto numbers = numbersOf(*run);
                for (std::size_t i = 0; i < numbers.size(); ++i) {
                    if (std::isfinite(numbers[i].value_or(notANumber)))
                        columns[i].push_back(*numbers[i]);
                }
            }
        }
        for (const std::vector<double>& column : columns)
            row.values.push_back(summedUp(column, diverged, tooShort));
    }

    ComparedValue summedUp(std::span<const double> numbers, std::size_t diverged, std::size_t tooShort) const
    {
        const GroupValue value = GroupValue::of(numbers, plot.groups);
        const std::string text(
            numbers.empty() ? "" : trimmed(shortNumber(value.centre) + "  " + value.spreadText(plot.groups)));
        if (diverged + tooShort == 0)
            return {text, value.centre};
        const std::vector<std::string> parts{diverged == 0 ? "" : std::to_string(diverged) + " diverged",
                                             tooShort == 0 ? "" : std::to_string(tooShort) + " short",
                                             text.empty() ? "" : "the rest " + text};
        return {joinedNonEmpty(parts, "; "), diverged == 0 ? std::optional(value.centre) : std::nullopt,
                ComparedValue::Kind::Incomplete};
    }
};

} // namespace

std::vector<std::string> CompareAnswer::metricsOf(const ViewSettings& view, std::span<const std::string> names)
{
    if (!view.tableMetrics.empty() || names.empty())
        return view.tableMetrics;
    const std::string loss = trainingLoss(names);
    return {loss.empty() ? resultMetric(names) : loss};
}

CompareAnswer CompareAnswer::of(const RunList& list, const ViewSettings& view, std::span<const std::string> metrics,
                                std::vector<std::string> keys, std::optional<double> cursor)
{
    CompareAnswer answer{.isGrouped = !view.runs.groupBy.empty() && list.grouping(), .keys = std::move(keys)};
    std::map<std::size_t, std::vector<const ListedRun*>> membersByRow;
    std::vector<RunPtr> runs;
    for (const ListedRun& entry : list.entries()) {
        if (entry.listed)
            membersByRow[answer.isGrouped ? entry.category : membersByRow.size()].push_back(&entry);
        if (entry.passesFilter)
            runs.push_back(entry.run);
    }
    const RankRule& rule = view.runs.ranking;
    for (const std::string& name : metrics)
        answer.metrics.push_back(
            {name, Direction::of(runs, name, name == rule.metric ? rule.highestFirst : std::nullopt)});
    for (const auto& [place, members] : membersByRow) {
        Row& row = answer.rows.emplace_back(Row{members, lastStepsOf(members)});
        for (const Metric& metric : answer.metrics) {
            const MetricColumns columns{metric, view.plot, cursor};
            if (answer.isGrouped)
                columns.addToGroup(row);
            else
                columns.addToRun(row);
        }
        for (const std::string& key : answer.keys)
            row.values.push_back(sharedValueOfKey(members, key));
    }
    return answer;
}

} // namespace stepwatch
