#pragma once

#include "stepwatch/base/result.h"
#include "stepwatch/model/flat_config.h"
#include "stepwatch/model/run.h"

#include <map>

namespace stepwatch {

/// The keys that some configs lack or that do not have one value in all, in natural order.
std::vector<std::string> differingKeys(std::span<const FlatConfig* const> configs);

struct CheckpointChange {
    std::string key;
    Step step = 0;
    std::string before;
    std::string after;
};

/// How the config, and the data paths, changed from each checkpoint to the next.
std::vector<CheckpointChange> checkpointChanges(const Run& run);

/// The data paths that some runs have and others lack, with a flag for each run; nullopt for a run that saved no paths.
std::vector<std::pair<std::string, std::vector<std::optional<bool>>>> differingDataPaths(std::span<const RunPtr> runs);

/// Rows of text, one cell for each run after the key: differing keys, data paths and checkpoint changes.
std::vector<std::vector<std::string>> configDiffRows(std::span<const RunPtr> runs);

} // namespace stepwatch
