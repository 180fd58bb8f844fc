#pragma once

#include "stepwatch/base/result.h"

#include <vector>

namespace stepwatch {

/// The output that was saved with one cell of a Jupyter notebook.
struct SavedCell {
    std::size_t number = 0;               ///< Its position among all cells, from 1.
    std::string text = {};                ///< Its streams and plain displays, in order. It ends with a line end.
    std::vector<std::string> tables = {}; ///< The HTML of the tables that it displayed, other than a DataFrame's.
    std::string exception = {};           ///< The exception that ended it, as `Name: message`; empty if none did.
    bool hasEnded = false; ///< Another cell was run after it, so the notebook was not saved while this one ran.
    std::int64_t executionCount = 0; ///< Zero if it has none.
};

/// The cells that have output, from a notebook of format 3 or 4. Source code and pictures are skipped unparsed.
Result<std::vector<SavedCell>> savedCellsOf(std::string_view notebook);

} // namespace stepwatch
