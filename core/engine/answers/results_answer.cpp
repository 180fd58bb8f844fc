#include "stepwatch/engine/answers/results_answer.h"

#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/engine/answers/table_answer.h"
#include "stepwatch/engine/name_globs.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace stepwatch {
namespace {

using RowOfRun = std::unordered_map<const Run*, std::size_t>;

/// The subjects that the ranking has judged or left out: best first, and the left-out ones last.
std::vector<Subject> inRankedOrder(const Ranking& ranking, std::span<const Subject> subjects)
{
    std::unordered_map<const Run*, const Subject*> subjectOf;
    for (const Subject& subject : subjects)
        subjectOf[subject.run.get()] = &subject;
    std::vector<Subject> ordered;
    for (const RankedRun& ranked : ranking.runs)
        ordered.push_back(*subjectOf.at(ranked.run.get()));
    for (const UnrankedRun& unranked : ranking.leftOut)
        ordered.push_back(*subjectOf.at(unranked.run.get()));
    return ordered;
}

/// The settings and then the seeds that differ. Where they are too many for a table, it keeps only those that tell
/// further runs apart.
std::vector<ConfigColumn> leadingColumns(std::vector<ConfigColumn> columns, std::size_t runs)
{
    constexpr std::size_t mostKeys = 6;
    std::erase_if(columns, [](const ConfigColumn& column) { return column.role == ConfigColumn::Role::Label; });
    std::ranges::stable_sort(columns, {}, &ConfigColumn::role);
    if (columns.size() <= mostKeys)
        return columns;
    std::vector<ConfigColumn> kept;
    std::vector<std::size_t> kindOf(runs);
    std::size_t kindCount = 1;
    for (std::size_t i = 0; i < columns.size() && kept.size() < mostKeys; ++i) {
        std::map<std::pair<std::size_t, std::size_t>, std::size_t> kinds;
        for (std::size_t run = 0; run < runs; ++run)
            kindOf[run] = kinds.try_emplace({kindOf[run], columns[i].levelOf[run]}, kinds.size()).first->second;
        if (kinds.size() > kindCount)
            kept.push_back(std::move(columns[i]));
        kindCount = kinds.size();
    }
    return kept;
}

/// A group of one for each run.
Grouping eachRunAlone(std::span<const ConfigColumn> columns, std::span<const Subject> subjects)
{
    Grouping grouping{transformed(columns, &ConfigColumn::key), {}};
    for (std::size_t run = 0; run < subjects.size(); ++run) {
        Group& group = grouping.groups.emplace_back(Group{subjects[run].run->name, {}, {subjects[run].run}});
        for (const ConfigColumn& column : columns)
            group.values.push_back(column.valueOf(run) == nullptr ? std::nullopt : std::optional(*column.valueOf(run)));
    }
    return grouping;
}

/// Those that have no place in the ranking come last.
void sortAsRanked(std::vector<Group>& groups, std::span<const RankedGroup> ranked)
{
    RowOfRun places;
    for (std::size_t place = 0; place < ranked.size(); ++place) {
        for (const std::vector<RunPtr>* const members : {&ranked[place].group.members, &ranked[place].leftOut}) {
            for (const RunPtr& member : *members)
                places[member.get()] = place;
        }
    }
    std::ranges::stable_sort(groups, {}, [&](const Group& group) {
        const auto found = places.find(group.members.front().get());
        return found == places.end() ? ranked.size() : found->second;
    });
}

/// Names the settings in which the runs of one row differ, since the row's deviation is then not that of its seeds.
std::string warningOfMixedRows(std::span<const ConfigColumn> columns, std::span<const Subject> subjects,
                               const RowOfRun& rowOf)
{
    std::vector<std::string> mixed;
    for (const ConfigColumn& column : columns) {
        std::unordered_map<std::size_t, std::size_t> levelOfRow;
        bool isMixed = false;
        for (std::size_t run = 0; run < subjects.size() && column.role == ConfigColumn::Role::Setting; ++run) {
            const std::size_t level = column.levelOf[run];
            isMixed =
                isMixed || levelOfRow.try_emplace(rowOf.at(subjects[run].run.get()), level).first->second != level;
        }
        if (isMixed)
            mixed.push_back(column.key);
    }
    return mixed.empty() ? ""
                         : "The runs of one row differ in " + firstFew(std::move(mixed)) +
                               ", so its deviation is not that of seeds alone.";
}

/// Adds a cell to each row, and a remark for each run that diverged.
void addResultCells(ResultTable& table, const RankAnswer& answer, const RowOfRun& rowOf)
{
    const Ranking& ranking = answer.sweep.ranking;
    table.columns.push_back({ranking.metric, ranking.better.isHigher});
    for (ResultTable::Row& row : table.rows)
        row.cells.emplace_back();
    const auto rowFor = [&](const RunPtr& run) -> ResultTable::Row& { return table.rows[rowOf.at(run.get())]; };
    for (const RankedGroup& ranked : answer.sweep.groups) {
        ResultTable::Row& row = rowFor(ranked.group.members.front());
        row.cells.back() = {ranked.mean(), ranked.diverged.empty() ? ranked.deviation : notANumber,
                            ranked.group.members.size(), ranked.diverged.size()};
        if (!ranked.diverged.empty())
            row.remarks.push_back(
                fmt::format("No mean of {} for ({}): {}.", ranking.metric, ranked.group.label, ranked.divergence()));
    }
    if (answer.isGrouped)
        return;
    for (const RankedRun& ranked : ranking.runs) {
        rowFor(ranked.run).cells.back() = {.value = ranked.value, .count = 1, .diverged = ranked.diverged ? 1U : 0U};
        if (ranked.diverged || ranked.divergedLater)
            rowFor(ranked.run)
                .remarks.push_back(fmt::format("Diverged {} the budget of {}: {}.",
                                               ranked.diverged ? "within" : "beyond", ranking.metric,
                                               ranked.run->name));
    }
    for (const UnrankedRun& unranked : ranking.leftOut) {
        if (unranked.diverged)
            rowFor(unranked.run).cells.back() = {.count = 1, .diverged = 1};
    }
}

/// One remark for each run and reason, with all the metrics for which that reason holds.
void addRemarksOnLeftOut(ResultTable& table, std::span<const RankAnswer> rankings, const RowOfRun& rowOf)
{
    std::map<std::tuple<std::size_t, std::string, std::string>, std::vector<std::string>> metricsByCase;
    for (const RankAnswer& answer : rankings) {
        const std::string& metric = answer.sweep.ranking.metric;
        for (const UnrankedRun& unranked : answer.sweep.ranking.leftOut) {
            const std::string reason = unranked.reason == "it has no " + metric ? "it logged none" : unranked.reason;
            metricsByCase[{rowOf.at(unranked.run.get()), unranked.run->name, reason}].push_back(metric);
        }
    }
    for (const auto& [which, metrics] : metricsByCase) {
        const auto& [row, name, reason] = which;
        table.rows[row].remarks.push_back(
            fmt::format("Left out of {}: {}, as {}.", joined(metrics, ", "), name, reason));
    }
}

/// The first of a ranking is clear of the noise if `rank` sees no close call, and had seeds by which to see one.
struct ColumnLead {
    RunPtr winner = {};       ///< A run of the row that is clearly the best, if one is.
    std::string whyNone = {}; ///< Empty too if fewer than two rows have a value to compare.

    static ColumnLead of(const RankAnswer& answer)
    {
        const Sweep& sweep = answer.sweep;
        if (answer.isGrouped) {
            const std::vector<RankedGroup>& groups = sweep.groups;
            if (groups.size() < 2 || !groups[1].diverged.empty())
                return {};
            return judged(groups[0].group.members.front(), groups[0].mean() == groups[1].mean(), groups, sweep);
        }
        const std::vector<RankedRun>& runs = sweep.ranking.runs;
        if (runs.size() < 2 || runs[0].diverged || !std::isfinite(runs[1].value) ||
            (runs[1].diverged && sweep.ranking.last != 0))
            return {};
        std::vector<RankedGroup> repeats;
        if (std::ranges::count(sweep.columns, ConfigColumn::Role::Seed, &ConfigColumn::role) > 0)
            repeats = rankGroups(sweep.ranking, Grouping::bySettings(sweep.columns, sweep.subjects));
        for (const RankedGroup& repeat : repeats) {
            if (std::ranges::count(repeat.group.members, runs[0].run) > 0 &&
                std::ranges::count(repeat.group.members, runs[1].run) > 0)
                return {.whyNone = "The first two runs differ only in their seeds."};
        }
        ColumnLead lead = judged(runs[0].run, runs[0].value == runs[1].value, repeats, sweep);
        if (lead.winner &&
            (std::ranges::count(repeats.front().group.members, lead.winner) == 0 || !closeCallAmong(repeats).empty()))
            return {.whyNone = "The first run may have had a lucky seed, since its setting is not clearly the best."};
        return lead;
    }

    static ColumnLead judged(const RunPtr& first, bool isTie, std::span<const RankedGroup> repeats, const Sweep& sweep)
    {
        if (std::ranges::none_of(repeats, [](const RankedGroup& group) { return std::isfinite(group.deviation); }))
            return {.whyNone = "No setting was repeated with another seed, so the noise is unknown."};
        if (isTie || !sweep.closeCall.empty())
            return {.whyNone = isTie ? "The first two are equal." : sweep.closeCall};
        return {first};
    }
};

/// Marks each column's clear winner, and adds the notes that say how the table was made.
void markAndExplain(ResultsAnswer& answer, const RowOfRun& rowOf)
{
    ResultTable& table = answer.results;
    table.notes = transformed(answer.rankings, &RankAnswer::heading);
    if (table.hasMeans)
        table.notes.emplace_back("Values are the mean ± the sample standard deviation of n runs.");
    std::vector<std::pair<std::string, std::vector<std::string>>> metricsByReason;
    bool hasWinner = false;
    for (std::size_t column = 0; column < table.columns.size(); ++column) {
        const ColumnLead lead = ColumnLead::of(answer.rankings[column]);
        if (lead.winner) {
            table.rows[rowOf.at(lead.winner.get())].cells[column].isBold = true;
            hasWinner = true;
        } else if (!lead.whyNone.empty()) {
            if (metricsByReason.empty() || metricsByReason.back().first != lead.whyNone)
                metricsByReason.push_back({lead.whyNone, {}});
            metricsByReason.back().second.push_back(table.columns[column].name);
        }
    }
    if (hasWinner)
        table.notes.emplace_back("The best is marked where it leads the second by at least the spread of the seeds.");
    for (const auto& [reason, metrics] : metricsByReason)
        answer.warnings.push_back(fmt::format("No best is marked in {}. {}", joined(metrics, ", "), reason));
    table.notes.insert(table.notes.end(), answer.warnings.begin(), answer.warnings.end());
}

/// The results of the Table's runs, which go by the names of their rows unless a pattern of names groups them.
Result<ResultsAnswer> resultsOfTable(const TableAnswer& table, const std::vector<Brush>& brushes)
{
    ViewSettings view = table.question.view;
    view.runs.brushes = brushes;
    if (!table.isGrouped)
        view.runs.groupBy.clear();
    const std::vector<Subject> subjects = transformed(table.question.entries, [&](const ListedRun& entry) {
        const auto renamed = std::make_shared<Run>(*entry.run);
        if (!contains(view.runs.groupBy, "*"))
            renamed->name = entry.name.withSection();
        return Subject{renamed, entry.config};
    });
    return ResultsAnswer::of(subjects, view, table.resultMetrics());
}

/// Adds the Table's column to `results`, whose rows are those of the Table at `places`.
void copyColumn(const TableAnswer& table, std::size_t column, std::span<const std::size_t> places, ResultTable& results)
{
    const TableAnswer::Column& shown = table.columns[column];
    const std::ptrdiff_t metricsBefore =
        std::ranges::count_if(std::span(table.columns).first(column), &TableColumn::isMetric);
    if (shown.isMetric())
        results.columns.insert(results.columns.begin() + metricsBefore, {shown.title(), shown.sortsDescendingFirst});
    else
        results.keys.push_back(shown.title());
    for (std::size_t row = 0; row < places.size(); ++row) {
        ResultTable::Row& copied = results.rows[row];
        const TableCell cell = table.cell(places[row], column);
        if (shown.isMetric())
            copied.cells.insert(copied.cells.begin() + metricsBefore, cell.result);
        else
            copied.labels.push_back(cell.text);
    }
}

void dropKeysNotShown(const TableAnswer& table, ResultTable& results)
{
    // The last key is the run's name.
    for (std::ptrdiff_t key = std::ssize(results.keys) - 2; key >= 0; --key) {
        if (table.shows({TableColumn::Kind::Config, *(results.keys.begin() + key)}))
            continue;
        results.keys.erase(results.keys.begin() + key);
        for (ResultTable::Row& row : results.rows)
            row.labels.erase(row.labels.begin() + key);
    }
}

} // namespace

Result<CopiedTable> CopiedTable::of(const TableAnswer& table, const ViewSettings& view)
{
    Result<ResultsAnswer> answer = resultsOfTable(table, view.runs.brushes);
    if (!answer)
        return failure(answer.error());
    answer->addWarning(table.question.archiveNote);
    std::unordered_map<std::string_view, const ResultTable::Row*> rowOfId;
    for (std::size_t row = 0; row < answer->groups.size(); ++row) {
        for (const RunPtr& member : answer->groups[row].members)
            rowOfId[member->id] = &answer->results.rows[row];
    }
    CopiedTable copied{answer->results, answer->warnings};
    copied.results.rows.clear();
    std::vector<std::size_t> places;
    for (const std::size_t place : table.order(view.table)) {
        if (const auto found = rowOfId.find(table.rows[place].members.front()->run->id); found != rowOfId.end()) {
            copied.results.rows.push_back(*found->second);
            places.push_back(place);
        }
    }
    if (!table.isGrouped)
        dropKeysNotShown(table, copied.results);
    for (std::size_t column = 0; column < table.columns.size(); ++column) {
        const TableColumn& shown = table.columns[column];
        const bool isAdded = std::ranges::count(table.question.view.table.added, shown.id()) > 0;
        if (shown.isMetric() ? shown.kind != TableColumn::Kind::Result
                             : isAdded && std::ranges::count(copied.results.keys, shown.title()) == 0)
            copyColumn(table, column, places, copied.results);
    }
    return copied;
}

void ResultsAnswer::addWarning(const std::string& sentence)
{
    if (sentence.empty())
        return;
    warnings.insert(warnings.begin(), sentence);
    results.notes.push_back(sentence);
}

Result<ResultsAnswer> ResultsAnswer::of(std::span<const Subject> subjects, const ViewSettings& view,
                                        std::span<const std::string> metrics)
{
    const Result<RankAnswer> first = RankAnswer::of(subjects, view);
    if (!first)
        return failure(first.error());
    const Ranking& order = first->sweep.ranking;
    const std::vector<Subject> kept = inRankedOrder(order, subjects);
    const std::vector<ConfigColumn> differing = differingColumns(kept);
    const bool isGrouped = first->isGrouped && !kept.empty();
    Result<Grouping> grouping =
        isGrouped ? Grouping::of(view.runs.groupBy, kept) : eachRunAlone(leadingColumns(differing, kept.size()), kept);
    if (!grouping)
        return failure(grouping.error());
    sortAsRanked(grouping->groups, first->sweep.groups);

    ResultsAnswer answer{{.keys = grouping->keys, .hasMeans = isGrouped}, std::move(grouping->groups)};
    const bool showsNames = !isGrouped || grouping->keys.empty();
    if (showsNames)
        answer.results.keys.emplace_back(isGrouped ? "group" : "run");
    RowOfRun rowOf;
    for (const Group& group : answer.groups) {
        for (const RunPtr& member : group.members)
            rowOf[member.get()] = answer.results.rows.size();
        std::vector<std::string>& labels = answer.results.rows.emplace_back().labels;
        for (const std::optional<ConfigValue>& value : group.values)
            labels.push_back(value ? value->text : "");
        if (showsNames)
            labels.push_back(group.label);
    }

    RunSettings settings = view.runs;
    settings.brushes.clear();
    for (const std::string& metric : metrics.empty() && !order.metric.empty() ? std::span(&order.metric, 1) : metrics) {
        settings.ranking.metric = metric;
        settings.ranking.highestFirst.reset();
        Result<RankAnswer> ranked =
            metric == order.metric
                ? first
                : RankAnswer::within(rankRuns(transformed(subjects, &Subject::run), settings.ranking, view.plot.xAxis),
                                     kept, settings, false);
        if (!ranked)
            return failure(ranked.error());
        addResultCells(answer.results, answer.rankings.emplace_back(std::move(*ranked)), rowOf);
    }
    addRemarksOnLeftOut(answer.results, answer.rankings, rowOf);
    answer.warnings = {first->sweep.groupingWarning, isGrouped ? warningOfMixedRows(differing, kept, rowOf) : ""};
    std::erase(answer.warnings, "");
    markAndExplain(answer, rowOf);
    for (const ResultTable::Row& row : answer.results.rows)
        answer.warnings.insert(answer.warnings.end(), row.remarks.begin(), row.remarks.end());
    return answer;
}

Result<std::vector<std::string>> ResultsAnswer::metricsMatching(std::span<const Subject> subjects,
                                                                std::span<const std::string> patterns)
{
    const std::vector<std::string> names = rankableNames(transformed(subjects, &Subject::run));
    std::vector<std::string> metrics;
    for (const std::string& pattern : patterns) {
        // A name such as `loss[a]` is not also a glob, and a machine's samples are only had by name.
        const bool isName = std::ranges::any_of(subjects, [&](const Subject& one) { return !!one.run->find(pattern); });
        std::vector<std::string> matches(isName ? 1 : 0, pattern);
        if (!isName)
            std::ranges::copy_if(names, std::back_inserter(matches), [&](const std::string& name) {
                return isSelectedBy({&pattern, 1}, name);
            });
        if (matches.empty())
            return failure(noMatchMessage("metric", pattern, names));
        std::ranges::copy_if(matches, std::back_inserter(metrics),
                             [&](const std::string& name) { return std::ranges::count(metrics, name) == 0; });
    }
    return metrics;
}

Json ResultsAnswer::json() const
{
    Json document{{"metrics", Json::array()}, {"rows", Json::array()}, {"left_out", Json::array()}};
    for (const RankAnswer& ranking : rankings) {
        Json ranked = ranking.json();
        Json& metric = document["metrics"].emplace_back(Json{{"name", ranked["metric"]}});
        for (const char* const key : {"better", "better_from", "at", "last", "close_call"}) {
            if (ranked.contains(key))
                metric[key] = ranked[key];
        }
        for (Json& unranked : ranked["left_out"]) {
            unranked["metric"] = ranked["metric"];
            document["left_out"].push_back(std::move(unranked));
        }
    }
    for (std::size_t row = 0; row < groups.size(); ++row) {
        Json keys = Json::object();
        for (std::size_t key = 0; key < groups[row].values.size(); ++key)
            keys[results.keys[key]] = configValueJson(groups[row].values[key]);
        Json values = Json::object();
        for (std::size_t column = 0; column < results.columns.size(); ++column) {
            const ResultTable::Cell& cell = results.rows[row].cells[column];
            appendMember(values, results.columns[column].name,
                         Json{{"mean", cell.count == 0 ? Json() : Json(cell.value)},
                              {"std", cell.count < 2 ? Json() : Json(cell.deviation)},
                              {"n", cell.count},
                              {"diverged", cell.diverged},
                              {"best", cell.isBold}});
        }
        document["rows"].push_back({{"keys", std::move(keys)},
                                    {"runs", transformed(groups[row].members, &Run::name)},
                                    {"values", std::move(values)}});
    }
    document["warnings"] = warnings;
    return document;
}

} // namespace stepwatch
