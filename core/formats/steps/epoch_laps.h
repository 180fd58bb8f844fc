#pragma once

#include "stepwatch/formats/metric_table.h"

namespace stepwatch {

/// Makes the steps of a tracker's file cumulative, if its writer logged the batch within the epoch as the step. It
/// detects that when the step of a metric named `epoch` falls while its value rises.
class EpochLaps {
public:
    /// `length` is the number of steps in an epoch, as found by an earlier pass over the file; zero if unknown.
    explicit EpochLaps(Step length) : m_length(length) {}

    void seeEpoch(const Point& epoch);

    /// The epoch length that was detected. Once it is non-zero, the file must be read again with it.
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
