#pragma once

#include "stepwatch/formats/format.h"

namespace stepwatch {

/// Whether a file of this name may hold metrics, so that failing to read it is worth reporting.
bool mayHoldMetrics(std::string_view name);

/// The problem to report for a file that no format recognised; nullopt if nothing suggests that it holds a run.
std::optional<Problem> problemOfUnrecognisedFile(Candidate& file, const FileInfo& info);

} // namespace stepwatch
