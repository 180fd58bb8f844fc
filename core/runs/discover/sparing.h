#pragma once

#include "stepwatch/series/column_file.h"

#include <functional>

namespace stepwatch {

/// For a reader that has no use for every point.
struct Sparing {
    /// Any other metric keeps its ends, and the points of the latest read while it is followed. Null keeps all whole.
    std::function<bool(std::string_view metric)> wantsWhole = {};
    /// Where the points of the whole ones go, off the heap. May be null.
    std::shared_ptr<ColumnFile> columns = {};
    /// Whether a run whose name starts so may be wanted. Folders that can hold none are not read. Null wants all.
    std::function<bool(std::string_view start)> wantsRuns = {};
};

} // namespace stepwatch
