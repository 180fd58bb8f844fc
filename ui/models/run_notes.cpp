#include "ui/models/run_notes.h"

namespace stepwatch::ui {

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
        m_keeper.addRecordsFor(transformed(byIds, &Notebook::value_type::first));
        Notebook keyed;
        for (const auto& [id, notes] : byIds) {
            std::optional<Stitch>& stitch = (keyed[m_keeper.keyOf(id)] = notes).stitch;
            if (stitch && m_keeper.isOpen(stitch->earlier))
                stitch->earlier = m_keeper.keyOf(stitch->earlier);
        }
        return keyed;
    };
    const auto change = [this](const Notebook& from, const Notebook& to) {
        return [=, this] { changeKeeper([&] { m_keeper.edit(from, to); }); };
    };
    const Notebook from = byKeys(before);
    const Notebook to = byKeys(after);
    m_view.push(name, change(from, to), change(to, from));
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
