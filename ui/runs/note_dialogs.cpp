#include "ui/runs/note_dialogs.h"

#include "stepwatch/workspace/stitching.h"
#include "ui/common/controls.h"
#include "ui/common/icons.h"
#include "ui/common/text.h"

#include <QCheckBox>
#include <QComboBox>
#include <QDialog>
#include <QFormLayout>

namespace stepwatch::ui {
namespace {

class NoteDialog : public QDialog {
public:
    NoteDialog(const QString& title, QWidget* parent)
        : QDialog(parent), form(new QFormLayout), save(button(tr("Save"), this, &QDialog::accept)),
          buttons(dialogButtons(this, save))
    {
        setWindowTitle(title);
        setAttribute(Qt::WA_DeleteOnClose);
        setMinimumWidth(440);
        QLabel* const where = plainLabel(tr("This is kept in your workspace. Nothing is written into the run."));
        where->setForegroundRole(QPalette::PlaceholderText);
        setLayout(column({form, where, buttons}, dialogMargin));
    }

    /// Adds a step field. The dialog cannot be saved while the field holds no valid step.
    QLineEdit* addStepField(const QString& label, Step step)
    {
        QLineEdit* const field = textField(tr("Step"), tr("A whole number, such as 2500 or 20k"));
        field->setText(QString::number(step));
        connect(field, &QLineEdit::textChanged, this,
                [this](const QString& text) { save->setEnabled(parseTypedStep(text.toStdString()).has_value()); });
        form->addRow(label, field);
        return field;
    }

    QFormLayout* form;
    QPushButton* save;
    QBoxLayout* buttons;
};

Step stepIn(const QLineEdit* field)
{
    return parseTypedStep(field->text().toStdString()).value_or(0);
}

std::string chosenRun(const QComboBox* box)
{
    return box->currentData().toByteArray().toStdString();
}

void addRun(QComboBox* box, const ListedRun& entry, const std::string& chosen)
{
    box->addItem(swatchIcon(QColor(entry.colour)), toQt(entry.run->name), QByteArray::fromStdString(entry.run->id));
    if (entry.run->id == chosen)
        box->setCurrentIndex(box->count() - 1);
}

} // namespace

void askForRunNotes(RunStore& store, const std::vector<std::string>& ids, QWidget* parent)
{
    const RunPtr first = ids.empty() ? nullptr : store.asRead(ids.front());
    if (!first)
        return;
    RunNotes before = store.notes().on(first->id);
    for (const std::string& id : ids)
        std::erase_if(before.tags,
                      [tags = store.notes().on(id).tags](const std::string& tag) { return !tags.contains(tag); });

    const bool isOne = ids.size() == 1;
    auto* const dialog = new NoteDialog(
        isOne ? QObject::tr("Name, Tags and Notes") : QObject::tr("Tags of %1 Runs").arg(ids.size()), parent);
    QLineEdit* const name = textField(QObject::tr("Name of the run"), toQt(first->name));
    QLineEdit* const tags = textField(QObject::tr("Tags"), QObject::tr("With commas between them"));
    QPlainTextEdit* const text = linesField(QObject::tr("Notes"), {}, 6);
    name->setText(toQt(before.name));
    tags->setText(toQt(joined(std::vector(before.tags.begin(), before.tags.end()), ", ")));
    text->setPlainText(toQt(before.text));
    dialog->form->addRow(QObject::tr("Name"), name);
    dialog->form->addRow(QObject::tr("Tags"), tags);
    dialog->form->addRow(QObject::tr("Notes"), text);
    dialog->form->setRowVisible(name, isOne);
    dialog->form->setRowVisible(text, isOne);
    QObject::connect(dialog, &QDialog::accepted, &store, [=, &store] {
        RunNotes after = before;
        after.tags = parseTags(tags->text().toStdString());
        after.name = name->text().trimmed().toStdString();
        after.text = text->toPlainText().trimmed().toStdString();
        // Another window may have added to them while the dialog was open.
        store.notes().edit(QObject::tr("Notes"), ids,
                           [&](RunNotes& notes) { notes = mergedOnRun(before, after, notes); });
    });
    dialog->open();
}

void askForStepNote(RunStore& store, const RunSpot& spot, QWidget* parent)
{
    RunNotes notes = store.notes().on(spot.runId);
    const std::string before = notes.steps[spot.step];
    auto* const dialog = new NoteDialog(QObject::tr("Note on a Step"), parent);
    auto* const run = named(new QComboBox, QObject::tr("Run of the note"));
    for (const ListedRun& entry : store.entries()) {
        if (entry.run->id == spot.runId || (entry.listed && store.choiceFor(entry.run->id).ticked))
            addRun(run, entry, spot.runId);
    }
    QLineEdit* const text = textField(QObject::tr("Note"), QObject::tr("What happened here"));
    text->setText(toQt(before));
    dialog->form->addRow(QObject::tr("Note"), text);
    dialog->form->addRow(QObject::tr("Run"), run);
    const QLineEdit* const step = dialog->addStepField(QObject::tr("Step"), spot.step);
    if (!before.empty()) {
        dialog->buttons->insertWidget(0, button(QObject::tr("Delete"), dialog, [=] {
                                          text->clear();
                                          dialog->accept();
                                      }));
    }
    QObject::connect(dialog, &QDialog::accepted, &store, [=, &store] {
        const std::string written = text->text().trimmed().toStdString();
        store.notes().rewriteStepNote(spot, before, {chosenRun(run), stepIn(step)}, written);
    });
    dialog->open();
    text->setFocus();
}

void askForStitch(RunStore& store, const std::string& id, QWidget* parent)
{
    const RunPtr later = store.asRead(id);
    if (!later)
        return;
    const std::optional<Stitch> before = store.notes().on(id).stitch;
    auto* const dialog = new NoteDialog(QObject::tr("Stitch to an Earlier Run"), parent);
    auto* const earlier = named(new QComboBox, QObject::tr("Earlier run"));
    earlier->addItem(QObject::tr("no other run"));
    for (const ListedRun& entry : store.entries()) {
        if (!closesALoop(store.notes().all(), entry.run->id, id))
            addRun(earlier, entry, before ? before->earlier : "");
    }
    dialog->form->addRow(
        plainLabel(QObject::tr("%1 is then shown with the earlier run's points up to the step, and its own from there.")
                       .arg(toQt(later->name))));
    dialog->form->addRow(QObject::tr("It goes on from"), earlier);
    QLineEdit* const step = dialog->addStepField(QObject::tr("At step"), before ? before->step : 0);
    auto* const afresh = named(new QCheckBox(QObject::tr("Its own steps start again, so add this step to them")),
                               QObject::tr("Counts afresh"));
    afresh->setChecked(before && before->countsAfresh);
    dialog->form->addRow(afresh);
    QObject::connect(earlier, &QComboBox::activated, dialog, [=, &store] {
        if (const ListedRun* const entry = store.find(chosenRun(earlier))) {
            const Stitch likely = likelyStitch(*entry->run, *later);
            step->setText(QString::number(likely.step));
            afresh->setChecked(likely.countsAfresh);
        }
    });
    QObject::connect(dialog, &QDialog::accepted, &store, [=, &store] {
        const Stitch stitch{chosenRun(earlier), stepIn(step), afresh->isChecked()};
        store.notes().edit(QObject::tr("Stitch"), {id}, [&](RunNotes& notes) {
            notes.stitch = stitch.earlier.empty() ? std::nullopt : std::optional(stitch);
        });
    });
    dialog->open();
}

} // namespace stepwatch::ui
