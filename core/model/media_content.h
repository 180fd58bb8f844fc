#pragma once

#include "stepwatch/base/result.h"
#include "stepwatch/base/text/numbers.h"
#include "stepwatch/model/media.h"

#include <span>
#include <string>
#include <vector>

namespace stepwatch {

struct Histogram {
    std::vector<double> edges; ///< Finite, never falling, and one more than the counts; or none, with no counts.
    std::vector<double> counts;

    double total() const;

    /// The value below which that share of all lies, taking each bucket to be filled evenly. NaN if it is empty.
    double quantile(double share) const;
};

struct Table {
    struct Cell {
        std::string text;
        double number = notANumber; ///< What it sorts by, if it is one.
    };

    std::vector<std::string> columns;
    std::vector<std::vector<Cell>> rows; ///< Each as long as the columns.
};

/// One item, read. Of `histogram` and `table`, only that of its kind is filled; a curve is a table of thresholds.
struct MediaContent {
    /// As a file holds it. For a text that is valid UTF-8, and for a histogram it is empty.
    std::string bytes;
    std::string extension;
    std::string caption = {};
    Histogram histogram = {};
    Table table = {};
};

/// Reads and decodes items of one kind, and gives a result for each. It waits for files.
using MediaReader = std::vector<Result<MediaContent>> (*)(MediaKind kind, std::span<const MediaItem> items);

} // namespace stepwatch
