#pragma once

#include "stepwatch/record/capture_policy.h"

#include <span>

/// What the capture editor works out as the user types.
namespace stepwatch {

/// Parses an interval of steps. An empty text or `none` means no interval, and `1k` is a thousand.
Result<std::optional<Step>> parseInterval(std::string_view text);

/// `100, 500, 1k`, sorted and without repeats. Empty or `none` gives none. `1,500` and `20,000` are refused, since
/// their commas may separate thousands.
Result<std::vector<Step>> parseStepList(std::string_view text);
std::string stepListText(std::span<const Step> steps);

/// Returns `policy` changed to capture `path` or not, while all other `names` stay as they were. `path` is a metric, or
/// a prefix that ends in a slash. Excluding it never excludes other metrics that are first logged later.
CapturePolicy withCaptured(CapturePolicy policy, const std::string& path, bool captured,
                           std::span<const std::string> names);

/// `policy` with the edits that turned `before` into `after`. A list gains and loses only the items that were added and
/// removed, and the fields that were not edited keep their values.
CapturePolicy withEdits(CapturePolicy policy, const CapturePolicy& before, const CapturePolicy& after);

/// A warning if `policy` captures some metrics but not all `axes`, which others are plotted against; otherwise empty.
std::string lostAxisWarning(const CapturePolicy& policy, std::span<const std::string> axes);

} // namespace stepwatch
