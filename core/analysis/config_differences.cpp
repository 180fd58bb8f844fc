#include "stepwatch/analysis/config_differences.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <deque>
#include <set>

namespace stepwatch {
namespace {

constexpr std::string_view absentText = "–";

std::set<std::string_view> pathsIn(const std::string& text)
{
    std::set<std::string_view> paths;
    for (const std::string_view line : split(text, '\n'))
        paths.insert(trimmed(line));
    paths.erase("");
    return paths;
}

std::string textOf(const FlatConfig& config, const std::string& key)
{
    const auto found = config.find(key);
    return found == config.end() ? std::string(absentText) : found->second.text;
}

} // namespace

std::vector<std::string> differingKeys(std::span<const FlatConfig* const> configs)
{
    std::unordered_map<std::string_view, std::pair<const ConfigValue*, std::size_t>> agreeing;
    for (const FlatConfig* const config : configs) {
        for (const auto& [key, value] : *config) {
            auto& [first, count] = agreeing.try_emplace(key, &value, 0).first->second;
            count += *first == value ? 1 : 0;
        }
    }
    std::vector<std::string> keys;
    for (const auto& [key, agreement] : agreeing) {
        if (agreement.second < configs.size())
            keys.emplace_back(key);
    }
    std::ranges::sort(keys, naturalLess);
    return keys;
}

std::vector<CheckpointChange> checkpointChanges(const Run& run)
{
    std::vector<CheckpointChange> changes;
    std::optional<FlatConfig> before;
    const std::string* pathsBefore = nullptr;
    for (const Checkpoint& checkpoint : run.details->checkpoints) {
        if (checkpoint.config) {
            FlatConfig now = flatten(*checkpoint.config);
            if (before) {
                for (const std::string& key : differingKeys(std::vector<const FlatConfig*>{&*before, &now}))
                    changes.push_back({key, checkpoint.step, textOf(*before, key), textOf(now, key)});
            }
            before = std::move(now);
        }
        if (checkpoint.dataPaths && pathsBefore != nullptr && *pathsBefore != *checkpoint.dataPaths) {
            const auto old = pathsIn(*pathsBefore);
            const auto now = pathsIn(*checkpoint.dataPaths);
            const auto added = std::ranges::count_if(now, [&](std::string_view path) { return !old.contains(path); });
            changes.push_back({"data paths", checkpoint.step, counted(old.size(), "path"),
                               fmt::format("{}, {} new", counted(now.size(), "path"), added)});
        }
        pathsBefore = checkpoint.dataPaths ? checkpoint.dataPaths.get() : pathsBefore;
    }
    return changes;
}

std::vector<std::pair<std::string, std::vector<std::optional<bool>>>> differingDataPaths(std::span<const RunPtr> runs)
{
    std::vector<std::optional<bool>> none(runs.size());
    std::vector<std::set<std::string_view>> pathsByRun(runs.size());
    for (std::size_t i = 0; i < runs.size(); ++i) {
        if (const std::string* const paths = runs[i]->details->newestDataPaths()) {
            none[i] = false;
            pathsByRun[i] = pathsIn(*paths);
        }
    }
    std::map<std::string_view, std::vector<std::optional<bool>>> holders;
    for (std::size_t i = 0; i < runs.size(); ++i) {
        for (const std::string_view path : pathsByRun[i])
            holders.try_emplace(path, none).first->second[i] = true;
    }
    std::vector<std::pair<std::string, std::vector<std::optional<bool>>>> differing;
    for (auto& [path, held] : holders) {
        if (std::ranges::find(held, std::optional(false)) != held.end())
            differing.emplace_back(path, std::move(held));
    }
    return differing;
}

std::vector<std::vector<std::string>> configDiffRows(std::span<const RunPtr> runs)
{
    std::deque<FlatConfig> configs;
    std::vector<const FlatConfig*> compared;
    for (const RunPtr& run : runs)
        compared.push_back(&configs.emplace_back(flatten(run->config())));
    std::vector<std::vector<std::string>> rows;
    for (const std::string& key : differingKeys(compared)) {
        std::vector<std::string>& row = rows.emplace_back(1, key);
        for (const FlatConfig& config : configs)
            row.push_back(textOf(config, key));
    }
    for (const auto& [path, held] : differingDataPaths(runs)) {
        std::vector<std::string>& row = rows.emplace_back(1, "data path " + path);
        for (const std::optional<bool> has : held)
            row.emplace_back(!has ? absentText : *has ? "yes" : "no");
    }
    for (std::size_t i = 0; i < runs.size(); ++i) {
        for (const CheckpointChange& change : checkpointChanges(*runs[i])) {
            std::vector<std::string>& row = rows.emplace_back(runs.size() + 1);
            row[0] = fmt::format("{}, at checkpoint {}", change.key, groupedNumber(change.step));
            row[i + 1] = change.before + " → " + change.after;
        }
    }
    return rows;
}

} // namespace stepwatch
