#pragma once

#include "stepwatch/workspace/notebook.h"
#include "stepwatch/workspace/run_fingerprint.h"

namespace stepwatch {

/// The stored form of the notes on one run. It includes a fingerprint to recognise the run, and edit times to tell an
/// old copy of the notes from a newer one.
struct NoteRecord {
    /// The times of all edits to a field, in Unix microseconds. They are kept after the field is deleted.
    using Edits = std::set<std::int64_t>;

    std::string runId = {}; ///< The id that the run had. It never changes: a run that has moved gets another record.
    RunNotes notes = {};    ///< Its stitch refers to the earlier run by a record's key, not by a run id.
    /// The edit times of each field: `name`, `text`, `hidden`, `continues`, `training`, `step:STEP`, or `tag:HASH`,
    /// where the hash avoids revealing a deleted tag. Version 3 files have none.
    std::map<std::string, Edits> edits = {};
    std::optional<RunFingerprint> fingerprint = {};
    std::int64_t fingerprintTime = 0; ///< In Unix microseconds.

    /// Replaces the notes, and dates each field that this changes.
    void edit(RunNotes changed, std::int64_t time);

    /// Merges in the notes of another record of the same run, field by field.
    ///
    /// An edit replaces those that its author had seen, whatever the clocks say. Of two concurrent edits, the later one
    /// wins, except that two texts are both kept. If neither edit is dated, this record's value wins.
    void mergeNotes(const NoteRecord& other);

    bool operator==(const NoteRecord&) const = default;
};

/// Note records, by a key that is the same in every file that holds the record.
using NoteRecords = std::map<std::string, NoteRecord>;

/// Returns every record of both sets, each with its newest edits. Merging the same records again changes nothing.
NoteRecords mergedRecords(NoteRecords ours, const NoteRecords& theirs);

/// Converts notes that are known only by their runs' ids, as in version 3 files, into records.
NoteRecords undatedRecords(const Notebook& notebook);

} // namespace stepwatch
