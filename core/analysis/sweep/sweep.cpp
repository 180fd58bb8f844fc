#include "stepwatch/analysis/sweep/sweep.h"

namespace stepwatch {

Result<Sweep> Sweep::of(std::span<const Subject> subjects, const RankRule& rule, const XAxis& axis,
                        std::string_view groupBy)
{
    return within(rankRuns(transformed(subjects, &Subject::run), rule, axis), subjects, groupBy);
}

Result<Sweep> Sweep::within(const Ranking& whole, std::span<const Subject> subjects, std::string_view groupBy)
{
    std::unordered_map<const Run*, const Subject*> subjectOf;
    for (const Subject& subject : subjects)
        subjectOf[subject.run.get()] = &subject;
    Sweep sweep{whole};
    const auto isOutside = [&](const auto& entry) { return !subjectOf.contains(entry.run.get()); };
    std::erase_if(sweep.ranking.runs, isOutside);
    std::erase_if(sweep.ranking.leftOut, isOutside);
    for (const RankedRun& ranked : sweep.ranking.runs)
        sweep.subjects.push_back(*subjectOf[ranked.run.get()]);
    sweep.columns = differingColumns(sweep.subjects);
    if (groupBy.empty() || subjects.empty()) {
        // Runs with no word of a seed may differ in anything that their configs leave out.
        if (std::ranges::count(sweep.columns, ConfigColumn::Role::Seed, &ConfigColumn::role) > 0)
            sweep.closeCall = closeCallAmong(
                sweep.ranking, rankGroups(sweep.ranking, Grouping::bySettings(sweep.columns, sweep.subjects)));
        return sweep;
    }
    return Grouping::of(groupBy, subjects).map([&](const Grouping& grouping) {
        sweep.groupKeys = grouping.keys;
        sweep.groupingWarning = grouping.warning;
        sweep.groups = rankGroups(sweep.ranking, grouping);
        sweep.closeCall = closeCallAmong(sweep.groups);
        return std::move(sweep);
    });
}

std::vector<KeyImportance> Sweep::importance() const
{
    std::vector<double> badness;
    for (const RankedRun& ranked : ranking.runs)
        badness.push_back(ranked.diverged ? infinity : ranking.better.isHigher ? -ranked.value : ranked.value);
    return importanceOf(columns, badness);
}

} // namespace stepwatch
