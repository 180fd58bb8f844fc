#include "stepwatch/engine/answers/compare_answer.h"

#include "stepwatch/analysis/statistics.h"
#include "stepwatch/plot/curves.h"

#include <nlohmann/json.hpp>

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

CompareAnswer::Row rowOfRun(const ListedRun* entry)
{
    const Run& run = *entry->run;
    return {run.id,
            {entry},
            {{run.name}, {std::string(runStateName(run.state))}, lastStepsOf({&entry, 1}), {entry->progress()}}};
}

CompareAnswer::Row rowOfGroup(const std::string& label, const std::vector<const ListedRun*>& members)
{
    const ComparedValue count{std::to_string(members.size()), static_cast<double>(members.size())};
    return {label, members, {{label}, count, lastStepsOf(members)}};
}

/// Works out the three values of one metric.
struct MetricColumns {
    const std::string& name;
    Direction better;
    const PlotSettings& plot;
    std::optional<double> cursor;

    std::array<std::optional<double>, 3> numbersOf(const Run& run) const
    {
        const MetricPtr found = run.find(name);
        if (!found || found->outline.count == 0)
            return {};
        const auto pointed = cursor ? pointNear(run, name, plot.xAxis, *cursor) : std::nullopt;
        return {found->outline.last, better.isHigher ? found->outline.max : found->outline.min,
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
            if (const MetricPtr found = member->run->find(name); found && found->outline.count > 0) {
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
    const std::string metric = loss.empty() ? resultMetric(names) : loss;
    return metric.empty() ? std::vector<std::string>() : std::vector{metric};
}

CompareAnswer CompareAnswer::of(const RunList& list, const ViewSettings& view, std::span<const std::string> metrics,
                                std::span<const std::string> keys, std::optional<double> cursor)
{
    CompareAnswer answer{.isGrouped = !view.runs.groupBy.empty() && list.grouping()};
    for (const char* const title :
         answer.isGrouped ? std::vector{"Group", "Runs", "Step"} : std::vector{"Run", "State", "Step", "Progress"})
        answer.columns.push_back({title, title});
    std::map<std::size_t, std::vector<const ListedRun*>> membersByRow;
    std::vector<RunPtr> runs;
    for (const ListedRun& entry : list.entries()) {
        if (entry.listed)
            membersByRow[answer.isGrouped ? entry.category : membersByRow.size()].push_back(&entry);
        if (entry.passesFilter)
            runs.push_back(entry.run);
    }
    for (const auto& [place, members] : membersByRow)
        answer.rows.push_back(answer.isGrouped ? rowOfGroup(list.grouping()->groups[place].label, members)
                                               : rowOfRun(members.front()));
    const RankRule& rule = view.runs.ranking;
    for (const std::string& name : metrics) {
        const MetricColumns metric{
            name, Direction::of(runs, name, name == rule.metric ? rule.highestFirst : std::nullopt), view.plot, cursor};
        const bool isDerived = std::ranges::count(view.definitions(), name, &Definition::name) > 0;
        answer.columns.push_back({std::string(isDerived ? derivedMark : "") + name + ", last", "last:" + name});
        answer.columns.push_back({metric.better.isHigher ? "best (max)" : "best (min)", "best:" + name});
        answer.columns.push_back({"at cursor", "cursor:" + name});
        for (Row& row : answer.rows)
            answer.isGrouped ? metric.addToGroup(row) : metric.addToRun(row);
    }
    for (const std::string& key : keys) {
        answer.columns.push_back({key, "key:" + key});
        for (Row& row : answer.rows)
            row.values.push_back(sharedValueOfKey(row.members, key));
    }
    return answer;
}

Json CompareAnswer::json() const
{
    Json list = Json::array();
    for (const Row& row : rows) {
        Json& entry = list.emplace_back(Json::object());
        for (std::size_t i = 0; i < columns.size(); ++i) {
            const Value& value = row.values[i];
            entry[columns[i].id] = {{"text", value.text}, {"number", value.number ? Json(*value.number) : Json()}};
        }
    }
    return {{"rows", std::move(list)}};
}

TableForm CompareAnswer::table() const
{
    TextRows texts{transformed(columns, &Column::title)};
    for (const Row& row : rows)
        texts.push_back(transformed(row.values, &Value::text));
    return {{.rows = std::move(texts)}};
}

} // namespace stepwatch
