#include "stepwatch/analysis/sweep/group_ranking.h"

#include "stepwatch/analysis/statistics.h"

#include <fmt/format.h>

namespace stepwatch {
namespace {

/// NaN if no group has two sound members.
double pooledDeviation(std::span<const RankedGroup> groups)
{
    double squares = 0;
    double freedom = 0;
    for (const RankedGroup& ranked : groups) {
        if (std::isfinite(ranked.deviation)) {
            const auto own = static_cast<double>(ranked.group.members.size() - ranked.diverged.size() - 1);
            squares += own * ranked.deviation * ranked.deviation;
            freedom += own;
        }
    }
    return std::sqrt(squares / freedom);
}

std::string closeCall(const std::string& first, const std::string& second, double gap,
                      std::span<const RankedGroup> groups)
{
    // Poor settings often scatter far more than good ones, so the leaders' own spread counts if they have one.
    const double own = pooledDeviation(groups.first(std::min<std::size_t>(2, groups.size())));
    const double spread = std::isnan(own) ? pooledDeviation(groups) : own;
    return std::abs(gap) < spread
               ? fmt::format("Too close to call: {} and {} differ by {}, less than the spread of their seeds, {}.",
                             first, second, shortNumber(std::abs(gap), 2), shortNumber(spread, 2))
               : "";
}

} // namespace

std::string RankedGroup::divergence() const
{
    if (diverged.empty())
        return {};
    return fmt::format("{} of {} diverged", diverged.size(), group.members.size()) +
           (std::isnan(meanOfRest) ? "" : "; the others' mean is " + shortNumber(meanOfRest));
}

std::string RankedGroup::remark() const
{
    return joinedNonEmpty({divergence(), leftOut.empty() ? "" : counted(leftOut.size(), "more run") + " not ranked"},
                          "; ");
}

std::vector<RankedGroup> rankGroups(const Ranking& ranking, const Grouping& grouping)
{
    // NaN for a run that diverged, even if it ended before the budget.
    std::unordered_map<std::string_view, double> byId;
    for (const RankedRun& ranked : ranking.runs)
        byId[ranked.run->id] = ranked.diverged ? notANumber : ranked.value;
    for (const UnrankedRun& unranked : ranking.leftOut) {
        if (unranked.diverged)
            byId[unranked.run->id] = notANumber;
    }
    std::vector<RankedGroup> groups;
    for (const Group& group : grouping.groups) {
        RankedGroup ranked{{group.label, group.values}};
        std::vector<double> values;
        for (const RunPtr& member : group.members) {
            const auto found = byId.find(member->id);
            if (found == byId.end()) {
                ranked.leftOut.push_back(member);
                continue;
            }
            ranked.group.members.push_back(member);
            if (std::isnan(found->second))
                ranked.diverged.push_back(member);
            else
                values.push_back(found->second);
        }
        ranked.meanOfRest = meanOf(values);
        ranked.deviation = deviationOf(values);
        if (!ranked.group.members.empty())
            groups.push_back(std::move(ranked));
    }
    std::ranges::stable_sort(groups, {}, [&](const RankedGroup& ranked) {
        const double mean = std::isnan(ranked.meanOfRest) ? 0 : ranked.meanOfRest;
        return std::pair(static_cast<double>(ranked.diverged.size()) / static_cast<double>(ranked.group.members.size()),
                         ranking.better.isHigher ? -mean : mean);
    });
    return groups;
}

std::string closeCallAmong(std::span<const RankedGroup> groups)
{
    return groups.size() < 2 ? ""
                             : closeCall("(" + groups[0].group.label + ")", "(" + groups[1].group.label + ")",
                                         groups[0].mean() - groups[1].mean(), groups);
}

std::string closeCallAmong(const Ranking& ranking, std::span<const RankedGroup> repeats)
{
    const std::vector<RankedRun>& runs = ranking.runs;
    return runs.size() < 2 ? ""
                           : closeCall(runs[0].run->name, runs[1].run->name, runs[0].value - runs[1].value, repeats);
}

} // namespace stepwatch
