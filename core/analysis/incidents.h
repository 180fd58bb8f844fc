#pragma once

#include "stepwatch/runs/run.h"

namespace stepwatch {

struct Incident {
    enum class Kind { Spike, NonFinite, Resume, Stalled, Crashed };

    Kind kind = Kind::Spike;
    std::string metric; ///< Empty for what concerns the whole run.
    Step step = 0;
    Step lastStep = 0; ///< A stretch is one incident.
    std::string detail;

    /// A resume is worth knowing of, but is no trouble.
    bool isTrouble() const { return kind != Kind::Resume; }

    /// Tells it from the run's others, and stays the same while a stretch grows.
    std::string key() const;
};

std::string_view incidentKindName(Incident::Kind kind);

/// "spike in train/loss at step 1,200: 12.5, where about 2.4 was usual"
std::string describeIncident(const Incident& incident);

/// Finds one run's incidents as its points arrive. Only new points are examined. Not thread-safe.
///
/// A spike, in a loss or a gradient norm, lies over 6 standard deviations above the mean of the previous 128 finite
/// values, as OLMo-core defines it. There must be 32 of them, and the deviation counts as at least 0.1% of the mean.
class IncidentTracker {
public:
    /// All of the run's incidents, by step.
    std::vector<Incident> update(const Run& run);

private:
    struct Stretch {
        Incident incident;
        std::size_t first = 0;
        std::size_t last = 0;
    };

    struct Scan {
        MetricPtr seen;
        bool maySpike = false;
        std::vector<Stretch> spikes;
        std::vector<Stretch> nonFinite;
    };

    static std::size_t rewind(std::vector<Stretch>& stretches, std::size_t from);
    static void findSpikes(const Metric& metric, std::size_t from, std::vector<Stretch>& stretches);
    static void findNonFinite(const Metric& metric, std::size_t from, std::vector<Stretch>& stretches);

    TextMap<Scan> m_scans;
};

/// "42%, 3h 5m left"; empty unless the total is known and not reached. `secondsPerStep` serves a run without times.
std::string progressText(const Run& run, double secondsPerStep = notANumber);

} // namespace stepwatch
