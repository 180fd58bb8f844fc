#pragma once

#include "stepwatch/base/types.h"
#include "stepwatch/formats/console/units.h"

#include <optional>
#include <string_view>

/// The tokens of the generic line reader. Each `take` function consumes input only when it succeeds.
namespace stepwatch {

struct PrintedCount {
    Step whole = 0;
    double exact = 0;
    std::optional<Step> total;
    bool isClosed = false; ///< The count was all that its brackets held.
};

/// Takes a count: `12`, `0012/2140`, `[ 10/ 600]`, `3 of 10`, `#7` or `"10"`; with `mayBeFractional` also `1.5`.
std::optional<PrintedCount> takePrintedCount(std::string_view& text, bool mayBeFractional);

struct PrintedNumber {
    double value = 0;
    std::string_view text;
    PrintedUnit unit = {};
    std::optional<double> mean = {};   ///< The average that is printed in brackets after the number.
    std::optional<double> second = {}; ///< A second number, printed after a slash.
};

/// Takes a number with what belongs to it: quotes, a unit, a spread (`0.5+0.01`), an average in brackets (`0.5 (0.6)`).
/// A list is accepted if all its numbers are equal, as learning rates often are. `96/100 (96%)` gives the percentage,
/// and `3m 20s` gives seconds.
std::optional<PrintedNumber> takePrintedValue(std::string_view& text);

/// Takes a fraction such as `901/1000` or `3.5/16.0GB`, whose value is its first part, or a pair such as `0.25/0.03`.
std::optional<PrintedNumber> takeSlashedPair(std::string_view& text);

/// Takes a value that is not a number: a word, a duration, or something in quotes or brackets.
std::string_view takeText(std::string_view& text);

bool startsWithNumber(std::string_view text);

/// Whether `text` starts with a duration such as `0:06:00`, `1 day, 2:03:04` or `3m 20s`.
bool startsWithDuration(std::string_view text);

} // namespace stepwatch
