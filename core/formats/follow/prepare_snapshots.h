#pragma once

#include "stepwatch/formats/parsed_run.h"

namespace stepwatch {

/// Takes the snapshots of all parsed runs early; later callers get the same ones. Snapshots can need more memory than
/// reading did, so a source calls this itself in order to report running out of memory against its own file.
inline void prepareSnapshots(Contents& contents)
{
    for (ParsedRun& parsedRun : contents.parsedRuns) {
        parsedRun.metrics.snapshot();
        parsedRun.samples.snapshot();
    }
}

} // namespace stepwatch
