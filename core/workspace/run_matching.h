#pragma once

#include "stepwatch/workspace/run_fingerprint.h"

namespace stepwatch {

/// A run that something was kept for.
struct SoughtRun {
    std::string_view id;                         ///< The one that it had then.
    const RunFingerprint* fingerprint = nullptr; ///< Null if none was kept; the run then goes by its id alone.
};

struct RunMatch {
    RunPtr run; ///< Null if it is not among the open runs.
    /// False while a run that has yet to load may turn out to match better.
    bool isFinal = false;
};

/// Finds each sought run among the open ones. Several may be the same run.
///
/// The further a run is from where it was, the more of its fingerprint it must bear out: in its own folder it may have
/// lost points to a resume, and under another name it must have every sample. Of several runs that pass, the closest is
/// taken. Until `areAllLoaded`, a run is looked for only at its old path and in its old folder.
std::vector<RunMatch> matchRuns(std::span<const SoughtRun> sought, const OpenRuns& runs, bool areAllLoaded);

/// Whether another open run would pass for this one. See RunFingerprint::hasLookalike.
bool hasLookalike(const Run& run, const RunFingerprint& fingerprint, const OpenRuns& runs);

} // namespace stepwatch
