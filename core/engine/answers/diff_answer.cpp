#include "stepwatch/engine/answers/diff_answer.h"

#include "stepwatch/analysis/config_differences.h"
#include "stepwatch/base/json/json_reader.h"

#include <nlohmann/json.hpp>

#include <deque>

namespace stepwatch {

DiffAnswer::DiffAnswer(std::vector<RunPtr> compared) : runs(std::move(compared))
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
        for (std::size_t i = 0; i < runs.size(); ++i)
            appendMember(values, runs[i]->name, configs[i].contains(key) ? *configs[i].at(key).json : Json());
    }
    Json paths = Json::object();
    for (const auto& [path, held] : differingDataPaths(runs)) {
        Json& holders = appendMember(paths, path, Json::array());
        for (std::size_t i = 0; i < runs.size(); ++i) {
            if (held[i].value_or(false))
                holders.push_back(runs[i]->name);
        }
    }
    return {{"keys", std::move(keys)}, {"data_paths", std::move(paths)}, {"checkpoint_changes", std::move(changes)}};
}

TableForm DiffAnswer::table() const
{
    TextRows rows = configDiffRows(runs, false);
    if (rows.empty())
        return {{.lines = {runs.size() == 1 ? "There is only one run here; name another to compare it with."
                                            : "No config differs."}}};
    std::vector<std::string>& header = *rows.insert(rows.begin(), {"KEY"});
    std::ranges::transform(runs, std::back_inserter(header), &Run::name);
    return {{.rows = std::move(rows)}};
}

} // namespace stepwatch
