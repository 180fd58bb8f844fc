#pragma once

#include "stepwatch/export/selection.h"

namespace stepwatch {

/// For each selected metric of a run, its points in one attempt at training; none if it has none there.
using AttemptPoints = std::vector<Series>;

AttemptPoints survivingAttempt(const SelectedRun& selected);

/// The abandoned branches, with those that were logged together in one attempt.
std::vector<AttemptPoints> abandonedAttempts(const SelectedRun& selected);

/// Walks the selected metrics of one run together, step by step.
class StepRows {
public:
    struct Cell {
        std::size_t metric = 0; ///< Its place in the selected run's list.
        double value = 0;
    };

    StepRows(const AttemptPoints& attempt, const ExportFilter& filter);

    /// Moves to the next step that has a point. False at the end.
    bool next();

    Step step() const { return m_step; }

    double time() const { return m_time; } ///< The first that a point of this step has; NaN if none has.

    const std::vector<Cell>& cells() const { return m_cells; } ///< In the order of the metrics.

private:
    void queue(std::size_t metric);

    const ExportFilter& m_filter;
    std::vector<Series> m_series;
    std::vector<std::size_t> m_positions;
    std::vector<std::pair<Step, std::size_t>> m_heap;
    std::vector<Cell> m_cells;
    Step m_step = 0;
    double m_time = notANumber;
};

} // namespace stepwatch
