#pragma once

#include "stepwatch/series/column_file.h"

#include <functional>

namespace stepwatch {

/// Limits what is loaded, for a caller that does not need every point.
struct LoadFilter {
    /// Says which metrics keep all their points; null means all. Any other metric keeps its first and last points, and
    /// those of the latest read while it is followed.
    std::function<bool(std::string_view metric)> wantsWhole = {};
    /// The file to which the points of fully kept metrics are moved from the heap. May be null.
    std::shared_ptr<ColumnFile> columns = {};
    /// Whether a run whose name begins with `start` may be wanted; null means all. Folders that can hold no wanted run
    /// are not read.
    std::function<bool(std::string_view start)> wantsRuns = {};
    /// Is told the name of each file in a folder whose path `wantsRuns` rejects, on any thread. May be null.
    std::function<void(std::string_view name)> onUnwantedFile = {};
};

} // namespace stepwatch
