#pragma once

#include "stepwatch/workspace/notebook.h"
#include "stepwatch/workspace/run_fingerprint.h"

namespace stepwatch {

/// The notes on one run as they are stored: with what recognises the run, and with what tells an old copy of them from
/// a newer one.
struct NoteRecord {
    /// When a field was edited, each time, in Unix microseconds. They outlive its deletion.
    using Edits = std::set<std::int64_t>;

    std::string runId = {}; ///< The id that the run had. It never changes: a run that has moved gets another record.
    RunNotes notes = {};    ///< Its stitch names the earlier run by the key of a record.
    /// By field: `name`, `text`, `hidden`, `continues`, `step:STEP`, or `tag:HASH`, which does not give away a deleted
    /// tag. Version 3 files have none.
    std::map<std::string, Edits> edits = {};
    std::optional<RunFingerprint> fingerprint = {};
    std::int64_t fingerprintTime = 0; ///< In Unix microseconds.

    /// Replaces the notes, and dates each field that this changes.
    void edit(RunNotes changed, std::int64_t time);

    /// Takes in the notes of another record of the same run, field by field.
    ///
    /// An edit replaces those that its author had seen, whatever the clocks say. Of two edits that were made apart, the
    /// later one wins, except that two texts are both kept. If neither is dated, this record's stands.
    void mergeNotes(const NoteRecord& other);

    bool operator==(const NoteRecord&) const = default;
};

/// By a key that is the same in every file that holds the record.
using NoteRecords = std::map<std::string, NoteRecord>;

/// Every record of both, at its newest. Merging the same records again changes nothing.
NoteRecords mergedRecords(NoteRecords ours, const NoteRecords& theirs);

/// For notes that are known only by their runs' ids, as those in version 3 files are.
NoteRecords undatedRecords(const Notebook& notebook);

} // namespace stepwatch
