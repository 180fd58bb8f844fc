#pragma once

#include "ui/models/run_store.h"

/// Each opens a dialog that deletes itself, and changes the notes if it is accepted.
namespace stepwatch::ui {

/// Edits the name, tags and notes of one run, or the tags that several runs share.
void askForRunNotes(RunStore& store, const std::vector<std::string>& ids, QWidget* parent);

/// Writes, changes or deletes the note on a step.
void askForStepNote(RunStore& store, const RunSpot& spot, QWidget* parent);

/// Asks which run the run `id` continues, and from which step.
void askForStitch(RunStore& store, const std::string& id, QWidget* parent);

} // namespace stepwatch::ui
