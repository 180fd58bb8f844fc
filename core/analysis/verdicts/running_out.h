#pragma once

#include "stepwatch/model/run.h"

namespace stepwatch {

/// Forecasts whether one kind of resource will run out, on any device, before a run's planned end.
///
/// The samples are judged at fixed moments of the latest launch, so the answer does not depend on how they arrived. A
/// forecast begins by a strict standard and lasts by a lenient one, so that it does not come and go.
class ShortageTracker {
public:
    enum class Resource { NodeMemory, GpuMemory, Disk };

    explicit ShortageTracker(Resource resource) : m_resource(resource) {}

    /// `steps` is a curve of the run, whose times rise.
    std::optional<Incident> update(const Run& run, const Series& steps);

private:
    Resource m_resource;
    double m_launchedAt = notANumber;
    std::optional<Step> m_plan;
    double m_judgedAt = 0; ///< In seconds since the launch's first step.
    bool m_hasEnded = false;
    std::optional<Incident> m_incident;
};

} // namespace stepwatch
