#pragma once

#include <string_view>

namespace stepwatch {

/// The unit printed after a number, for quantities that a tool may print in varying units.
struct PrintedUnit {
    enum class Kind { None, Time, Bytes, Rate, Percent };

    Kind kind = Kind::None;
    double size = 0; ///< The unit's size in seconds, bytes or items per second.
    bool mayBeMillions = false;

    /// Parses the unit that `text` starts with: `ms`, `s/it`, `it/s`, `GiB`.
    static PrintedUnit in(std::string_view text);

    bool operator==(const PrintedUnit&) const = default;

    template <typename Archive>
    void serialize(Archive& archive)
    {
        archive(kind, size, mayBeMillions);
    }
};

/// Whether `word` is a unit that may follow a number: `ms`, `GB`, `samples/s`.
bool isUnitWord(std::string_view word);

/// Converts `number` to the unit that its metric was first printed in, so that `950ms` followed by `1.2s` is a rise.
double inFirstUnit(double number, PrintedUnit unit, PrintedUnit first);

} // namespace stepwatch
