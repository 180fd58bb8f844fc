#pragma once

#include "stepwatch/base/text/numbers.h"

#include <array>
#include <span>
#include <string>
#include <string_view>

namespace stepwatch {

/// How the members of a group are summed up.
struct GroupStyle {
    enum class Centre { Mean, Median };
    enum class Band { Deviation, StandardError, Range };

    Centre centre = Centre::Mean;
    Band band = Band::Deviation;

    /// As workspaces and options spell them, in the order above.
    static constexpr std::array<std::string_view, 2> centreNames{"mean", "median"};
    static constexpr std::array<std::string_view, 3> bandNames{"deviation", "error", "range"};

    /// Describes the style: "mean ± standard deviation".
    std::string describe() const;
    bool operator==(const GroupStyle&) const = default;
};

struct GroupValue {
    double centre = notANumber;
    double low = notANumber; ///< `low` and `high` are the band; for a single member, both are its value.
    double high = notANumber;

    /// All of `values` must be finite.
    static GroupValue of(std::span<const double> values, const GroupStyle& style);
    /// Formats the band as "± 0.02" or "2.1 to 2.4"; empty if it has no width.
    std::string spreadText(const GroupStyle& style) const;
};

} // namespace stepwatch
