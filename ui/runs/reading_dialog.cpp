#include "ui/runs/reading_dialog.h"

#include "ui/common/controls.h"
#include "ui/common/list_view.h"
#include "ui/common/text.h"

#include <QCheckBox>
#include <QComboBox>
#include <QFormLayout>
#include <QHeaderView>
#include <QLabel>

namespace stepwatch::ui {
namespace {

/// Each item's data is the name as a ReadingChoice holds it.
QComboBox* choiceBox(const QString& name, std::span<const std::string> alternatives, const std::string& current)
{
    QComboBox* const box = named(new QComboBox, name);
    box->addItem(ReadingDialog::tr("Automatic"), QString());
    for (const std::string& alternative : alternatives)
        box->addItem(toQt(alternative), toQt(alternative));
    box->setCurrentIndex(std::max(0, box->findData(toQt(current))));
    box->setEnabled(!alternatives.empty());
    box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    return box;
}

} // namespace

ReadingDialog::ReadingDialog(RunStore& store, const SourceAnswer& source, QWidget* parent)
    : QDialog(parent), m_store(store), m_path(source.file.path),
      m_step(choiceBox(tr("Step from"), source.alternatives.steps, store.reading().choices.of(m_path).stepFrom)),
      m_split(choiceBox(tr("Split by"), source.alternatives.splits, store.reading().choices.of(m_path).splitBy)),
      m_forAll(named(new QCheckBox(tr("For every file that has these &names")), tr("For every file"))),
      m_status(named(plainLabel(), tr("Reading status"))),
      m_curves(new TableModel({tr("Run"), tr("Metric"), tr("Points"), tr("Steps"), tr("Last")}, this)),
      m_previewJob(m_path)
{
    setWindowTitle(tr("How to Read %1").arg(toQt(fileNameOf(m_path))));
    auto* const form = new QFormLayout;
    form->addRow(tr("Take the &step from"), m_step);
    form->addRow(tr("Split into &runs by"), m_split);
    form->addRow(QString(), m_forAll);
    auto* const list = new ListView(tr("Curves"), tr("No curves"));
    list->setModel(m_curves);
    list->header()->resizeSection(0, 200);
    list->header()->resizeSection(1, 200);
    list->header()->resizeSection(3, 140);
    QPushButton* const apply = button(tr("Read It &This Way"), this, &ReadingDialog::accept);
    setLayout(column({form, m_status, list, dialogButtons(this, apply)}, dialogMargin));
    resize(780, 520);

    for (QComboBox* const box : {m_step, m_split})
        connect(box, &QComboBox::currentIndexChanged, this, &ReadingDialog::preview);
    preview();
}

ReadingRules ReadingDialog::chosenRules() const
{
    ReadingRules rules = m_store.reading();
    const ReadingChoice choice{m_step->currentData().toString().toStdString(),
                               m_split->currentData().toString().toStdString()};
    if (m_forAll->isChecked())
        rules.choices = {choice};
    else
        rules.choices.set(m_path, choice);
    return rules;
}

void ReadingDialog::preview()
{
    m_previewJob.cancel();
    m_status->setText(tr("Reading…"));
    const auto show = [this](const Result<ReadingPreview>& preview) {
        m_status->setText(toQt(preview ? joined(preview->lines, "\n") : preview.error().message));
        std::vector<TableRow> rows;
        for (const std::vector<std::string>& curve : preview ? preview->curves : TextRows()) {
            rows.push_back({std::to_string(rows.size()), {}});
            for (const std::string& text : curve)
                rows.back().cells.push_back({toQt(text)});
        }
        m_curves->setRows(std::move(rows));
    };
    m_previewJob.request([path = m_path, rules = chosenRules()] { return ReadingPreview::of(path, rules); }, show);
}

void ReadingDialog::accept()
{
    if (m_store.setReading(chosenRules()))
        QDialog::accept();
}

} // namespace stepwatch::ui
