#pragma once

#include "stepwatch/base/result.h"
#include "stepwatch/base/types.h"

#include <optional>
#include <string_view>
#include <vector>

namespace stepwatch {

/// What a recorder keeps and how often it saves. It can be changed while training runs.
struct CapturePolicy {
    /// Globs, by Python's `fnmatch` rules. nullopt captures every metric, and an empty list captures none.
    std::optional<std::vector<std::string>> metricsToCapture = {};
    /// A step file is written at multiples of this, and at each of the fixed steps.
    std::optional<Step> saveInterval = {};
    std::vector<Step> fixedSteps = {};
    /// The journal gets a line at multiples of this step. nullopt means never.
    std::optional<Step> historyInterval = 1;
    bool enabled = true;
    /// Globs for metrics to leave out, even if `metricsToCapture` matches them.
    std::vector<std::string> metricsToExclude = {};

    bool captures(std::string_view metric) const;

    /// Checks every field. An error names the field.
    Result<void> validate() const;

    bool operator==(const CapturePolicy&) const = default;
};

} // namespace stepwatch
