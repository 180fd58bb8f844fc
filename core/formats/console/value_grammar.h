#pragma once

#include "stepwatch/formats/console/line_template.h"

/// The forms in which one value or one count is printed. Each function works on the front of a shape, and consumes it
/// only when it succeeds.
namespace stepwatch {

struct ValueForm : LineTemplate::Value {
    Slot second = noSlot;       ///< A second value under the same name, as in `0.25 / 0.5`.
    std::size_t qualifiers = 0; ///< See LineTraits.
};

/// Takes a number with what belongs to it: quotes, `tensor(…)`, a unit, a spread (`0.5+0.01`), an average in brackets
/// (`0.5 (0.6)`). It may also be a list, or a duration such as `3m 20s`. `96/100 (96%)` gives the percentage.
std::optional<ValueForm> takeValueForm(std::string_view& shape, const SlotFinder& slots);

/// Takes a fraction such as `901/1000` or `3.5/16.0GB`, whose value is its first part, or a pair such as `0.25/0.03`.
std::optional<ValueForm> takeSlashedForm(std::string_view& shape, const SlotFinder& slots);

/// Takes a count: `12`, `0012/2140`, `[ 10/ 600]`, `3 of 10`, `#7` or `"10"`; with `mayBeDecimal` also `1.5` or
/// `1e+06`.
LineTemplate::Count takeCountForm(std::string_view& shape, const SlotFinder& slots, bool mayBeDecimal);

/// Takes a value that is not a number: a word, a duration, or something in quotes or brackets.
std::string_view takeTextForm(std::string_view& shape);

/// Whether a number comes next, perhaps as `+2` or `tensor(2)`.
bool startsWithNumber(std::string_view shape);

} // namespace stepwatch
