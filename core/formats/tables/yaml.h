#pragma once

#include "stepwatch/base/result.h"
#include "stepwatch/base/types.h"

namespace stepwatch {

/// Parses the first document of a YAML text. Tags are ignored, never executed. Aliases are expanded only within the
/// limits, so a "billion laughs" file is refused instead of filling the memory.
Result<Json> parseYaml(const std::string& text);

} // namespace stepwatch
