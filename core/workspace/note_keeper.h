#pragma once

#include "stepwatch/base/os/clock.h"
#include "stepwatch/workspace/note_records.h"
#include "stepwatch/workspace/run_matching.h"

namespace stepwatch {

/// Holds the note records of all runs, open or not, and shows each on the open run that it belongs to.
///
/// A run that is found under a new id gets its own record, which starts as a copy. The old record stays, so that
/// editing the notes on a copy of a run never changes those on the original. Not thread-safe.
class NoteKeeper {
public:
    /// `runs` and `clock` must outlive this object.
    explicit NoteKeeper(const OpenRuns& runs, const Clock& clock = Clock::system()) : m_runs(runs), m_clock(clock) {}

    const NoteRecords& records() const { return m_records; }

    bool isOpen(const std::string& id) const { return m_runs.contains(id); }

    /// The records that a workspace must store for the open runs.
    NoteRecords recordsOfOpenRuns() const;

    /// The notes on the open runs, by their present ids.
    const Notebook& notebook() const { return m_notebook; }

    /// Takes in the records of a file, keeping the newer of each edit.
    void merge(const NoteRecords& records);

    /// Matches the records to the open runs again. Call it when runs have come, gone or outgrown their fingerprints.
    /// See matchRuns.
    void match(bool areAllLoaded);

    /// Shows on each joined run the notes on all its parts. It is archived only if all of them are, since people hide
    /// the run that they see twice. `joins` must outlive this object; call this again whenever it has changed.
    void showJoined(const JoinedIds& joins);

    /// The key of that run's record, which is created if there is none. Unlike an id, a key always means the same run.
    std::string keyOf(const std::string& id);
    /// Creates the records that these runs lack, far more quickly than `keyOf` would for each.
    void addRecordsFor(std::span<const std::string> ids);

    /// Applies the changes from `before` to `after`, and keeps any others that were made meanwhile. Both notebooks use
    /// record keys instead of run ids, also in their stitches. The runs need not be open.
    void edit(const Notebook& before, const Notebook& after);

private:
    /// Finds the run of each record. Stored fingerprints are recomputed only if `refreshes`.
    void bind(bool refreshes);
    std::string ownKeyOf(const std::string& id) const;
    std::string keyOf(const std::string& id, LookalikeSearch& lookalikes);
    void takeFingerprint(NoteRecord& record, const Run& run, LookalikeSearch& lookalikes) const;
    NoteRecord mergedOn(const std::string& id) const;
    const std::set<std::string>& otherPartsOf(const std::string& id) const;
    NoteRecord withOtherParts(const std::string& id) const;
    void editParts(const std::string& id, const RunNotes& before, const RunNotes& after);
    void updateNotebook();
    std::int64_t now() const;

    const OpenRuns& m_runs;
    const Clock& m_clock;
    NoteRecords m_records;
    std::map<std::string, std::string> m_idByKey;            ///< The run id of each record whose run is open.
    std::map<std::string, std::set<std::string>> m_keysById; ///< The inverse of `m_idByKey`.
    const JoinedIds* m_joins = nullptr;
    Notebook m_notebook;
    bool m_areAllLoaded = false;
};

} // namespace stepwatch
