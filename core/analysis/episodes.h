#pragma once

#include "stepwatch/model/run.h"

namespace stepwatch {

/// Incidents in metrics that lie close together in steps, and so likely have one cause. Any other stands alone.
struct Episode {
    std::vector<Incident> incidents; ///< In the order in which they began; at one step, the strongest first.
    Step lastStep = 0;

    const Incident& first() const { return incidents.front(); }

    bool isMajor() const { return std::ranges::any_of(incidents, &Incident::isMajor); }

    /// "spike", "spike, non-finite", or "spike (minor)".
    std::string kinds() const;
    std::size_t metricCount() const;
    /// The first incident of each of the next `count` metrics that moved, and that of the training loss if it came
    /// later.
    std::vector<const Incident*> followers(std::size_t count) const;
    /// Says whether a resume has rolled the episode back, and names the last checkpoint before it.
    std::string wayBack(const Run& run) const;
    /// The first incident's detail, what followed it, and where the run could be taken back to.
    std::string describe(const Run& run) const;
};

/// Groups incidents into episodes, sorted by step. Two incidents are close if they are within 32 points of the run's
/// busiest metric, or within 3 points of either one's own metric.
std::vector<Episode> episodesOf(const Run& run, std::span<const Incident> incidents);

} // namespace stepwatch
