#include "stepwatch/export/step_rows.h"

#include <numeric>

namespace stepwatch {

AttemptPoints survivingAttempt(const SelectedRun& selected)
{
    return transformed(selected.metrics, &MetricHistory::points);
}

std::vector<AttemptPoints> abandonedAttempts(const SelectedRun& selected)
{
    // The metric with the most branches has seen the most attempts, so the others are matched with it.
    std::vector<std::size_t> order(selected.metrics.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(),
                             [&](std::size_t i) { return selected.metrics[i]->abandoned.size(); });
    std::vector<AttemptPoints> attempts;
    std::vector<Series> firstBranches;
    for (const std::size_t metric : order) {
        std::vector<Series> unmatched = firstBranches;
        for (const Series& branch : selected.metrics[metric]->abandoned) {
            const std::optional<std::size_t> match = branchLoggedWith(branch, unmatched);
            if (match) {
                unmatched[*match] = {};
            } else {
                attempts.emplace_back(selected.metrics.size());
                firstBranches.push_back(branch);
            }
            attempts[match.value_or(attempts.size() - 1)][metric] = branch;
        }
    }
    return attempts;
}

StepRows::StepRows(const AttemptPoints& attempt, const ExportFilter& filter)
    : m_filter(filter), m_positions(attempt.size())
{
    for (const Series& points : attempt) {
        m_series.push_back(filter.range(points));
        queue(m_series.size() - 1);
    }
}

void StepRows::queue(std::size_t metric)
{
    const Series& series = m_series[metric];
    std::size_t& position = m_positions[metric];
    while (position < series.size() && !m_filter.keepsStep(series.step(position)))
        ++position;
    if (position < series.size()) {
        m_heap.emplace_back(series.step(position), metric);
        std::ranges::push_heap(m_heap, std::greater());
    }
}

bool StepRows::next()
{
    if (m_heap.empty())
        return false;
    m_step = m_heap.front().first;
    m_time = notANumber;
    m_cells.clear();
    while (!m_heap.empty() && m_heap.front().first == m_step) {
        std::ranges::pop_heap(m_heap, std::greater());
        const std::size_t metric = m_heap.back().second;
        m_heap.pop_back();
        const Point point = m_series[metric].at(m_positions[metric]++);
        m_cells.push_back({metric, point.value});
        m_time = std::isnan(m_time) ? point.time : m_time;
        queue(metric);
    }
    return true;
}

} // namespace stepwatch
