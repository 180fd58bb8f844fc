#pragma once

#include "stepwatch/base/result.h"
#include "stepwatch/base/text/numbers.h"
#include "stepwatch/model/media.h"

#include <span>
#include <string>
#include <vector>

namespace stepwatch {

struct Histogram {
    std::vector<double> edges; ///< Finite and non-decreasing, with one more than `counts`. Empty if `counts` is.
    std::vector<double> counts;

    double total() const;

    /// The value below which `share` of the total lies, assuming evenly filled buckets. NaN for an empty histogram.
    double quantile(double share) const;
};

struct Table {
    struct Cell {
        std::string text;
        double number = notANumber; ///< The cell's value for sorting, if it is a number.
    };

    std::vector<std::string> columns;
    std::vector<std::vector<Cell>> rows; ///< Each row has one cell per column.
};

/// The decoded content of one item. `histogram` or `table` is filled according to its kind; a curve is a table of
/// thresholds.
struct MediaContent {
    /// The item as a file would hold it. It is valid UTF-8 for a text, and empty for a histogram.
    std::string bytes;
    std::string extension;
    std::string caption = {};
    Histogram histogram = {};
    Table table = {};
};

/// Reads and decodes items of one kind, and gives a result for each. It waits for files.
using MediaReader = std::vector<Result<MediaContent>> (*)(MediaKind kind, std::span<const MediaItem> items);

} // namespace stepwatch
