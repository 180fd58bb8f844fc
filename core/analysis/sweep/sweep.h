#pragma once

#include "stepwatch/analysis/sweep/group_ranking.h"
#include "stepwatch/analysis/sweep/importance.h"

namespace stepwatch {

/// Starts the reason for leaving out a run that repeats another, whose name follows.
constexpr std::string_view repeatReason = "it has the same config, seed and value as ";

/// Ranked runs with their configs: what the command, the window's tabs and a report all say of a sweep.
struct Sweep {
    Ranking ranking;
    std::vector<Subject> subjects = {};     ///< Those that are ranked, best first.
    std::vector<ConfigColumn> columns = {}; ///< Of those.
    std::vector<std::string> groupKeys = {};
    std::vector<RankedGroup> groups = {}; ///< Empty unless they are grouped.
    std::string closeCall = {};           ///< Of the groups if there are any, and else of the runs.
    std::string groupingWarning = {};

    /// Fails only for a `groupBy` that cannot be used; see Grouping::of. An empty one makes no groups.
    static Result<Sweep> of(std::span<const Subject> subjects, const RankRule& rule, const XAxis& axis,
                            std::string_view groupBy);
    /// The same for some of the runs that `whole` has judged. Of the runs of one group that have the same settings,
    /// seed and value, only the first stays ranked, since the others are no further evidence.
    static Result<Sweep> within(const Ranking& whole, std::span<const Subject> subjects, std::string_view groupBy);

    std::vector<KeyImportance> importance() const;
};

} // namespace stepwatch
