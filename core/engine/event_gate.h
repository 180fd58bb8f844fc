#pragma once

#include "stepwatch/model/run.h"

#include <map>
#include <optional>
#include <vector>

namespace stepwatch {

/// Something that has just happened in a run.
struct RunEvent {
    std::string run;
    std::string path;
    Incident incident;
    std::size_t omitted = 0; ///< Others like it, since the last that was let through.
    std::string id = {};     ///< The run's.

    static RunEvent of(const Run& run, Incident incident)
    {
        return {run.name, run.path, std::move(incident), 0, run.id};
    }

    /// The rule's, or else the metric's.
    const std::string& name() const { return incident.rule.empty() ? incident.metric : incident.rule; }

    Json json() const;
};

/// Bounds a storm of events. Each run has an allowance for each kind and severity of incident and for each rule, so
/// that a storm of one hides no other. Times are steady seconds.
class EventGate {
public:
    static constexpr double burst = 20;
    static constexpr double secondsForAnother = 30;

    /// Nothing if it is held back.
    std::optional<RunEvent> pass(RunEvent event, double now);

    /// For each allowance that has grown back, the last event that it held, standing for the others. With an infinite
    /// `now`, all of those.
    std::vector<RunEvent> release(double now);

private:
    struct Allowance {
        double left = burst;
        double countedAt = 0;
        std::optional<RunEvent> held = {};

        bool spend(double now);
    };

    std::map<std::tuple<std::string, std::string, Incident::Kind, Incident::Severity, std::string>, Allowance>
        m_allowances;
};

} // namespace stepwatch
