#include "stepwatch/record/capture_policy.h"

#include "stepwatch/base/text/glob.h"

#include <algorithm>

namespace stepwatch {

bool CapturePolicy::captures(std::string_view metric) const
{
    return (!metricsToCapture || anyGlobMatches(*metricsToCapture, metric)) &&
           !anyGlobMatches(metricsToExclude, metric);
}

Result<void> CapturePolicy::validate() const
{
    if (saveInterval && *saveInterval < 1)
        return failure("save_interval: use 1 or more, or none to save at fixed steps only");
    if (historyInterval && *historyInterval < 1)
        return failure("history_interval: use 1 or more, or none to keep no history");
    const auto isPastLimit = [](const std::vector<std::string>& patterns) {
        return patterns.size() > 10'000 ||
               std::ranges::any_of(patterns, [](const std::string& pattern) { return pattern.size() > 4096; });
    };
    const std::string limit = "the limit is 10,000 patterns of 4,096 bytes each";
    if (metricsToCapture && isPastLimit(*metricsToCapture))
        return failure(Error::inOption("metrics_to_capture", limit));
    if (isPastLimit(metricsToExclude))
        return failure(Error::inOption("metrics_to_exclude", limit));
    return {};
}

} // namespace stepwatch
