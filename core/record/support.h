#pragma once

#include "stepwatch/base/result.h"
#include "stepwatch/record/metrics.h"

#include <string_view>

/// Helpers of the savers that are no part of their interface.
namespace stepwatch {

/// From the variables of torchrun, Slurm and MPI; 0 if none is set. Scripts set -1 to say that there are no ranks.
int rankFromEnvironment();

/// Fails, naming `option`, unless `name` stays inside the folder that it is relative to.
Result<void> checkFileName(std::string_view option, std::string_view name);

/// Adds `"name": value`, after a comma unless the object has just opened.
void appendMetric(std::string& out, std::string_view name, Number value);

void warn(const WarningHandler& handler, const std::string& message);

/// Warns when writing starts to fail and when it works again, and stays quiet in between.
void reportWriting(const WarningHandler& handler, const Result<void>& outcome, bool& failing);

} // namespace stepwatch
