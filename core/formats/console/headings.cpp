#include "stepwatch/formats/console/headings.h"

#include <algorithm>

namespace stepwatch {

void Headings::note(const ConsoleLine& line, bool isData, bool givesResults)
{
    // Another library may print an epoch of its own beside its throughput.
    const bool givesEpoch = line.epoch && line.epochName.empty() && (!isData || !line.counter || givesResults);
    if (givesEpoch && line.epoch != m_epoch) {
        if (!m_epoch && m_meansWithoutEpoch > 0 && !m_plan.epochBeforeHeadings)
            m_plan.revise(m_plan.epochBeforeHeadings, std::optional(*line.epoch - 1));
        m_meansTotal.reset();
        m_label = Split::Unknown;
        m_epoch = line.epoch;
    }
    if (givesEpoch && line.epochTotal)
        m_epochTotal = line.epochTotal;
    if (line.counter && (isData || m_epoch))
        m_count.reset();
    if (!line.values.empty() || !line.unreadName.empty() || !line.unclear.empty())
        return;
    if (line.hasNamedCounter() && !m_epoch && std::ranges::count(line.words, ' ') < 2) {
        m_counterName = line.counter->name;
        m_count = line.counter->count;
        m_total = line.counter->total;
    }
    if (line.label != Split::Unknown) {
        m_label = line.label;
        m_words = line.words;
        m_underLabel.clear();
        m_evaluationCount = -1;
    }
}

bool Headings::inheritsLabel(const ConsoleLine& line, NameId first)
{
    const std::optional<Step> before = std::exchange(m_evaluationCount, std::nullopt);
    if (!isHeldOut(m_label) || line.label != Split::Unknown || line.style == LineStyle::Dictionary ||
        splitNamedIn(m_names[first].text) != Split::Unknown)
        return false;
    if (line.counter) {
        // An evaluation may print its batches just as training does, but it counts them from the beginning.
        const Step count = line.counter->count;
        const bool isBatch =
            before && m_trainingCount && count > *before && !line.epoch &&
            line.counter->form != PrintedCounter::Form::Bar && line.style != LineStyle::RunningMeans &&
            (before == -1 ? count <= *m_trainingCount / 2 : count <= m_trainingCount || count - 1 == before);
        m_evaluationCount = isBatch ? std::optional(count) : std::nullopt;
        return isBatch;
    }
    // With neither counters nor epochs, nothing would show where the training's lines begin again.
    if (!(m_trainingCount || m_epoch || m_count) || m_underLabel.size() == 64 ||
        std::ranges::count(m_underLabel, first) > 0)
        return false;
    m_underLabel.push_back(first);
    return true;
}

void Headings::complete(ConsoleLine& line, NameId first)
{
    if (inheritsLabel(line, first)) {
        line.label = m_label;
        line.words = line.words.empty() ? m_words : line.words;
    } else {
        // The summary below a series of `Test: [9/10]` lines is the evaluation's too.
        m_label = line.counter ? line.label : Split::Unknown;
        m_words.clear();
        m_underLabel.clear();
    }
    if (line.counter) {
        m_trainingCount = isHeldOut(line.label) ? m_trainingCount.value_or(0) : line.counter->count;
    } else if (!line.epoch && line.style != LineStyle::Dictionary) {
        // A name's first line settles whether it stands in a block below a counter.
        if (m_underCounter.try_emplace(first, m_count.has_value()).first->second && m_count)
            line.counter = {PrintedCounter::Form::Named, m_counterName, *m_count, m_total};
    }
}

bool Headings::adaptRunningMeans(Row& row)
{
    const Counter counter = std::exchange(row.counter, std::nullopt).value_or(Counter());
    const bool isFull = counter.count == counter.total;
    if (m_meansTotal && counter.total != m_meansTotal)
        row.label = Split::Validation;
    else if (isFull && m_epoch)
        m_meansTotal = counter.total;
    if (!m_epoch && isFull) {
        ++m_meansWithoutEpoch;
        row.epoch = m_plan.epochBeforeHeadings;
    }
    return m_epoch || isFull;
}

} // namespace stepwatch
