#pragma once

#include "stepwatch/formats/notebooks/saved_cells.h"
#include "stepwatch/formats/parsed_run.h"

namespace stepwatch {

class LinePatterns;

struct CellReading {
    std::shared_ptr<const LinePatterns> patterns;
    ReadingChoice choice;
    bool takesAnyCurve = false; ///< Whether a curve is a training even if nothing in it is named like a result.
};

/// Makes a run of each training in the cells' output, named after its cell.
///
/// Steps that start over begin another training, since a kernel cannot be restarted within a cell. A training that
/// starts in the middle of its steps goes on with the latest one that has the same main metric.
Contents trainingsIn(std::span<const SavedCell> cells, const CellReading& reading);

} // namespace stepwatch
