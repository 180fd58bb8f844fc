#pragma once

#include "stepwatch/plot/marks.h"
#include "stepwatch/workspace/note_keeper.h"
#include "ui/models/view_state.h"

namespace stepwatch::ui {

/// The notes on all runs; see NoteKeeper. They lie outside the view's settings, since other windows change them too.
class RunNotebook : public QObject {
    Q_OBJECT

public:
    RunNotebook(ViewState& view, NoteKeeper& keeper) : m_view(view), m_keeper(keeper) {}

    /// The notes on the open runs.
    const Notebook& all() const { return m_keeper.notebook(); }

    RunNotes on(const std::string& id) const { return notesOn(all(), id); }

    const NoteKeeper& keeper() const { return m_keeper; }

    /// Edits the runs' notes as one undo step called `name`. Undoing it keeps what others have changed meanwhile.
    void edit(const QString& name, const std::vector<std::string>& ids, const std::function<void(RunNotes&)>& change);

    /// Replaces the note `before` at `from` with `text` at `to`, which may be the same spot. An empty text deletes the
    /// note.
    void rewriteStepNote(const RunSpot& from, const std::string& before, const RunSpot& to, const std::string& text);

    /// Merges in the records of a workspace or of another window.
    void merge(const NoteRecords& records);
    /// Calls a function that may change the keeper, and signals what it has changed.
    void changeKeeper(const std::function<void()>& change);

signals:
    /// Emitted when the notes on the open runs have changed.
    void changed();
    /// Emitted when the records have changed, and need saving.
    void recordsChanged();

private:
    void push(const QString& name, const Notebook& before, const Notebook& after);

    ViewState& m_view;
    NoteKeeper& m_keeper;
};

} // namespace stepwatch::ui
