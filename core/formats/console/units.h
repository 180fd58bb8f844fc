#pragma once

#include <string_view>

namespace stepwatch {

/// What is printed behind a number, if a tool may print the same quantity in another.
struct PrintedUnit {
    enum class Kind { None, Time, Bytes, Rate };

    Kind kind = Kind::None;
    double size = 0; ///< In seconds, bytes or things a second.
    bool mayBeMillions = false;

    /// `text` starts with the unit: `ms`, `s/it`, `it/s`, `GiB`.
    static PrintedUnit in(std::string_view text);

    bool operator==(const PrintedUnit&) const = default;
};

/// A word that may follow a number and belong to it: `ms`, `GB`, `samples/s`.
bool isUnitWord(std::string_view word);

/// `number` in the unit that its metric was first printed in, so that `950ms` and then `1.2s` is a rise.
double inFirstUnit(double number, PrintedUnit unit, PrintedUnit first);

} // namespace stepwatch
