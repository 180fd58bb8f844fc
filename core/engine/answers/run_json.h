#pragma once

#include "stepwatch/model/run.h"

/// Parts of the JSON that an export and the commands share.
namespace stepwatch {

/// An object with the run's `project`, `group`, `tags`, `notes`, `as_of`, `earlier_launches` and `provenance`, each
/// only if the run has it.
Json labelsJson(const Run& run);

/// A list of `{"path": …, "reason": …}`.
Json notLoadedJson(std::span<const Problem> problems);

} // namespace stepwatch
