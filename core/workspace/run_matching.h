#pragma once

#include "stepwatch/workspace/run_fingerprint.h"

namespace stepwatch {

/// A run to search for, because notes or view settings were saved for it.
struct SoughtRun {
    std::string_view id;                         ///< The id that the run had when they were saved.
    const RunFingerprint* fingerprint = nullptr; ///< Null if none was saved; the run is then matched by its id alone.
};

struct RunMatch {
    RunPtr run; ///< Null if the sought run is not among the open runs.
    /// False while a run that has yet to load may turn out to match better.
    bool isFinal = false;
};

/// Finds each sought run among the open ones. Several may match the same run.
///
/// The further a run is from where it was, the more of its fingerprint must match: in its own folder it may have lost
/// points to a resume, but under another name it must have every sample. If several runs match, the closest is taken.
/// Until `areAllLoaded`, a run is searched for only at its old path and in its old folder.
std::vector<RunMatch> matchRuns(std::span<const SoughtRun> sought, const OpenRuns& runs, bool areAllLoaded);

/// Answers for many runs whether another open run matches their fingerprints too; see RunFingerprint::hasLookalike. The
/// open runs must not change while it lives.
class LookalikeSearch {
public:
    explicit LookalikeSearch(const OpenRuns& runs) : m_runs(runs) {}

    bool findsOneFor(const Run& run, const RunFingerprint& fingerprint);

private:
    using Index = std::unordered_multimap<std::uint64_t, const Run*>;

    const Index& indexAt(const std::string& metric, Step step);

    const OpenRuns& m_runs;
    std::map<std::pair<std::string, Step>, Index> m_indexes;
};

} // namespace stepwatch
