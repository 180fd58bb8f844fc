#pragma once

#include "stepwatch/runs/discover/unrecognised_files.h"
#include "stepwatch/runs/merge/merge.h"

namespace stepwatch {

/// The run's details, with what only its merged curves can tell: the closing values of later files, whether a
/// file of final values means that it finished, and whether its log tells of a bad end.
/// `sideLogs` are those of its folder, in natural order. Returns `run.details` itself if there is nothing to add.
std::shared_ptr<const RunDetails> withOutcome(const Run& run, std::span<const Contribution> contributions,
                                              const MergeState& merged, std::span<const SideLog> sideLogs);

} // namespace stepwatch
