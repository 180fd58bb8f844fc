#pragma once

#include "stepwatch/formats/steps/row.h"

namespace stepwatch {

/// Filters the rows of several ranks that share a file, so that they read as one writer's. At each step the first row
/// is kept, unless a lower rank's follows immediately. A rank that lags is not a resume; only a rank whose own step
/// goes back is.
class RankFilter {
public:
    static constexpr std::string_view remark =
        "several ranks write the same steps with other values; the value of one rank stands at each";

    /// Returns whether to store the row. `lead` is the name that identifies this kind of row, and `value` is its
    /// number.
    bool admits(const Row& row, Step rank, NameId lead, double value);

    bool sawDifference() const { return m_sawDifference; }

    template <typename Archive>
    void serialize(Archive& archive)
    {
        archive(m_kinds, m_sawDifference);
    }

private:
    /// The epoch, the counter, and the number of earlier rows with the same epoch and counter.
    using Place = std::tuple<double, Step, std::size_t>;

    struct Writer {
        Place last;
        std::size_t launch = 0;

        template <typename Archive>
        void serialize(Archive& archive)
        {
            archive(last, launch);
        }
    };

    struct Kind {
        std::map<Step, Writer> writers;
        std::map<Place, double> recent; ///< The rows that were kept. The last entry is the furthest place.
        Step furthestRank = 0;
        std::size_t launch = 0;

        template <typename Archive>
        void serialize(Archive& archive)
        {
            archive(writers, recent, furthestRank, launch);
        }
    };

    std::map<std::pair<NameId, Split>, Kind> m_kinds;
    bool m_sawDifference = false;
};

} // namespace stepwatch
