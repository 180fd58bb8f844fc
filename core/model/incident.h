#pragma once

#include "stepwatch/base/types.h"

#include <string>
#include <vector>

namespace stepwatch {

/// The ranks of a job that stood at the same place in their code.
struct StackGroup {
    std::vector<int> ranks;
    std::vector<std::string> frames; ///< Each like `train.py:41 in step`.

    bool operator==(const StackGroup&) const = default;

    template <typename Archive>
    void serialize(Archive& archive)
    {
        archive(ranks, frames);
    }
};

struct Incident {
    enum class Kind { Spike, NonFinite, Resume, Stalled, Crashed, Unfinished, Alert, Diverged, RunningOut, Slow };
    /// Only major incidents change exit statuses, badges and notifications.
    enum class Severity { Major, Minor };

    Kind kind = Kind::Spike;
    std::string metric; ///< Empty if the incident concerns the whole run.
    Step step = 0;
    Step lastStep = 0; ///< The last step of an incident that spans several steps.
    std::string detail;
    bool abandoned = false; ///< The incident is on a branch that a resume abandoned.
    double strength = 0;    ///< The size of a spike's first point, in standard deviations.
    std::string rule = {};  ///< The name of an alert's rule. `metric` is then the first one in its condition.
    Severity severity = Severity::Major;
    /// Of a stall, where the ranks stand, smallest group first. Of a crash, the traceback of the first rank that
    /// failed.
    std::vector<StackGroup> stacks = {};

    bool isMajor() const { return severity == Severity::Major; }

    /// A spike, a NaN or a divergence, which others of those close by may share a cause with.
    bool isInAMetric() const { return kind == Kind::Spike || kind == Kind::NonFinite || kind == Kind::Diverged; }

    /// Identifies the incident within its run, and stays the same as `lastStep` grows.
    std::string key() const;

    template <typename Archive>
    void serialize(Archive& archive)
    {
        archive(kind, metric, step, lastStep, detail, abandoned, strength, rule, severity, stacks);
    }
};

std::string_view incidentKindName(Incident::Kind kind);
std::string_view severityName(Incident::Severity severity);

/// Describes an incident: "spike in train/loss at step 1,200: 12.5, where about 2.4 was usual".
std::string describeIncident(const Incident& incident);

} // namespace stepwatch
