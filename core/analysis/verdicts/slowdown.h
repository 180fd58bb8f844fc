#pragma once

#include "stepwatch/model/run.h"

namespace stepwatch {

/// A stretch of training, long enough to have a speed.
struct PaceBlock {
    Point from;
    Point to;
    std::size_t intervals = 0;
    /// Its length, with its slowest interval counted at the pace of the next slowest. That leaves out a pause for an
    /// evaluation or a checkpoint.
    double seconds = 0;
    double throughput = notANumber; ///< The mean of the logged throughput.

    double steps() const { return static_cast<double>(to.step) - static_cast<double>(from.step); }

    double stepsPerSecond() const { return steps() / seconds; }
};

/// Finds lasting falls of a run's speed for which its GPUs' samples hold evidence. Only new points are examined.
class SlowdownTracker {
public:
    /// `steps` is a curve of the run, whose times rise. `throughput` is the logged one, and may be null.
    const std::vector<Incident>& update(const Run& run, const Series& steps, const MetricPtr& throughput);

private:
    /// A slowdown that has not ended, and the speeds from which it fell.
    struct Ongoing {
        bool isInSteps = true; ///< Otherwise only the logged throughput fell.
        double usual = 0;
        std::size_t recoveredBlocks = 0;
    };

    void addInterval(const Point& from, const Point& to);
    void judgeBlock(const Run& run, const MetricPtr& throughput);

    Series m_seen;
    std::string m_throughputName;
    std::vector<Step> m_resumes;
    std::size_t m_next = 1; ///< The first point whose interval has not been examined.

    PaceBlock m_block;         ///< The one being filled.
    double m_slowestPace = 0;  ///< Of its intervals, in seconds a step.
    double m_slowestSteps = 0; ///< The steps in that interval.
    double m_nextSlowestPace = 0;

    std::vector<PaceBlock> m_recent; ///< The last blocks of the present launch.
    std::optional<Ongoing> m_ongoing;
    std::vector<Incident> m_incidents;
};

/// Whether the metric may tell how much work a step is: a batch size or a sequence length.
bool namesWorkPerStep(std::string_view metric);

} // namespace stepwatch
