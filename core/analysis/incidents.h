#pragma once

#include "stepwatch/analysis/divergence.h"
#include "stepwatch/analysis/verdicts/machine_verdicts.h"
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
        std::size_t count = 0; ///< Of a spike, its high values; of NaNs, those in a row at its end.
        double usual = 0;      ///< The level before a spike; 0 if the metric was too noisy to have one.
    };

    struct Findings {
        Series seen;
        std::vector<Stretch> spikes;
        std::vector<Stretch> nonFinite;
        std::optional<Incident> divergence = {};
    };

    /// How one metric is judged. It depends on the run's other metrics too.
    struct Standard {
        MetricRole role = MetricRole::Unknown;
        bool isErratic = false; ///< It leaps and drifts in a healthy run, as in reinforcement learning or a GAN.
        DivergenceRule divergence = {};

        bool operator==(const Standard&) const = default;
    };

    struct Scan {
        Standard standard;
        MetricPtr seen = {};
        Findings surviving = {};
        std::vector<Findings> abandoned = {};
    };

    static std::size_t rewind(std::vector<Stretch>& stretches, std::size_t from);
    void chooseStandards(const Run& run);
    void scanAgain(Scan& scan, const MetricHistory& metric) const;
    void findSpikes(const Series& series, std::size_t from, const Standard& standard,
                    std::vector<Stretch>& stretches) const;
    static void findNonFinite(const Series& series, std::size_t from, const Standard& standard,
                              std::vector<Stretch>& stretches);

    SpikeRule m_rule;
    MachineVerdicts m_machineVerdicts;
    TextMap<Scan> m_scans;
    std::size_t m_metricCount = 0; ///< Of the run when the standards were chosen.
};

/// Whether finding incidents takes all the points of a metric, and not only its NaNs.
bool isWatchedForGrowth(std::string_view metric);

/// For LibraryOptions.
inline IncidentFinder defaultIncidentFinder()
{
    return [tracker = IncidentTracker()](const Run& run) mutable { return tracker.update(run); };
}

/// The incidents that a run has now and did not have `before`, less those that a resume has rolled back. One that has
/// turned major is new again.
std::vector<Incident> newIncidents(const Run& before, const Run& now);

/// The major ones among `newIncidents`, if the run was live `before`. Older trouble is no news.
std::vector<Incident> newFaults(const Run& before, const Run& now);

} // namespace stepwatch
