#pragma once

#include "stepwatch/model/run.h"

namespace stepwatch {

/// Adds what the ranks say to the incident that tells how `run` stands or ended, which must be the last of `incidents`:
/// where they hang, or the traceback of the first that failed. A run that hung and was then stopped keeps its stall.
void addRankStacks(const Run& run, std::vector<Incident>& incidents);

/// The run's incident that has stacks; null if none has.
const Incident* incidentWithStacks(const Run& run);

/// The number of ranks whose stacks an incident has.
std::size_t ranksWithStacks(const Incident& incident);

/// A list of `{"ranks": […], "frames": […]}`.
Json stacksJson(const Incident& incident);

/// The stacks for a person: each group's ranks, and then its frames.
std::vector<std::string> stackLines(const Incident& incident);

} // namespace stepwatch
