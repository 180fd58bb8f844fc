#pragma once

#include "stepwatch/workspace/workspace.h"

namespace stepwatch {

/// A view names runs by their ids, which are paths: in its ticks, colours, baselines and selection. This keeps a
/// fingerprint for each of those ids, and says which must be replaced so that each still means the same run.
class KnownRuns {
public:
    /// `runs` must outlive it.
    explicit KnownRuns(const OpenRuns& runs) : m_runs(runs) {}

    /// Takes in the ids of a view. Where it knows a run under another id than an earlier view does, it wins.
    void add(const Workspace& workspace);

    /// Call for each batch of changes to the open runs. Returns whether `match` is due.
    bool notice(const RunMoments& moments, bool areAllLoaded);

    /// Returns pairs of an old and a new id, to be replaced in that order. The id of a run whose path another has
    /// taken becomes one that no run has, until that run turns up again.
    std::vector<std::pair<std::string, std::string>> match();

    /// Null if there is none.
    const RunFingerprint* fingerprintOf(const std::string& id) const;

private:
    struct Entry {
        std::optional<RunFingerprint> fingerprint = {};
        /// An entry replaces only one of lower precedence. Views count up from 1 as they are added. Runs count down
        /// from -1 as they are closed, or appear with no view knowing them.
        int precedence = 0;
        bool isCurrent = false; ///< The open run with its id is the one meant, and its fingerprint is up to date.
    };

    const OpenRuns& m_runs;
    std::map<std::string, Entry> m_entries;
    int m_views = 0;
    int m_leastPrecedence = 0;
    bool m_areAllLoaded = false;
    bool m_isDue = false;
};

} // namespace stepwatch
