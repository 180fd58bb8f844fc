#pragma once

#include "stepwatch/engine/answers/show/digest.h"
#include "stepwatch/engine/loaded_request.h"

/// The parts of a ShowAnswer. Each adds to the digest's opening, facts or sections.
namespace stepwatch::show {

/// A run's name, state, cause and progress, under the keys of `ls`.
Json stateJson(const Run& run);

/// The major episodes, then the count of minor ones, and a sentence on the runs' health in the opening.
void addIncidents(Digest& digest, const LoadedRequest& input);

/// The trend, extremes and last value of the main metrics of `runs`. `rule` names the metric that ranks them.
void addMetrics(Digest& digest, const LoadedRequest& input, std::span<const RunPtr> runs, const RankRule& rule);

/// Everything on the only run of `input`.
void addOnlyRun(Digest& digest, const LoadedRequest& input);

/// Everything on its several runs.
void addComparison(Digest& digest, const LoadedRequest& input);

} // namespace stepwatch::show
