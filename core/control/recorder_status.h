#pragma once

#include "stepwatch/control/slurm_job.h"
#include "stepwatch/control/steering.h"
#include "stepwatch/record/capture_policy.h"

#include <map>

namespace stepwatch {

enum class PolicyState { Applied, Pending, Rejected, Superseded, Uncontrolled, Ended, Unknown };

std::string_view policyStateName(PolicyState state);

/// A recorder's decision on the policy file that it read last.
struct PolicyVerdict {
    std::string hash;
    PolicyState state = PolicyState::Applied;
    std::string reason;
    Step appliedAtStep = 0; ///< The first step at which `effective` holds.
    CapturePolicy effective;
};

/// How much media the trainer has logged under one name, whether or not it was captured.
struct MediaCost {
    Step firstStep = 0;
    Step lastStep = 0;
    std::int64_t steps = 0; ///< The number of steps that had an item.
    std::int64_t bytes = 0;
};

/// The contents of status.json.
struct RecorderStatus {
    std::int64_t launch = 0;
    std::int64_t heartbeat = 0;
    CapturePolicy launchPolicy;
    PolicyVerdict verdict;
    std::optional<Step> lastStep;
    /// The next two are measured by the trainer's clock, which need not agree with the viewer's.
    double secondsSinceStep = 0;
    double longestPause = 0;
    bool ended = false;
    std::int64_t dropped = 0;
    std::vector<std::string> metricNames; ///< Every name that was logged, whether or not it is captured.
    std::map<std::string, MediaCost> media = {};
    Steering steering = {};
    std::vector<std::string> axes = {}; ///< The metrics that the trainer has declared as x axes of other metrics.
    SlurmJob slurm = {};

    /// Whether the step has stood still for much longer than the run's own pace.
    bool isStalled() const;

    static Result<RecorderStatus> parse(std::string_view text);
    std::string text() const;
};

/// How old a file may look while its writer is alive, since the writer's clock may differ from the reader's.
constexpr double firstSightMargin = 120;

/// Whether a recorder whose status file is this old has died, for a command that cannot wait and watch.
constexpr bool heartbeatLooksDead(double ageSeconds)
{
    return ageSeconds > firstSightMargin;
}

} // namespace stepwatch
