#pragma once

#include "stepwatch/analysis/sweep/ranking.h"
#include "stepwatch/query/evaluator.h"

#include <set>

namespace stepwatch {

/// Keeps the runs that have one of some values in a config key, or as their ranked result.
struct Brush {
    static constexpr std::string_view noValue = "(no such key)";
    static constexpr std::string_view diverged = "diverged";

    std::string key;                                       ///< The config key; empty for the ranked result.
    std::optional<std::pair<double, double>> numbers = {}; ///< The inclusive range of numbers to keep.
    std::set<std::string, std::less<>> texts = {};

    bool keeps(const FlatConfig& config) const;
    /// `result` is null for a run that is not ranked.
    bool keeps(const RankedRun* result) const;
    /// Describes the brush: "optim.lr from 2e-4 to 0.002".
    std::string describe() const;
    bool operator==(const Brush&) const = default;
};

} // namespace stepwatch
