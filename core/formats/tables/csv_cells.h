#pragma once

#include "stepwatch/base/limits.h"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace stepwatch {

/// Splitting stops one cell past this. It exceeds the limit on metrics, so that that limit is reported first.
constexpr std::size_t maximumCells = 2 * limits::metricsPerRun;

/// The message for a row with more than `maximumCells` cells.
std::string tooManyColumns();

/// Splits a line into unquoted, trimmed cells. Returns nullopt if a quoted cell continues on the next line.
std::optional<std::vector<std::string>> splitCells(std::string_view line, char delimiter);

enum class DecimalMark { Unknown, Point, Comma };

/// A number as a spreadsheet or a person wrote it: `0,5`, `1.234,5`, `1 234`, `12%`, `tensor(0.5)`.
struct SpelledNumber {
    std::optional<double> withPoint; ///< The value if the point is the decimal mark and commas group thousands.
    std::optional<double> withComma; ///< The value if the comma is the decimal mark and points group thousands.

    static SpelledNumber read(std::string_view cell);

    explicit operator bool() const { return withPoint || withComma; }

    /// The decimal mark that this spelling proves, if it does.
    DecimalMark proves() const;

    /// Whether the value depends on the decimal mark, as that of `1,234` or `1.234` does.
    bool isAmbiguous() const;
};

} // namespace stepwatch
