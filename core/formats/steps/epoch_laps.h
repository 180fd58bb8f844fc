#pragma once

#include "stepwatch/formats/metric_table.h"

namespace stepwatch {

/// Makes the steps of a tracker's file run on, if its writer gave the batch within the epoch as the step. That shows
/// when the step of a metric named `epoch` falls while its value rises.
class EpochLaps {
public:
    /// `length` is that of an epoch as an earlier reading found it, or zero.
    explicit EpochLaps(Step length) : m_length(length) {}

    void seeEpoch(const Point& epoch);

    /// Non-zero once the file must be read again with this length.
    Step foundLength() const { return m_foundLength; }

    Step stepOf(MetricTable::Id id, Step written) { return m_length == 0 ? written : runOn(id, written); }

    template <typename Archive>
    void serialize(Archive& archive)
    {
        archive(m_length, m_foundLength, m_firstEpoch, m_lastEpoch, m_counts);
    }

private:
    struct Count {
        Step last = 0;
        Step offset = 0;

        template <typename Archive>
        void serialize(Archive& archive)
        {
            archive(last, offset);
        }
    };

    Step runOn(MetricTable::Id id, Step written);

    Step m_length;
    Step m_foundLength = 0;
    std::optional<Point> m_firstEpoch;
    Point m_lastEpoch;
    std::unordered_map<MetricTable::Id, Count> m_counts;
};

} // namespace stepwatch
