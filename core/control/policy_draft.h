#pragma once

#include "stepwatch/record/capture_policy.h"

#include <span>

/// What the capture editor works out as the user types.
namespace stepwatch {

/// Empty or `none` gives no interval. `1k` is a thousand.
Result<std::optional<Step>> parseInterval(std::string_view text);

/// `100, 500, 1k`, sorted and without repeats. Empty or `none` gives none. `1,500` and `20,000` are refused, since
/// their commas may separate thousands.
Result<std::vector<Step>> parseStepList(std::string_view text);
std::string stepListText(std::span<const Step> steps);

/// `policy` with `path` captured or not, and every other one of `names` as before. `path` is a metric, or a prefix
/// that ends in a slash. Leaving one out never leaves out a metric that has yet to be logged under another name.
CapturePolicy withCaptured(CapturePolicy policy, const std::string& path, bool captured,
                           std::span<const std::string> names);

/// `policy` with the edits that turned `before` into `after`. A list gains and loses only the items that were added and
/// removed, and the fields that were not edited keep their values.
CapturePolicy withEdits(CapturePolicy policy, const CapturePolicy& before, const CapturePolicy& after);

/// Empty unless `policy` records something but not all of `axes`, the metrics that others are drawn against.
std::string lostAxisWarning(const CapturePolicy& policy, std::span<const std::string> axes);

} // namespace stepwatch
