#pragma once

#include "stepwatch/record/capture_policy.h"
#include "stepwatch/runs/merge/merge.h"

namespace stepwatch {

/// Steps during which a policy was in force that does not record everything.
struct PolicyPeriod {
    StepRange steps;
    std::shared_ptr<const CapturePolicy> policy;

    bool leavesOutMedia(std::string_view name) const { return !policy->enabled || !policy->captures(name); }

    bool leavesOutMetric(std::string_view name) const { return !policy->historyInterval || leavesOutMedia(name); }
};

/// What a run's journals say of its policies.
struct PolicyPeriods {
    std::vector<PolicyPeriod> surviving;
    std::vector<PolicyPeriod> abandoned;
    bool hasResumed = false; ///< Then a step file may be left from an earlier attempt.
};

PolicyPeriods policyPeriodsOf(std::span<const Contribution> contributions);

/// `metric`, with the points that a lesser source of that `authority` has in its gaps.
MetricPtr withGapsFilled(const MetricPtr& metric, const Series& offered, Authority authority,
                         const PolicyPeriods& periods);

/// Gives the merged metrics and media of `run` the gaps that the policies in its journals left.
void markGaps(const PolicyPeriods& periods, std::span<const Contribution> contributions, Run& run);

} // namespace stepwatch
