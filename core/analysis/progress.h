#pragma once

#include "stepwatch/model/run.h"

namespace stepwatch {

/// Formats progress as "42%, 3h 5m left"; empty unless the total is known and not reached. `secondsPerStep` is used for
/// a run without times.
std::string progressText(const Run& run, double secondsPerStep = notANumber);

} // namespace stepwatch
