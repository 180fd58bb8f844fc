#pragma once

#include "stepwatch/model/run.h"

namespace stepwatch {

/// A spike, in a loss or a gradient norm, lies over `sigmas` standard deviations above the mean of the previous
/// `window` finite values. The defaults are OLMo-core's. Nothing is judged before 32 values, or a shorter window, have
/// come, and the deviation counts as at least 0.1% of the mean.
struct SpikeRule {
    double sigmas = 6;
    std::size_t window = 128; ///< At least 2.
};

/// Finds one run's incidents as its points arrive. Only new points are examined. Not thread-safe.
class IncidentTracker {
public:
    IncidentTracker() = default;

    explicit IncidentTracker(SpikeRule rule) : m_rule(rule) {}

    /// All of the run's incidents, by step.
    std::vector<Incident> update(const Run& run);

private:
    struct Stretch {
        Incident incident;
        std::size_t first = 0;
        std::size_t last = 0;
    };

    struct Findings {
        Series seen;
        std::vector<Stretch> spikes;
        std::vector<Stretch> nonFinite;
    };

    struct Scan {
        MetricPtr seen;
        bool maySpike = false;
        Findings surviving;
        std::vector<Findings> abandoned;
    };

    static std::size_t rewind(std::vector<Stretch>& stretches, std::size_t from);
    void scanAgain(Scan& scan, const MetricHistory& metric) const;
    void findSpikes(const Series& series, std::size_t from, std::vector<Stretch>& stretches) const;
    static void findNonFinite(const Series& series, std::size_t from, std::vector<Stretch>& stretches);

    SpikeRule m_rule;
    TextMap<Scan> m_scans;
};

/// For LibraryOptions.
inline IncidentFinder defaultIncidentFinder()
{
    return [tracker = IncidentTracker()](const Run& run) mutable { return tracker.update(run); };
}

/// The incidents that a run has now and did not have `before`, less those that a resume has rolled back.
std::vector<Incident> newIncidents(const Run& before, const Run& now);

/// The trouble that a run has now and did not have `before`, if it was live then. Older trouble is no news.
std::vector<Incident> newTrouble(const Run& before, const Run& now);

} // namespace stepwatch
