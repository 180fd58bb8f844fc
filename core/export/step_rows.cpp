#include "stepwatch/export/step_rows.h"

namespace stepwatch {

StepRows::StepRows(const SelectedRun& selected, const ExportFilter& filter)
    : m_filter(filter), m_positions(selected.metrics.size())
{
    for (const MetricPtr& metric : selected.metrics) {
        m_series.push_back(filter.range(metric->points));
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
