#pragma once

#include "stepwatch/base/limits.h"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace stepwatch {

/// Splitting stops one past this, which leaves room for the limit on metrics to speak first.
constexpr std::size_t maximumCells = 2 * limits::metricsPerRun;

/// For a row with more than that.
std::string tooManyColumns();

/// The cells of a line, unquoted and trimmed; nothing if a quoted cell runs on into the next line.
std::optional<std::vector<std::string>> splitCells(std::string_view line, char delimiter);

enum class DecimalMark { Unknown, Point, Comma };

/// A number as a spreadsheet or a person wrote it: `0,5`, `1.234,5`, `1 234`, `12%`, `tensor(0.5)`.
struct SpelledNumber {
    std::optional<double> withPoint; ///< If the point is the decimal mark and commas group thousands.
    std::optional<double> withComma; ///< The other way round.

    static SpelledNumber read(std::string_view cell);

    explicit operator bool() const { return withPoint || withComma; }

    /// The decimal mark that this spelling proves, if it does.
    DecimalMark proves() const;

    /// `1,234` and `1.234` are.
    bool isAmbiguous() const;
};

} // namespace stepwatch
