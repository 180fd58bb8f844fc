#pragma once

#include "stepwatch/base/result.h"
#include "stepwatch/base/types.h"
#include "stepwatch/record/metrics.h"

namespace stepwatch::cli {

/// The numbers in a JSON object, with nested keys joined by a slash. `skipped` points at a key of `object` to leave
/// out.
Metrics numbersIn(const Json& object, const std::string* skipped = nullptr);

Result<Step> requiredCount(const Json& line, std::string_view key);

} // namespace stepwatch::cli
