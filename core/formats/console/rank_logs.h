#pragma once

#include "stepwatch/formats/format.h"

namespace stepwatch {

/// Whether `file` is named like `train-rank3.log`, and the log of `rank` (a single digit) is in the same folder. Every
/// rank prints the same curves, so rank 0's log is enough.
bool liesBesideLogOfRank(const Candidate& file, int rank);

} // namespace stepwatch
