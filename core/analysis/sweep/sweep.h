#pragma once

#include "stepwatch/analysis/sweep/group_ranking.h"
#include "stepwatch/analysis/sweep/importance.h"

namespace stepwatch {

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
    /// The same for some of the runs that `whole` has judged.
    static Result<Sweep> within(const Ranking& whole, std::span<const Subject> subjects, std::string_view groupBy);

    std::vector<KeyImportance> importance() const;
};

} // namespace stepwatch
