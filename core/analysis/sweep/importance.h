#pragma once

#include "stepwatch/analysis/sweep/config_columns.h"

namespace stepwatch {

struct KeyImportance {
    std::string key;
    double share = 0;        ///< The key's share of the variation in the runs' ranks. All shares add up to 1 at most.
    std::string remark = {}; ///< Why the key has no share, or which key it shares it with.
};

/// An explanation to show beside the result.
constexpr std::string_view importanceMethod =
    "The share of the variation in the runs' order that a key explains beyond chance, with diverged runs last.";

/// Estimates each key's importance, highest first. `badness` has a value for each run of the columns: lower is better,
/// and infinity means that the run diverged.
///
/// Results are replaced by their ranks, so that no blow-up outweighs the rest. Then keys are chosen greedily: the key
/// that explains most of the remaining variation takes that share, less what chance would give it, provided that its F
/// ratio exceeds what the best of so many keys reaches by chance. Pairs of keys follow, for what neither explains
/// alone.
std::vector<KeyImportance> importanceOf(std::span<const ConfigColumn> columns, std::span<const double> badness);

} // namespace stepwatch
