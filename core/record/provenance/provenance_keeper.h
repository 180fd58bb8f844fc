#pragma once

#include "stepwatch/base/result.h"
#include "stepwatch/base/types.h"
#include "stepwatch/record/provenance/launch_facts.h"

#include <memory>

namespace stepwatch {

/// Collects a launch's provenance on threads of its own, and gives the recorder's thread the events and the files to
/// write. Only `finish` waits.
///
/// Beside the patch and the list of packages, it leaves a small note of what it found. A later recorder with the same
/// LaunchFacts::codeTime takes all from there.
class ProvenanceKeeper {
public:
    /// Starts collecting. `folder` is the save folder.
    ProvenanceKeeper(LaunchFacts facts, const std::string& folder);
    ProvenanceKeeper(const ProvenanceKeeper&) = delete;
    ProvenanceKeeper& operator=(const ProvenanceKeeper&) = delete;
    ~ProvenanceKeeper();

    /// Takes up what has been found, and writes the files that `folder` lacks. Call it often, and before `takeEvents`.
    Result<void> saveFiles(const std::string& folder);

    /// Makes `saveFiles` write all files again, for a folder that was deleted or changed.
    void forgetSavedFiles() { m_nextSave = 0; }

    /// The fields of the `provenance` events that are due: first the facts, then what was found.
    std::vector<Json> takeEvents();

    /// Waits briefly for what is still being collected, and then gives it up.
    void finish();

private:
    struct Search;
    struct Part;

    std::shared_ptr<Search> m_search; ///< Shared with the threads, which a hung disk may keep alive.
    std::vector<Part> m_parts;        ///< As they were last taken up.
    double m_askedAt;
    double m_nextReport;
    std::optional<double> m_nextSave;
    bool m_hasToldFacts = false;
    bool m_hasNews = false;
    bool m_isDone = false;
};

} // namespace stepwatch
