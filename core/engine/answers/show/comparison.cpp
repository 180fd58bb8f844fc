#include "stepwatch/analysis/config_differences.h"
#include "stepwatch/analysis/launches/launch_differences.h"
#include "stepwatch/analysis/launches/launch_files.h"
#include "stepwatch/analysis/launches/launch_text.h"
#include "stepwatch/analysis/progress.h"
#include "stepwatch/engine/answers/rank_answer.h"
#include "stepwatch/engine/answers/show/sections.h"

#include <fmt/format.h>

#include <map>
#include <set>

namespace stepwatch::show {
namespace {

/// Up to this many runs each get a column of the differences, and have their patches, packages and data compared.
constexpr std::size_t mostSideBySide = 4;

/// A large whole number that a config holds as a float, such as 1300000000.0, is shortened without loss.
std::string briefValue(std::string_view value)
{
    constexpr double leastShortened = 1e6;
    if (const double number = parseDouble(value).value_or(0); value.ends_with(".0") && number >= leastShortened) {
        const bool isRound = parseDouble(fmt::format("{:.6g}", number)) == number;
        return isRound ? shortNumber(number, 6) : elided(value.substr(0, value.size() - 2), 36);
    }
    return value.empty() ? "\"\"" : elided(value, 36);
}

/// Something in which the runs differ.
struct RunDifference {
    std::string key;
    std::vector<std::string> values;       ///< That of each run if they are side by side, and else the distinct ones.
    std::optional<double> importance = {}; ///< As `rank --importance` gives it.
    std::size_t lacking = 0;               ///< How many runs have no value, if they are not side by side.
};

RunDifference differenceIn(const ConfigColumn& column)
{
    RunDifference difference{column.key, {}};
    if (column.levelOf.size() <= mostSideBySide) {
        for (std::size_t run = 0; run < column.levelOf.size(); ++run)
            difference.values.push_back(column.valueOf(run) == nullptr ? "–" : column.valueOf(run)->text);
        return difference;
    }
    difference.values = transformed(column.levels, &ConfigValue::text);
    difference.lacking = static_cast<std::size_t>(std::ranges::count(column.levelOf, column.levels.size()));
    return difference;
}

/// How the code, the training data and the packages of a few runs differ, where they recorded them. It runs no git.
std::vector<RunDifference> launchDifferencesOf(std::span<const RunPtr> runs)
{
    RunDifference code{"(code)", {}};
    std::set<std::pair<std::string, std::string>> workTrees;
    std::vector<NamedLaunch> packageLists;
    for (const RunPtr& run : runs) {
        const ProvenancePtr latest = latestLaunchOf(*run);
        Provenance launch = latest ? *latest : Provenance();
        code.values.push_back(launch.commit.empty() ? "–" : codeText(launch, changedLinesOf(launch).value_or(0)));
        if (!launch.commit.empty())
            workTrees.emplace(launch.commit, storedPatchOf(launch).value_or(""));
        launch.commit = launch.patchFile = "";
        packageLists.push_back({run->name, std::make_shared<const Provenance>(std::move(launch)), run->folder});
    }
    std::vector<RunDifference> found;
    if (workTrees.size() > 1)
        found.push_back(std::move(code));
    if (const auto paths = differingDataPaths(runs); !paths.empty()) {
        RunDifference& data = found.emplace_back(RunDifference{"(unshared data paths)", {}});
        for (std::size_t run = 0; run < runs.size(); ++run) {
            const auto held =
                std::ranges::count_if(paths, [run](const auto& path) { return path.second[run] == true; });
            data.values.push_back(paths.front().second[run].has_value() ? groupedNumber(held) : "–");
        }
    }
    for (const std::vector<std::string>& row : LaunchDifferences::of(std::move(packageLists)).packageRows())
        found.push_back({"(package " + row.front() + ")", {row.begin() + 1, row.end()}});
    return found;
}

/// The code, the settings by their importance, the seeds, and then data and packages. `labels` counts the keys that
/// only identify runs.
std::vector<RunDifference> differencesAmong(const LoadedRequest& input, const Sweep& sweep, std::size_t& labels)
{
    constexpr std::size_t fewestForImportance = 8;
    const std::vector<Subject> subjects = input.subjects();
    std::map<std::string, double> shares;
    if (sweep.subjects.size() >= fewestForImportance) {
        for (const KeyImportance& entry : sweep.importance())
            shares[entry.key] = entry.share;
    }
    std::vector<ConfigColumn> columns = differingColumns(subjects);
    labels =
        std::erase_if(columns, [](const ConfigColumn& column) { return column.role == ConfigColumn::Role::Label; });
    std::ranges::stable_sort(columns, {}, &ConfigColumn::role);
    std::vector<RunDifference> found = transformed(columns, differenceIn);
    for (RunDifference& difference : found) {
        if (const auto share = shares.find(difference.key); share != shares.end() && share->second >= 0.005)
            difference.importance = share->second;
    }
    std::ranges::stable_sort(found, std::greater(), &RunDifference::importance);
    if (subjects.size() <= mostSideBySide) {
        for (RunDifference& difference : launchDifferencesOf(input.runs))
            found.insert(difference.key == "(code)" ? found.begin() : found.end(), std::move(difference));
    } else if (ConfigColumn commits = ConfigColumn::ofRunField("commit", subjects); commits.levels.size() > 1) {
        commits.key = "(code)";
        found.insert(found.begin(), differenceIn(commits));
    }
    return found;
}

DigestItem differenceItem(const RunDifference& difference, std::span<const RunPtr> runs, bool withImportance)
{
    constexpr std::size_t mostValues = 6;
    const std::vector<std::string>& all = difference.values;
    std::vector<std::string> values = transformed(std::span(all).first(std::min(all.size(), mostValues)), briefValue);
    DigestItem item{{briefName(difference.key)}, {{"key", jsonName(difference.key)}}};
    if (runs.size() <= mostSideBySide) {
        item.cells.insert(item.cells.end(), values.begin(), values.end());
        for (std::size_t run = 0; run < runs.size(); ++run)
            item.json["by_run"].push_back({{"run", briefName(runs[run]->name)}, {"value", values[run]}});
        return item;
    }
    // Numbers are in rising order, so the first and the last give their range.
    if (all.size() > mostValues)
        values = {values.front(), briefValue(all.back())};
    if (withImportance)
        item.cells.push_back(difference.importance ? fmt::format("{:.0f}%", 100 * *difference.importance) : "-");
    item.cells.push_back(all.size() > mostValues ? fmt::format("{} values: {}", all.size(), joined(values, " … "))
                                                 : joined(values, ", "));
    item.cells.back() += difference.lacking > 0 ? "; not in " + counted(difference.lacking, "run") : "";
    item.json["values"] = values;
    item.json["value_count"] = all.size();
    item.json["runs_without"] = difference.lacking;
    item.json["importance"] = difference.importance ? Json(*difference.importance) : Json();
    return item;
}

/// Returns the keys that deserve a column in the ranking.
std::vector<std::string> addDifferences(Digest& digest, const LoadedRequest& input, const Sweep& sweep)
{
    constexpr std::size_t mostDifferences = 10;
    constexpr std::size_t mostColumns = 3;
    DigestSection section{.key = "differences", .noun = "differing key", .command = "stepwatch diff"};
    const std::vector<RunDifference> differences = differencesAmong(input, sweep, section.leftOut);
    const bool isSideBySide = input.runs.size() <= mostSideBySide;
    const bool withImportance = std::ranges::any_of(
        differences, [](const RunDifference& difference) { return difference.importance.has_value(); });
    section.header = {"DIFFERS", "VALUES"};
    if (withImportance)
        section.header.insert(section.header.begin() + 1, "IMPORTANCE");
    if (isSideBySide) {
        section.header.resize(1);
        for (const RunPtr& run : input.runs)
            section.header.push_back(briefName(run->name));
    }
    std::vector<std::string> columns;
    for (const RunDifference& difference :
         std::span(differences).first(std::min(differences.size(), mostDifferences))) {
        section.items.push_back(differenceItem(difference, input.runs, withImportance));
        if (!isSideBySide && columns.size() < mostColumns && difference.key != "(code)")
            columns.push_back(difference.key);
    }
    section.leftOut += differences.size() - section.items.size();
    if (differences.empty())
        digest.opening.emplace_back("No recorded setting differs.");
    digest.sections.push_back(std::move(section));
    return columns;
}

DigestItem rankingItem(const RunPtr& run, const RankedRun* ranked, Step place, std::string_view remark,
                       std::span<const std::string> keys)
{
    const std::string progress = progressText(*run);
    DigestItem item{{ranked != nullptr ? std::to_string(place) : "-", briefName(run->name),
                     ranked != nullptr ? shortNumber(ranked->value, 6) : "-",
                     std::string(runStateName(run->state)) + (progress.empty() ? "" : " (" + briefName(progress) + ")"),
                     run->lastStep ? groupedNumber(*run->lastStep) : "-"},
                    stateJson(*run),
                    place};
    item.json.update({{"rank", ranked != nullptr ? Json(place) : Json()},
                      {"value", ranked != nullptr ? Json(ranked->value) : Json()},
                      {"remark", elided(remark, 120)},
                      {"config", Json::object()}});
    const FlatConfig config = keys.empty() ? FlatConfig() : flatten(run->config());
    for (const std::string& key : keys) {
        const auto found = config.find(key);
        item.cells.push_back(found == config.end() ? "–" : briefValue(found->second.text));
        if (found != config.end())
            item.json["config"][briefName(key)] = item.cells.back();
    }
    item.cells.push_back(elided(remark, 120));
    return item;
}

DigestSection rankingOf(const RankAnswer& answer, std::span<const std::string> keys)
{
    constexpr std::size_t mostRuns = 8;
    constexpr std::size_t podium = 3;
    const Ranking& ranking = answer.sweep.ranking;
    DigestSection section{.key = "runs",
                          .noun = "run",
                          .command = "stepwatch rank",
                          .heading = briefSentence(answer.heading()),
                          .header = {"RANK", "RUN", "VALUE", "STATE", "LAST STEP"},
                          .share = 1.5};
    std::ranges::transform(shortKeys(keys), std::back_inserter(section.header), briefValue);
    for (const RankedRun& ranked : std::span(ranking.runs).first(std::min(ranking.runs.size(), mostRuns))) {
        const char* const remark = ranked.diverged ? "diverged" : ranked.divergedLater ? "diverged later" : "";
        section.items.push_back(rankingItem(ranked.run, &ranked, std::ssize(section.items) + 1, remark, keys));
    }
    // The first run that is not ranked tells more than the fourth that is.
    for (std::size_t i = 0; i < std::min(ranking.leftOut.size(), mostRuns); ++i) {
        const auto& [run, reason, diverged] = ranking.leftOut[i];
        const std::size_t at = std::min(section.items.size(), i == 0 ? podium : section.items.size());
        section.items.insert(section.items.begin() + static_cast<std::ptrdiff_t>(at),
                             rankingItem(run, nullptr, std::numeric_limits<Step>::max(),
                                         ranking.metric.empty() ? "it has no metrics" : reason, keys));
    }
    section.leftOut = ranking.runs.size() + ranking.leftOut.size() - section.items.size();
    section.keep(mostRuns);
    return section;
}

/// The best of the workspace's groups, or of the settings if seeds repeat them; and whether the lead is too small.
void addVerdict(Digest& digest, const RankAnswer& answer, const LoadedRequest& input)
{
    const std::string& chosen = input.requested->view().runs.groupBy;
    const Ranking& ranking = answer.sweep.ranking;
    const Json whole = answer.json();
    Json& facts = digest.facts["ranking"] = {{"metric", jsonName(ranking.metric)}};
    for (const char* const key : {"better", "better_from", "at", "last"})
        facts[key] = whole[key];

    DigestSection section{.noun = "remark", .command = "stepwatch rank --group-by"};
    const Result<Sweep> grouped =
        Sweep::within(ranking, input.subjects(), chosen.empty() ? allButTheSeed : std::string_view(chosen));
    const auto isRepeated = [](const RankedGroup& ranked) { return ranked.group.members.size() > 1; };
    const bool hasGroups = grouped && (grouped->groups.size() > 1 || chosen.empty()) &&
                           grouped->groupingWarning.empty() && std::ranges::any_of(grouped->groups, isRepeated);
    if (hasGroups) {
        const RankedGroup& best = grouped->groups.front();
        facts["best_group"] = {{"label", jsonName(best.group.label)},
                               {"runs", best.group.members.size()},
                               {"mean", best.mean()},
                               {"std", best.group.members.size() > 1 ? Json(best.deviation) : Json()}};
        const bool isOnly = grouped->groups.size() == 1;
        const std::string subject = isOnly ? "One setting"
                                           : fmt::format("Best of {}: {}", counted(grouped->groups.size(), "group"),
                                                         elided(best.group.label, 140));
        section.addLine(
            joinedNonEmpty({fmt::format("{}, with a mean of {}{} over {}", subject, shortNumber(best.mean(), 6),
                                        std::isnan(best.deviation) ? "" : " ± " + shortNumber(best.deviation, 2),
                                        counted(best.group.members.size(), isOnly ? "seed" : "run")),
                            best.remark()},
                           "; "));
    }
    if (const std::string& call = hasGroups ? grouped->closeCall : answer.sweep.closeCall; !call.empty()) {
        facts["close_call"] = briefSentence(call);
        section.addLine(call);
    }
    digest.sections.push_back(std::move(section));
}

void addStates(Digest& digest, std::span<const RunPtr> runs)
{
    std::map<RunState, std::size_t> counts;
    for (const RunPtr& run : runs)
        counts[run->state] += 1;
    std::vector<std::string> parts;
    for (const auto& [state, count] : counts) {
        parts.push_back(fmt::format("{} {}", count, runStateName(state)));
        digest.facts["states"][std::string(runStateName(state))] = count;
    }
    digest.opening = {counted(runs.size(), "run") + ": " + joined(parts, ", ") + "."};
}

} // namespace

void addComparison(Digest& digest, const LoadedRequest& input)
{
    constexpr std::size_t mostLeaders = 3;
    ViewSettings view = input.requested->view();
    view.runs.groupBy.clear();
    const RankAnswer answer = RankAnswer::of(input.requested->unbrushed(), view).value();
    const Ranking& ranking = answer.sweep.ranking;
    addStates(digest, input.runs);
    const std::vector<std::string> keys = addDifferences(digest, input, answer.sweep);
    digest.sections.push_back(rankingOf(answer, keys));
    addVerdict(digest, answer, input);
    addIncidents(digest, input);

    std::vector<RunPtr> leaders = transformed(ranking.runs, &RankedRun::run);
    std::ranges::transform(ranking.leftOut, std::back_inserter(leaders), &UnrankedRun::run);
    leaders.resize(leaders.size() <= mostLeaders ? leaders.size() : 2);
    RankRule rule = view.runs.ranking;
    rule.metric = ranking.metric;
    addMetrics(digest, input, leaders, rule);
}

} // namespace stepwatch::show
