#include "stepwatch/analysis/sweep/sweep.h"

#include <set>

namespace stepwatch {
namespace {

/// A seed that is null or negative asks for a random one.
bool hasFixedSeed(const Subject& subject)
{
    return std::ranges::any_of(*subject.config, [](const auto& entry) {
        return entry.second.number.value_or(-1) >= 0 && isSeedKey(entry.first);
    });
}

void leaveOutRepeats(Sweep& sweep, const Grouping& grouping)
{
    std::vector<RankedRun>& runs = sweep.ranking.runs;
    if (std::ranges::adjacent_find(runs, {}, &RankedRun::value) == runs.end())
        return;
    std::unordered_map<const Run*, std::size_t> groupOf;
    for (std::size_t group = 0; group < grouping.groups.size(); ++group) {
        for (const RunPtr& member : grouping.groups[group].members)
            groupOf[member.get()] = group;
    }
    // Equal values are neighbours in a ranking, so this holds only the runs of the present value.
    std::map<std::vector<std::size_t>, std::size_t> firstOfKind;
    std::set<const Run*> repeats;
    for (std::size_t place = 0; place < runs.size(); ++place) {
        if (place > 0 && runs[place].value != runs[place - 1].value)
            firstOfKind.clear();
        if (runs[place].diverged)
            continue;
        std::vector kind{groupOf[runs[place].run.get()]};
        for (const ConfigColumn& column : sweep.columns) {
            if (column.role != ConfigColumn::Role::Label)
                kind.push_back(column.levelOf[place]);
        }
        std::size_t& first = firstOfKind.try_emplace(std::move(kind), place).first->second;
        if (first == place || !hasFixedSeed(sweep.subjects[place]))
            continue;
        if (!hasFixedSeed(sweep.subjects[first])) {
            first = place;
            continue;
        }
        sweep.ranking.leftOut.push_back({runs[place].run, std::string(repeatReason) + runs[first].run->name});
        repeats.insert(runs[place].run.get());
    }
    if (repeats.empty())
        return;
    const auto isRepeat = [&](const auto& entry) { return repeats.contains(entry.run.get()); };
    std::erase_if(runs, isRepeat);
    std::erase_if(sweep.subjects, isRepeat);
    sweep.columns = differingColumns(sweep.subjects);
}

} // namespace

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
        leaveOutRepeats(sweep, {});
        // Runs with no word of a seed may differ in anything that their configs leave out.
        if (std::ranges::count(sweep.columns, ConfigColumn::Role::Seed, &ConfigColumn::role) > 0)
            sweep.closeCall = closeCallAmong(
                sweep.ranking, rankGroups(sweep.ranking, Grouping::bySettings(sweep.columns, sweep.subjects)));
        return sweep;
    }
    return Grouping::of(groupBy, subjects).map([&](const Grouping& grouping) {
        leaveOutRepeats(sweep, grouping);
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
