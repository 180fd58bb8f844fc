#pragma once

#include "stepwatch/export/selection.h"

namespace stepwatch {

/// The points of one training attempt, with a series for each selected metric. A metric that it lacks is empty.
using AttemptPoints = std::vector<Series>;

AttemptPoints survivingAttempt(const SelectedRun& selected);

/// The run's abandoned branches, grouped so that branches that were logged together form one attempt.
std::vector<AttemptPoints> abandonedAttempts(const SelectedRun& selected);

/// Walks the selected metrics of one run together, step by step.
class StepRows {
public:
    struct Cell {
        std::size_t metric = 0; ///< An index into the selected run's metrics.
        double value = 0;
    };

    StepRows(const AttemptPoints& attempt, const ExportFilter& filter);

    /// Moves to the next step that has a point. False at the end.
    bool next();

    Step step() const { return m_step; }

    double time() const { return m_time; } ///< The first time among this step's points; NaN if none has one.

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
