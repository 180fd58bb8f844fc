#pragma once

#include "stepwatch/formats/console/shape_history.h"

namespace stepwatch {

/// Evidence, from the lines so far, that a file is a training log.
struct LogEvidence {
    std::size_t rows = 0;
    std::size_t stepsWithMetrics = 0; ///< Rows that name their step and a metric, with no prose.
    std::size_t countedResults = 0;   ///< Rows with a result or a boosting round, a counter of any kind, and no prose.
    std::size_t punctuatedSteps = 0;  ///< Rows such as `step: 1 | a: 2`, whatever their names.
    std::size_t countedRows = 0;      ///< Rows with a named counter and no prose, whose shape has come before.
    std::size_t changingResults = 0;  ///< Rows whose result differs from that of the shape's row before.
    std::size_t unclearMetrics = 0;   ///< Lines such as `step 1 loss: 3,25`.
    std::size_t taughtRows = 0;       ///< Rows that a user's pattern has read.

    /// Call before `shape` has noted the row.
    void note(const ConsoleLine& line, const Row& row, const ShapeState& shape, const NameBook& names);

    template <typename Archive>
    void serialize(Archive& archive)
    {
        archive(rows, stepsWithMetrics, countedResults, punctuatedSteps, countedRows, changingResults, unclearMetrics,
                taughtRows);
    }
};

} // namespace stepwatch
