// This file has RowCollector's two ways to skip parsing rows: routes for BulkRowParser, and saving its state.

#include "stepwatch/formats/tables/row_collector.h"
#include "stepwatch/series/state_archive.h"

namespace stepwatch {

std::optional<RowRoute::Slot> RowCollector::slotFor(const Cell& cell) const
{
    using Role = ColumnMeaning::Role;
    using Rule = RowRoute::Rule;
    const ColumnMeaning& meaning = m_meanings[cell.column];
    const auto stored = [&](Rule rule) {
        const Group& group = *m_plain.group;
        const auto renamed = group.ids.find(cell.column);
        const NameId name = group.prefix.empty()         ? cell.column
                            : renamed == group.ids.end() ? NameIndex::none
                                                         : renamed->second;
        return RowRoute::Slot{cell.written, rule, group.placer.metricOf(name)};
    };
    const auto unstored = [&](Rule rule) { return RowRoute::Slot{cell.written, rule}; };
    switch (meaning.role) {
    case Role::Metric:
        return stored(cell.column == m_plain.counter ? Rule::Step : Rule::Any);
    case Role::Run:
        return wholeStep(cell.value) ? std::optional(unstored(Rule::SameWhole)) : std::nullopt;
    case Role::Step:
        return cell.column != m_plain.counter ? stored(Rule::Whole)
               : meaning.isToolsOwn           ? stored(Rule::Step)
                                              : unstored(Rule::Step);
    case Role::Epoch:
        return stored(Rule::SameWhole);
    case Role::TotalSteps:
        return unstored(Rule::SameWhole);
    case Role::Ignored:
        return unstored(Rule::Any);
    case Role::Time:
    case Role::MaybeTime:
        if (asUnixSeconds(cell.value))
            return unstored(Rule::Clock);
        if (meaning.role == Role::MaybeTime && !m_options.timeIsElapsed && cell.value < RowRoute::earliestDate)
            return stored(Rule::NoClock);
        return std::nullopt;
    default:
        return std::nullopt;
    }
}

std::optional<RowRoute> RowCollector::routeOf(std::string_view line, std::span<const Cell> cells) const
{
    if (m_plain.group == nullptr || m_options.onObject)
        return std::nullopt;
    RowRoute route{line, &m_plain.group->parsedRun.metrics, m_plain.group->placer.step()};
    route.slots.reserve(cells.size());
    std::size_t values = 0;
    std::size_t epochs = 0;
    bool hasTime = false;
    for (const Cell& cell : cells) {
        const std::optional<RowRoute::Slot> slot = cell.column == NameIndex::none ? std::nullopt : slotFor(cell);
        if (!slot)
            return std::nullopt;
        route.slots.push_back(*slot);
        const bool isEpoch = m_meanings[cell.column].role == ColumnMeaning::Role::Epoch;
        epochs += isEpoch ? 1 : 0;
        values += !isEpoch && slot->metric != MetricTable::refused ? 1 : 0;
        hasTime = hasTime || slot->rule == RowRoute::Rule::Clock;
    }
    // If the counts differ, part of the row came from the text between the numbers.
    const bool explainsAll =
        values == m_plain.values && hasTime == m_plain.hasTime && epochs == (m_plain.hasEpoch ? 1 : 0);
    return explainsAll ? std::optional(std::move(route)) : std::nullopt;
}

void RowCollector::transfer(StateArchive& archive)
{
    archive(m_options.plan, m_options.shape, m_options.opensWithSettings, m_options.dateOrder, m_headers, m_meanings,
            m_columns, m_keyValues, m_names, m_chosenStep, m_guessedStep, m_holdsSerialDates, m_lastElapsed,
            m_earlierLaunches, m_remarkedOn, m_hasValueColumn, m_hasRanks, m_sawAxis, m_sawMeasureWithoutAxis,
            m_sawJsonWithoutAxis, m_remarkedOnMissingStep, m_remarkedOnRanks, m_remarkedOnRevisions);
    archive.json(m_settings);
    for (ParsedRun& parsedRun : m_contents.parsedRuns)
        archive(m_parts.try_emplace(parsedRun.part, Part{&parsedRun}).first->second.groups);
    std::vector<std::tuple<std::string, std::string, std::string>> groups;
    groups.reserve(m_groups.size());
    for (const auto& [id, group] : m_groups)
        groups.emplace_back(id, group.parsedRun.part, group.prefix);
    archive(groups);
    for (const auto& [id, run, prefix] : groups) {
        Group& group =
            m_groups.try_emplace(id, *m_parts.at(run).parsedRun, prefix, m_options.plan, m_names).first->second;
        archive(group.prefixedNames, group.ids, group.placer, group.sequences, group.positions, group.storesEpoch);
    }
}

} // namespace stepwatch
