#pragma once

#include "stepwatch/model/run.h"

namespace stepwatch {

/// A `running-out` incident if the run is under way, and its Slurm job's time limit will clearly come before its
/// planned end. Its step is the one at which the pace was first established, so its key does not change.
///
/// It is minor for a run that has saved a checkpoint or has been resumed, since a chain of jobs meets each limit by
/// design.
std::optional<Incident> timeLimitIncident(const Run& run);

} // namespace stepwatch
