#pragma once

#include "stepwatch/analysis/x_axis.h"
#include "stepwatch/control/policy_control.h"
#include "stepwatch/model/run.h"

namespace stepwatch {

std::optional<std::string> policyTextOf(const Run& run);

/// Whether a recorder may be writing the run, though its status has not been read yet.
bool awaitsStatus(const Run& run);

/// `ownText` is what the caller has just written, if the snapshot does not show it yet.
PolicyReport policyReportOf(const Run& run, const std::optional<std::string>& ownText = {});

/// The metrics and media that the runs have logged or their recorders have seen, captured or not, in natural order.
std::vector<std::string> capturableNames(std::span<const RunPtr> runs);

/// The logged metrics that serve as x axes in these runs, because the trainer declared them or they are among `shown`.
std::vector<std::string> axisMetrics(std::span<const RunPtr> runs, std::span<const XAxis> shown);

/// Describes the next saves, and how much the policy would write in the rest of the run.
std::string forecastText(const CapturePolicy& policy, const Run& run, std::span<const std::string> names);

/// The policies that the run has had, newest first, each with a line that describes it.
std::vector<std::pair<std::string, CapturePolicy>> earlierPolicies(const Run& run);

} // namespace stepwatch
