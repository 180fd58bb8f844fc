#pragma once

#include "stepwatch/model/run.h"
#include "stepwatch/storage/storage.h"

namespace stepwatch {

/// The files that may hold a run's console output, likeliest first: the newest of those that gave it points, then
/// those that `stepwatch run` kept, then other logs in its folder, then W&B's. It blocks while it lists folders.
std::vector<std::string> findLogs(const Storage& storage, const Run& run);

} // namespace stepwatch
