#pragma once

#include "stepwatch/analysis/sweep/groups.h"
#include "stepwatch/analysis/sweep/ranking.h"

namespace stepwatch {

struct RankedGroup {
    Group group;                       ///< With only those of its members that are ranked or diverged.
    std::vector<RunPtr> diverged = {}; ///< These are among them.
    double meanOfRest = notANumber;    ///< Of the others, as is `deviation`.
    double deviation = notANumber;
    std::vector<RunPtr> leftOut = {}; ///< Its other members.

    /// NaN if a member diverged, since the others' mean would flatter the setting.
    double mean() const { return diverged.empty() ? meanOfRest : notANumber; }

    /// "1 of 3 diverged; the others' mean is 2.31"; empty if none did.
    std::string divergence() const;
    /// That, and "1 more run not ranked".
    std::string remark() const;
};

/// Best first. The greater the share of a group that diverged, the later it comes. One with no ranked or diverged
/// member is left out.
std::vector<RankedGroup> rankGroups(const Ranking& ranking, const Grouping& grouping);

/// Says so if the first two differ by less than the deviation within groups; otherwise empty.
std::string closeCallAmong(std::span<const RankedGroup> groups);
/// The same for the first two runs. `repeats` are the groups of runs that differ only in their seeds.
std::string closeCallAmong(const Ranking& ranking, std::span<const RankedGroup> repeats);

} // namespace stepwatch
