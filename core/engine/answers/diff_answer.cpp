#include "stepwatch/engine/answers/diff_answer.h"

#include "stepwatch/analysis/config_differences.h"
#include "stepwatch/base/json/json_reader.h"

#include <nlohmann/json.hpp>

#include <deque>

namespace stepwatch {
namespace {

Json codeJson(const LaunchDifferences& differences)
{
    Json commits = Json::object();
    for (const auto& [name, launch, folder] : differences.launches)
        appendMember(commits, name, launch->commit.empty() ? Json() : Json(launch->commit));
    Json code{{"commits", std::move(commits)}, {"patch", differences.patch ? Json(*differences.patch) : Json()}};
    for (const auto& [name, patch] : differences.storedPatches)
        code["stored_patches"][name] = patch;
    if (!differences.notes.empty())
        code["notes"] = differences.notes;
    return code;
}

Json packagesJson(const LaunchDifferences& differences)
{
    Json packages = Json::object();
    for (const auto& [package, versions] : differences.packages) {
        Json& byLaunch = appendMember(packages, package, Json::object());
        for (std::size_t i = 0; i < versions.size(); ++i) {
            if (versions[i])
                appendMember(byLaunch, differences.launches[i].name,
                             versions[i]->empty() ? Json() : Json(*versions[i]));
        }
    }
    return packages;
}

} // namespace

DiffAnswer::DiffAnswer(std::vector<RunPtr> compared)
    : runs(std::move(compared)), launches(LaunchDifferences::of(comparedLaunchesOf(runs)))
{
    for (const RunPtr& run : runs) {
        if (run->config().empty())
            warnings.push_back(run->name + " has no config");
    }
}

Json DiffAnswer::json() const
{
    std::deque<FlatConfig> configs;
    std::vector<const FlatConfig*> compared;
    Json changes = Json::array();
    for (const RunPtr& run : runs) {
        compared.push_back(&configs.emplace_back(flatten(run->config())));
        for (const CheckpointChange& change : checkpointChanges(*run))
            changes.push_back({{"run", run->name},
                               {"step", change.step},
                               {"key", change.key},
                               {"before", change.before},
                               {"after", change.after}});
    }
    Json keys = Json::object();
    for (const std::string& key : differingKeys(compared)) {
        Json& values = appendMember(keys, key, Json::object());
        for (std::size_t i = 0; i < runs.size(); ++i) {
            const auto found = configs[i].find(key);
            appendMember(values, runs[i]->name, found != configs[i].end() ? *found->second.json : Json());
        }
    }
    Json paths = Json::object();
    for (const auto& [path, held] : differingDataPaths(runs)) {
        Json& holders = appendMember(paths, path, Json::array());
        for (std::size_t i = 0; i < runs.size(); ++i) {
            if (held[i].value_or(false))
                holders.push_back(runs[i]->name);
        }
    }
    return {{"keys", std::move(keys)},
            {"data_paths", std::move(paths)},
            {"checkpoint_changes", std::move(changes)},
            {"code", codeJson(launches)},
            {"packages", packagesJson(launches)}};
}

TableForm DiffAnswer::table() const
{
    TableForm form;
    if (TextRows rows = configDiffRows(runs); !rows.empty()) {
        std::vector<std::string>& header = *rows.insert(rows.begin(), {"KEY"});
        std::ranges::transform(runs, std::back_inserter(header), &Run::name);
        form.push_back({.rows = std::move(rows)});
    } else if (runs.size() > 1) {
        form.push_back({.lines = {"No config differs."}});
    } else if (launches.launches.size() < 2) {
        form.push_back({.lines = {"There is only one run here; name another to compare it with."}});
    }
    if (TextRows rows = launches.packageRows(); !rows.empty()) {
        std::vector<std::string>& header = *rows.insert(rows.begin(), {"PACKAGE"});
        std::ranges::transform(launches.launches, std::back_inserter(header), &NamedLaunch::name);
        form.push_back({.rows = std::move(rows)});
    }
    if (const std::vector<DiffLine> lines = launches.codeLines(); !lines.empty())
        form.push_back({.lines = transformed(lines, &DiffLine::text)});
    return form.empty() ? TableForm{{.lines = {"Its launches recorded no code to compare."}}} : form;
}

} // namespace stepwatch
