#pragma once

#include "stepwatch/series/series_builder.h"

namespace stepwatch {

/// Merges the points that two concurrent writers log for one metric. Where both have a step, the first writer's point
/// wins. It is incremental: a call costs only as much as the new points.
class Interleaver {
public:
    struct Merged {
        Series points;
        std::size_t conflicts = 0; ///< The number of steps at which the two writers differ.
        Step firstConflict = 0;
        std::vector<Series> displaced = {}; ///< The second writer's points at those steps.
    };

    Merged merge(const Series& first, const Series& second);

private:
    struct Place {
        std::size_t inFirst = 0;
        std::size_t inSecond = 0;
        std::size_t conflicts = 0;
        Step firstConflict = 0;
    };

    /// Advances past the lowest step. Returns its point, and whether only the second writer has it.
    std::pair<Point, bool> takeNext(Place& place) const;

    Series m_first;
    Series m_second;
    Place m_settled;
    /// The merged points up to `m_settled`; nullopt while the first writer has them all.
    std::optional<SeriesBuilder> m_points;
    SeriesBuilder m_displaced; ///< Up to `m_settled`.
};

} // namespace stepwatch
