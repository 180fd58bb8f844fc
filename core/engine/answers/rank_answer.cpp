#include "stepwatch/engine/answers/rank_answer.h"

#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/query/names.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace stepwatch {
namespace {

std::vector<Subject> insideBrushes(const Ranking& whole, std::span<const Subject> subjects,
                                   std::span<const Brush> brushes)
{
    std::unordered_map<const Run*, const RankedRun*> results;
    for (const RankedRun& ranked : whole.runs)
        results[ranked.run.get()] = &ranked;
    std::vector<Subject> kept;
    std::ranges::copy_if(subjects, std::back_inserter(kept), [&](const Subject& subject) {
        return std::ranges::all_of(brushes, [&](const Brush& brush) {
            return brush.key.empty() ? brush.keeps(results[subject.run.get()]) : brush.keeps(*subject.config);
        });
    });
    return kept;
}

/// With more than `mostKeys` keys, the groups' labels take the place of the keys' columns.
RankAnswer::Rows rowsOfGroups(const Sweep& sweep, std::size_t mostKeys)
{
    const bool isLabelled = sweep.groupKeys.size() > mostKeys;
    RankAnswer::Rows table{isLabelled ? std::vector<std::string>{"Group"} : sweep.groupKeys};
    table.headers.insert(table.headers.begin(), "Rank");
    table.headers.insert(table.headers.end(), {"Mean", "Deviation", "Runs", ""});
    for (const RankedGroup& ranked : sweep.groups) {
        std::vector cells{std::to_string(table.rows.size() + 1)};
        if (isLabelled) {
            cells.push_back(ranked.group.label);
        } else {
            for (const std::optional<ConfigValue>& value : ranked.group.values)
                cells.push_back(value ? value->text : "–");
        }
        cells.insert(cells.end(), {shortNumber(ranked.mean(), 6),
                                   std::isnan(ranked.deviation) ? "–" : shortNumber(ranked.deviation, 2),
                                   std::to_string(ranked.group.members.size()), ranked.remark()});
        table.rows.emplace_back(ranked.group.label, std::move(cells));
    }
    return table;
}

RankAnswer::Rows rowsOfRuns(const Sweep& sweep, std::size_t mostKeys)
{
    std::vector<const ConfigColumn*> shown;
    for (const ConfigColumn::Role role : {ConfigColumn::Role::Setting, ConfigColumn::Role::Seed}) {
        for (const ConfigColumn& column : sweep.columns) {
            if (column.role == role)
                shown.push_back(&column);
        }
    }
    RankAnswer::Rows table{.headers = {"Rank", "Run", "Value", "Step"},
                           .keysLeftOut = shown.size() - std::min(shown.size(), mostKeys)};
    shown.resize(shown.size() - table.keysLeftOut);
    std::ranges::transform(shown, std::back_inserter(table.headers), &ConfigColumn::key);
    table.headers.emplace_back();
    for (const RankedRun& ranked : sweep.ranking.runs) {
        const std::size_t place = table.rows.size();
        std::vector cells{std::to_string(place + 1), ranked.run->name, shortNumber(ranked.value, 6),
                          groupedNumber(ranked.step)};
        for (const ConfigColumn* const column : shown)
            cells.push_back(column->valueOf(place) == nullptr ? "–" : column->valueOf(place)->text);
        cells.emplace_back(ranked.diverged                          ? "diverged"
                           : ranked.divergedLater                   ? "diverged later"
                           : ranked.run->state == RunState::Crashed ? "crashed"
                                                                    : "");
        table.rows.emplace_back(ranked.run->id, std::move(cells));
    }
    return table;
}

Json groupsJson(const Sweep& sweep)
{
    Json groups = Json::array();
    for (const RankedGroup& ranked : sweep.groups) {
        Json keys = Json::object();
        for (std::size_t i = 0; i < sweep.groupKeys.size(); ++i)
            keys[sweep.groupKeys[i]] = configValueJson(ranked.group.values[i]);
        groups.push_back({{"keys", std::move(keys)},
                          {"runs", transformed(ranked.group.members, &Run::name)},
                          {"mean", ranked.mean()},
                          {"std", !ranked.diverged.empty()           ? Json(notANumber)
                                  : ranked.group.members.size() == 1 ? Json()
                                                                     : Json(ranked.deviation)},
                          {"diverged", transformed(ranked.diverged, &Run::name)}});
        if (!ranked.diverged.empty())
            groups.back()["mean_of_rest"] = ranked.meanOfRest;
        if (!ranked.leftOut.empty())
            groups.back()["left_out"] = transformed(ranked.leftOut, &Run::name);
    }
    return groups;
}

} // namespace

Result<RankAnswer> RankAnswer::of(std::span<const Subject> subjects, const ViewSettings& view, bool withImportance)
{
    return within(rankRuns(transformed(subjects, &Subject::run), view.runs.ranking, view.plot.xAxis), subjects,
                  view.runs, withImportance);
}

Result<RankAnswer> RankAnswer::within(const Ranking& whole, std::span<const Subject> subjects,
                                      const RunSettings& settings, bool withImportance)
{
    return Sweep::within(whole, insideBrushes(whole, subjects, settings.brushes), settings.groupBy)
        .map([&](Sweep kept) {
            RankAnswer answer{std::move(kept), !settings.groupBy.empty()};
            if (withImportance)
                answer.importance = answer.sweep.importance();
            for (const UnrankedRun& unranked : answer.sweep.ranking.leftOut)
                answer.warnings.push_back(unranked.run->name + " is not ranked: " + unranked.reason);
            std::ranges::move(answer.cautions(), std::back_inserter(answer.warnings));
            return answer;
        });
}

std::string RankAnswer::heading() const
{
    const Ranking& ranking = sweep.ranking;
    if (ranking.runs.empty())
        return ranking.metric.empty() ? "No run can be ranked." : "No run can be ranked by " + ranking.metric + ".";
    const MetricPtr metric = ranking.runs.front().run->find(ranking.metric);
    return fmt::format(
        "By {}. {}",
        ranking.describe().insert(ranking.metric.size(), metric && metric->isDerived() ? " (derived)" : ""),
        ranking.better.describe());
}

std::vector<std::string> RankAnswer::cautions() const
{
    std::vector lines{sweep.groupingWarning, sweep.closeCall};
    std::erase(lines, "");
    return lines;
}

RankAnswer::Rows RankAnswer::rows(std::size_t mostKeys) const
{
    return sweep.groups.empty() ? rowsOfRuns(sweep, mostKeys) : rowsOfGroups(sweep, mostKeys);
}

Json RankAnswer::json() const
{
    const Ranking& ranking = sweep.ranking;
    const std::optional<Step> whole = wholeStep(ranking.at);
    Json document{{"metric", ranking.metric},
                  {"better", ranking.better.isHigher ? "higher" : "lower"},
                  {"better_from", Direction::sourceNames.at(static_cast<std::size_t>(ranking.better.source))},
                  {"at", ranking.at == eachRunsEnd ? Json("end")
                         : whole                   ? Json(*whole)
                                                   : Json(ranking.at)},
                  {"last", ranking.last == 0 ? Json() : Json(ranking.last)},
                  {"runs", Json::array()},
                  {"left_out", Json::array()}};
    for (const RankedRun& ranked : ranking.runs) {
        Json& entry = document["runs"].emplace_back(Json{
            {"name", ranked.run->name}, {"path", ranked.run->path}, {"value", ranked.value}, {"step", ranked.step}});
        if (ranked.diverged || ranked.divergedLater)
            entry[ranked.diverged ? "diverged" : "diverged_later"] = true;
    }
    for (const UnrankedRun& unranked : ranking.leftOut)
        document["left_out"].push_back({{"name", unranked.run->name}, {"reason", unranked.reason}});
    if (isGrouped)
        document["groups"] = groupsJson(sweep);
    if (importance) {
        Json& shares = document["importance"] = Json::object();
        for (const KeyImportance& entry : *importance)
            appendMember(shares, entry.key, entry.share);
    }
    if (!sweep.closeCall.empty())
        document["close_call"] = sweep.closeCall;
    if (!sweep.groupingWarning.empty())
        document["grouping_warning"] = sweep.groupingWarning;
    return document;
}

TableForm RankAnswer::table() const
{
    constexpr std::size_t mostKeys = 6;
    const Rows ranked = rows(mostKeys);
    TableForm form{{{heading()}, {ranked.headers}}};
    // Config keys keep their own case.
    std::vector<std::string>& headers = form.front().rows.front();
    headers.front() = "RANK";
    if (!sweep.groups.empty() && sweep.groupKeys.size() > mostKeys)
        headers[1] = "GROUP";
    if (sweep.groups.empty())
        std::ranges::copy(std::array{"RUN", "VALUE", "STEP"}, headers.begin() + 1);
    else
        std::ranges::copy(std::array{"MEAN", "DEVIATION", "RUNS"}, headers.end() - 4);
    for (const auto& [key, cells] : ranked.rows)
        form.front().rows.push_back(cells);
    if (ranked.keysLeftOut > 0)
        form.push_back(
            {{counted(ranked.keysLeftOut, "more key") + " left out; 'stepwatch diff' lists all that differ."}});
    if (!importance)
        return form;
    TextBlock keys{{std::string(importanceMethod)}, {{"KEY", "IMPORTANCE"}}};
    for (const KeyImportance& entry : *importance)
        keys.rows.push_back({entry.key, fmt::format("{:.0f}%", 100 * entry.share), entry.remark});
    form.push_back(importance->empty() ? TextBlock{{"No config key differs."}} : std::move(keys));
    return form;
}

Json configValueJson(const std::optional<ConfigValue>& value)
{
    return !value ? Json() : value->json != nullptr ? *value->json : Json(value->text);
}

Result<void> checkRankable(std::span<const Subject> subjects, const ViewSettings& view)
{
    for (const std::string& name : {view.runs.ranking.metric, view.plot.xAxis.metric}) {
        const auto hasCurve = [&](const Subject& subject) { return subject.run->find(name) != nullptr; };
        if (name.empty() || std::ranges::any_of(subjects, hasCurve))
            continue;
        const std::vector<std::string> names = metricNamesOf(subjects);
        if (std::ranges::find(names, name) != names.end())
            continue;
        if (contains(name, "*"))
            return failure("this takes a metric's name, not a glob such as '" + excerpt(name) + "'");
        const std::optional<std::string> nearest = nearestName(name, names);
        return failure(fmt::format("no metric or final value is named '{}'; {}", excerpt(name),
                                   nearest ? "did you mean '" + *nearest + "'?" : "'stepwatch ls' lists the names"));
    }
    return {};
}

} // namespace stepwatch
