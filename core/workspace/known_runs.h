#pragma once

#include "stepwatch/workspace/workspace.h"

namespace stepwatch {

/// A view refers to runs by their ids, which are paths, in its ticks, colours, baselines and selection. This class
/// keeps a fingerprint for each of those ids, and works out which ids must be replaced so that each still means the
/// same run.
class KnownRuns {
public:
    /// `runs` must outlive this object.
    explicit KnownRuns(const OpenRuns& runs) : m_runs(runs) {}

    /// Adds the ids of a view. If an earlier view knows the same run under another id, this view wins.
    void add(const Workspace& workspace);

    /// Call for each batch of changes to the open runs. Returns whether `match` is due.
    bool notice(const RunSnapshots& snapshots, bool areAllLoaded);

    /// Returns pairs of an old and a new id, to be replaced in that order. If another run has taken a run's path, the
    /// run's id becomes an unused placeholder until the run is found again.
    std::vector<std::pair<std::string, std::string>> match();

    /// The fingerprint kept for `id`; null if there is none.
    const RunFingerprint* fingerprintOf(const std::string& id) const;

private:
    struct Entry {
        std::optional<RunFingerprint> fingerprint = {};
        /// An entry replaces only one of lower precedence. Views count up from 1 as they are added. Runs count down
        /// from -1 as they are closed, or as they appear without being in any view.
        int precedence = 0;
        bool isCurrent = false; ///< The open run with this id is the one meant, and the fingerprint is up to date.
    };

    const OpenRuns& m_runs;
    std::map<std::string, Entry> m_entries;
    int m_views = 0;
    int m_leastPrecedence = 0;
    bool m_areAllLoaded = false;
    bool m_isDue = false;
};

} // namespace stepwatch
