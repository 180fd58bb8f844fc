// This file has RowCollector's ways to store a row: by its RowPlacer, among sorted rows, by position or as abandoned.

#include "stepwatch/formats/tables/row_collector.h"

#include <fmt/format.h>

namespace stepwatch {

void RowCollector::storeIn(Group& group)
{
    const bool isAbandoned = m_row.isAbandoned && m_numbers.counter;
    const bool hasValues = !m_numbers.values.empty();
    const Column main = hasValues ? mainColumn() : 0;
    const RowSequence* const sequence = hasValues && !isAbandoned ? inferShape(group, main) : nullptr;
    if (m_betterOptions)
        return;
    const std::optional<Counter> counter = m_numbers.counter;
    if (!isAbandoned && m_options.shape.byPosition.empty() && m_options.shape.order != TablePlan::Order::Sorted)
        [[likely]]
        return placeRow(group, sequence);
    const std::optional<Step> step = counter ? counter->count : wholeStep(m_numbers.epoch.value_or(notANumber));
    const auto& byPosition = m_options.shape.byPosition;
    const auto sharing =
        byPosition.empty() || !hasValues ? byPosition.end() : byPosition.find(prefixedName(group, main));
    if (sharing != byPosition.end() && sharing->second && counter) {
        const std::string why = fmt::format("most rows of '{}' share their '{}', and no column tells them apart",
                                            excerpt(sharing->first), excerpt(m_meanings[counter->name].name));
        if (!m_remarkedOn.contains(main))
            remarkOnce(main, why + "; they are drawn by position");
        if (group.parsedRun.step.words.empty())
            group.parsedRun.step = {StepMeaning::Unit::Position, "the row's position, since " + why};
        if (!m_meanings[counter->name].isToolsOwn)
            m_numbers.values.emplace_back(counter->name, static_cast<double>(counter->count));
        return storeAt(group, group.positions[main]++, Storing::ByPosition);
    }
    if (isAbandoned && step)
        return storeAt(group, *step, Storing::Abandoned);
    if (m_options.shape.order == TablePlan::Order::Sorted && step) {
        if (group.parsedRun.step.words.empty())
            group.parsedRun.step = {
                counter ? StepMeaning::Unit::Step : StepMeaning::Unit::Epoch,
                fmt::format("the column '{}'; the rows were put in its order",
                            m_meanings[counter ? counter->name : m_numbers.epochName.value_or(0)].name)};
        return storeAt(group, *step, Storing::Sorted);
    }
    placeRow(group, sequence);
}

void RowCollector::placeRow(Group& group, const RowSequence* sequence)
{
    const PlainRow plain{&group, m_numbers.counter ? m_numbers.counter->name : 0, m_numbers.values.size(),
                         !std::isnan(m_numbers.time), m_numbers.epoch.has_value()};
    if (!group.prefix.empty())
        renameCells(group);
    // The row held only an epoch, and another group stores that.
    if (m_numbers.values.empty() && !m_numbers.epochName)
        return;
    const RowPlacer::Verdict verdict = group.placer.add(m_numbers);
    if (verdict == RowPlacer::Verdict::StoredAtEarlierStep && !m_numbers.values.empty() && !m_remarkedOnMissingStep) {
        m_remarkedOnMissingStep = true;
        m_row.remark = "this row has no step; such rows are placed at the step of the row before";
    }
    if (group.placer.ranksDiffer() && !m_remarkedOnRanks) {
        m_remarkedOnRanks = true;
        m_row.remark = RankFilter::remark;
    }
    if (m_options.plan.takeLimitReached())
        m_contents.complain(std::string(StepPlan::limitRemark));
    if (m_options.plan.revised)
        improveOptions().plan = m_options.plan.forNextReading();
    if (group.placer.wasPlain() && m_numbers.counter && (sequence == nullptr || sequence->isCalm()) &&
        (group.storesEpoch || !m_numbers.epoch) && m_row.remark.empty() && m_row.fault.empty() && !m_row.hasStrayText)
        m_plain = plain;
}

/// Stores the row at a step that needs no RowPlacer.
void RowCollector::storeAt(Group& group, Step step, Storing storing)
{
    if (!group.prefix.empty())
        renameCells(group);
    if (m_numbers.counter && m_numbers.epoch && m_numbers.epochName)
        m_numbers.values.emplace_back(*m_numbers.epochName, *m_numbers.epoch);
    MetricTable& metrics = group.parsedRun.metrics;
    metrics.setIndexed(storing == Storing::ByPosition);
    for (const auto& [name, value] : m_numbers.values) {
        const Point point{step, value, m_numbers.time};
        const std::string& text = group.names[name].text;
        if (storing == Storing::Abandoned)
            metrics.addAbandoned(text, point);
        else if (const MetricTable::Id id = metrics.idOf(text);
                 storing == Storing::Sorted && id != MetricTable::refused)
            m_sortedPoints[{&group.parsedRun, id}].push_back(point);
        else
            metrics.add(id, point);
    }
    if (!m_defersSortedPoints)
        flush();
}

void RowCollector::flush()
{
    for (auto& [metric, points] : std::exchange(m_sortedPoints, {})) {
        const auto& [parsedRun, id] = metric;
        std::ranges::stable_sort(points, {}, &Point::step);
        // Of several points at one step the last in the file stands, as it would if they were inserted one by one.
        std::size_t kept = 0;
        for (std::size_t i = 0; i < points.size(); ++i) {
            if (i + 1 == points.size() || points[i + 1].step != points[i].step)
                points[kept++] = points[i];
            else if (sameValue(points[i].value, points[i + 1].value))
                parsedRun->tally.repeated += 1;
            else
                parsedRun->metrics.supersede(id, points[i]);
        }
        parsedRun->metrics.fill(id, std::span(points).first(kept));
    }
}

} // namespace stepwatch
