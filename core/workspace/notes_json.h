#pragma once

#include "stepwatch/workspace/note_records.h"

namespace stepwatch {

/// The parts of a workspace's file that hold notes and fingerprints. The readers throw nlohmann's exceptions.

Json fingerprintJson(const RunFingerprint& fingerprint);
RunFingerprint fingerprintIn(const Json& json);

Json noteRecordJson(const NoteRecord& record);
NoteRecord noteRecordIn(const Json& json);

/// Reads a run's notes without edit times or a fingerprint, which is all that version 3 stored.
RunNotes notesIn(const Json& json);

} // namespace stepwatch
