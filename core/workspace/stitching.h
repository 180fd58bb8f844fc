#pragma once

#include "stepwatch/model/run.h"
#include "stepwatch/workspace/notebook.h"

namespace stepwatch {

/// `later`, led up to by what `earlier` logged until the stitch. Its own points from before that become an abandoned
/// branch. No point is copied.
Run stitched(const Run& earlier, const Run& later, const Stitch& stitch);

/// Where `later` most likely takes over: at its first step, or if it starts no later than `earlier`, at that one's end.
Stitch likelyStitch(const Run& earlier, const Run& later);

/// Whether making `later` go on from `earlier` would make some run go on from itself.
bool closesALoop(const Notebook& notes, const std::string& earlier, const std::string& later);

} // namespace stepwatch
