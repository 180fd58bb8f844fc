#pragma once

#include "stepwatch/formats/steps/row.h"

namespace stepwatch {

/// Makes one writer of the ranks that share a file. The first row at each place stands, or that of a lower rank right
/// after it. A rank that lags is no resume; only one that goes back on itself is.
class RankFilter {
public:
    static constexpr std::string_view remark =
        "several ranks write the same steps with other values; the value of one rank stands at each";

    /// `lead` is the name that marks rows like this one, and `value` its number.
    bool admits(const Row& row, Step rank, NameId lead, double value);

    bool sawDifference() const { return m_sawDifference; }

    template <typename Archive>
    void serialize(Archive& archive)
    {
        archive(m_kinds, m_sawDifference);
    }

private:
    /// The epoch, the count, and how many rows before had both.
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
        std::map<Place, double> recent; ///< The rows that stand. The last is the furthest.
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
