#include "ui/models/run_notes.h"

namespace stepwatch::ui {

class RunNotebook::Command : public QUndoCommand {
public:
    Command(RunNotebook& notebook, const QString& name, Notebook before, Notebook after)
        : QUndoCommand(name), m_notebook(notebook), m_before(std::move(before)), m_after(std::move(after))
    {}

    void undo() override { change(m_after, m_before); }

    void redo() override { change(m_before, m_after); }

private:
    void change(const Notebook& from, const Notebook& to)
    {
        m_notebook.changeKeeper([&] { m_notebook.m_keeper.edit(from, to); });
    }

    RunNotebook& m_notebook;
    Notebook m_before; ///< Of the runs concerned, by the keys of their records, as is the next.
    Notebook m_after;
};

void RunNotebook::edit(const QString& name, const std::vector<std::string>& ids,
                       const std::function<void(RunNotes&)>& change)
{
    Notebook before;
    Notebook after;
    for (const std::string& idThen : ids) {
        // The run may have been renamed while a dialog was open.
        const std::string id = m_view.presentId(idThen);
        RunNotes notes = on(id);
        setNotes(before, id, notes);
        change(notes);
        setNotes(after, id, std::move(notes));
    }
    push(name, before, after);
}

void RunNotebook::rewriteStepNote(const RunSpot& from, const std::string& before, const RunSpot& to,
                                  const std::string& text)
{
    Notebook written;
    Notebook replaced;
    setNotes(replaced, m_view.presentId(from.runId), {.steps = {{from.step, before}}});
    setNotes(written, m_view.presentId(to.runId), {.steps = {{to.step, text}}});
    push(tr("Note"), replaced, written);
}

void RunNotebook::push(const QString& name, const Notebook& before, const Notebook& after)
{
    if (before == after)
        return;
    const auto byKeys = [this](const Notebook& byIds) {
        Notebook keyed;
        for (const auto& [id, notes] : byIds) {
            std::optional<Stitch>& stitch = (keyed[m_keeper.keyOf(id)] = notes).stitch;
            if (stitch && m_keeper.isOpen(stitch->earlier))
                stitch->earlier = m_keeper.keyOf(stitch->earlier);
        }
        return keyed;
    };
    m_view.push(new Command(*this, name, byKeys(before), byKeys(after)));
}

void RunNotebook::merge(const NoteRecords& records)
{
    changeKeeper([&] { m_keeper.merge(records); });
}

void RunNotebook::changeKeeper(const std::function<void()>& change)
{
    const Notebook notes = all();
    const NoteRecords records = m_keeper.records();
    change();
    if (notes != all())
        emit changed();
    if (records != m_keeper.records())
        emit recordsChanged();
}

} // namespace stepwatch::ui
