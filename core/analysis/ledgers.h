#pragma once

#include "stepwatch/model/run.h"

namespace stepwatch {

/// Says for each of the run's sources, in their order, where its numbers are in the merged run. The run must be as it
/// was read, with all its points. It takes time only for the points that merging has left out or copied.
std::vector<Ledger> ledgersOf(const Run& run);

} // namespace stepwatch
