#pragma once

#include "stepwatch/analysis/verdicts/running_out.h"
#include "stepwatch/analysis/verdicts/slowdown.h"

#include <array>

namespace stepwatch {

/// Finds what one run's system samples tell, as its points arrive. A run without samples costs nothing.
class MachineVerdicts {
public:
    /// Adds shortages and slowdowns to `incidents`, and GPU errors to the details of a stall or a crash among them.
    void addTo(std::vector<Incident>& incidents, const Run& run);

private:
    std::size_t m_metricCount = 0; ///< Of the run when the names below were chosen.
    std::vector<std::string> m_trainingCurves;
    std::vector<std::string> m_throughputs;
    std::array<ShortageTracker, 3> m_shortages{ShortageTracker(ShortageTracker::Resource::NodeMemory),
                                               ShortageTracker(ShortageTracker::Resource::GpuMemory),
                                               ShortageTracker(ShortageTracker::Resource::Disk)};
    SlowdownTracker m_slowdowns;
};

/// Whether it is a slowdown, or a shortage of memory or disk space.
bool isMachineVerdict(const Incident& incident);

/// Whether such a verdict on a run as it is `now` is news. Its first step may have been revised since `before`.
bool isNewMachineVerdict(const Incident& verdict, const Run& before, const Run& now);

/// Whether these verdicts may need all the points of a metric.
bool isEvidenceForVerdicts(std::string_view metric);

} // namespace stepwatch
