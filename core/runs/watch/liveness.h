#pragma once

#include "stepwatch/base/os/clock.h"
#include "stepwatch/model/run.h"

#include <array>

namespace stepwatch {

/// Judges whether a run is alive from how it changes, timed on the viewer's own clock.
///
/// Only the first call uses the age of the files, with a wide margin, since the writer's clock may differ.
class Liveness {
public:
    /// Call with each new snapshot of the run, and again as time passes. `modified` is when its newest file changed.
    RunState judge(const Run& run, double modified, const Clock& clock);

    /// Seconds since the run's last known sign of life.
    double quietFor(const Clock& clock) const { return clock.steady() - std::max(m_grewAt, m_beatAt); }

private:
    void observe(const Run& run, double modified, const Clock& clock);
    RunState judgeByActivity(const Run& run, const Clock& clock) const;
    double patience(const Run& run) const;

    bool m_seen = false;
    bool m_seenGrowing = false;
    bool m_seenBeating = false;
    bool m_wasLive = false; ///< When it last had no outcome.
    std::optional<double> m_endedAt;
    std::size_t m_points = 0;
    std::optional<Step> m_lastStep;
    std::pair<std::int64_t, std::int64_t> m_beat;
    double m_grewAt = 0;
    double m_steppedAt = -infinity;
    double m_beatAt = -infinity;
    double m_longestGap = 0;
    std::array<double, 8> m_recentGaps{};
};

} // namespace stepwatch
