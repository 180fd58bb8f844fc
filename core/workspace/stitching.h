#pragma once

#include "stepwatch/model/run.h"
#include "stepwatch/workspace/notebook.h"

namespace stepwatch {

/// Returns `later`, preceded by what `earlier` logged up to the stitch. The points of `later` from before the stitch
/// become an abandoned branch. No point is copied.
Run stitched(const Run& earlier, const Run& later, const Stitch& stitch);

/// Guesses where `later` takes over: at its first step, or at the end of `earlier` if it starts no later than `earlier`
/// does.
Stitch likelyStitch(const Run& earlier, const Run& later);

/// Whether making `later` go on from `earlier` would make some run go on from itself.
bool closesALoop(const Notebook& notes, const std::string& earlier, const std::string& later);

} // namespace stepwatch
