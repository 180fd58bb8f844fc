#include "ui/export/export_dialog.h"

#include "stepwatch/base/text/glob.h"
#include "ui/common/background.h"
#include "ui/common/controls.h"
#include "ui/common/list_view.h"
#include "ui/common/text.h"
#include "ui/common/theme.h"

#include <QCheckBox>
#include <QComboBox>
#include <QFileDialog>
#include <QFormLayout>
#include <QProgressBar>

namespace stepwatch::ui {
namespace {

struct Preview {
    std::string counts;
    std::string text;
    std::string leftOut;
};

Result<std::optional<Step>> stepInField(const QLineEdit* field)
{
    const std::string text = field->text().trimmed().toStdString();
    const auto step = parseTypedStep(text);
    if (!text.empty() && !step)
        return failure(field->accessibleName().toStdString() + ": “" + text + "” is not a whole number of steps");
    return step;
}

std::string amountOf(const Selection& selection, const Layout& layout)
{
    return layout.holdsMedia() ? counted(selection.itemCount(), "item") : counted(selection.pointCount(), "point");
}

} // namespace

ExportDialog::ExportDialog(ExportRequest request, QWidget* parent)
    : QDialog(parent), m_request(std::move(request)), m_runs(new TableModel({tr("Runs")}, this)),
      m_include(linesField(tr("Include"), tr("One glob a line; empty for every metric"), 3)),
      m_exclude(linesField(tr("Exclude"), tr("One glob a line"), 2)), m_from(textField(tr("From step"), tr("first"))),
      m_to(textField(tr("To step"), tr("last"))), m_every(textField(tr("Every"), tr("every step"))),
      m_abandoned(new QCheckBox(tr("Include what resumes rolled back"))),
      m_config(
          textField(tr("Config columns"), tr("Keys or globs with commas between them, for CSV, TSV and JSON Lines"))),
      m_layout(named(new QComboBox, tr("Layout"))), m_output(textField(tr("Save as"), {})),
      m_count(named(plainLabel(), tr("Export count"))), m_leftOut(named(oneLineLabel(), tr("Left out"))),
      m_includeLeftOut(button(tr("Include &Them"), this, &ExportDialog::includeAbandoned)),
      m_preview(codeView(tr("Preview"), 8)), m_command(codeView(tr("Command"), 3)), m_progress(new QProgressBar),
      m_refresh(80, [this] { updatePreview(); })
{
    setWindowTitle(tr("Export"));
    for (const RunPtr& run : m_request.ticked)
        m_tickedIds.insert(run->id);
    std::ranges::stable_partition(m_request.rows, [this](const auto& row) { return m_tickedIds.contains(row.first); });
    for (const Layout& item : allLayouts())
        m_layout->addItem(toQt(item.name) + ": " + toQt(item.summary));
    m_include->setPlainText(toQt(joined(m_request.filter.metrics, "\n")));
    m_exclude->setPlainText(toQt(joined(m_request.filter.exclude, "\n")));
    m_every->setText(m_request.filter.every == 1 ? "" : QString::number(m_request.filter.every));
    m_output->setText(QDir::home().filePath("stepwatch-export.json"));
    m_progress->hide();
    setTextColour(m_leftOut, Theme::current().warning);
    buildForm();
    showLeftOut({});
    listRuns();

    const auto refresh = [this] { m_refresh.request(); };
    for (QLineEdit* const field : {m_from, m_to, m_every, m_config, m_output})
        connect(field, &QLineEdit::textChanged, this, refresh);
    for (QPlainTextEdit* const field : {m_include, m_exclude})
        connect(field, &QPlainTextEdit::textChanged, this, refresh);
    connect(m_abandoned, &QCheckBox::toggled, this, refresh);
    connect(m_config, &QLineEdit::textChanged, this, [this](const QString& keys) {
        if (!keys.isEmpty() && !chosenLayout().holdsConfigColumns())
            chooseLayout(*findLayout("csv"));
    });
    connect(m_output, &QLineEdit::textChanged, this, &ExportDialog::matchLayoutToOutput);
    connect(m_layout, &QComboBox::currentIndexChanged, this, &ExportDialog::matchOutputToLayout);
    connect(m_runs, &TableModel::tickRequested, this, [this](const std::string& id) {
        toggle(m_tickedIds, id);
        listRuns();
        matchOutputToLayout();
    });
    if (const Selection asked(m_request.ticked, m_request.filter); asked.metricCount() == 0 && asked.itemCount() > 0)
        chooseLayout(*findLayout("media"));
    updatePreview();
    resize(920, 600);
}

void ExportDialog::buildForm()
{
    auto* const list = new ListView(tr("Runs to export"), {});
    list->setModel(m_runs);
    list->setFixedWidth(300);
    list->setTextElideMode(Qt::ElideMiddle);
    QPushButton* const zoomed = button(tr("&Zoomed Range"), this, [this] {
        m_from->setText(QString::number(m_request.zoomed.value_or(StepRange()).first));
        m_to->setText(QString::number(m_request.zoomed.value_or(StepRange()).last));
    });
    zoomed->setEnabled(m_request.zoomed.has_value());
    QPushButton* const differing =
        button(tr("&Differing Keys"), this, [this] { m_config->setText(toQt(differingConfigKeys)); });
    m_export = button(tr("&Export"), this, &ExportDialog::start);

    auto* const form = new QFormLayout;
    form->addRow(tr("&Include"), m_include);
    form->addRow(tr("E&xclude"), m_exclude);
    form->addRow(tr("Steps"), row({m_from, new QLabel(tr("to")), m_to, zoomed}));
    form->addRow(tr("Every"), row({m_every, m_abandoned}));
    form->addRow(tr("Config"), row({m_config, differing}));
    form->addRow(tr("&Layout"), m_layout);
    form->addRow(tr("Save as"), row({m_output, button(tr("&Browse…"), this, &ExportDialog::browse)}));
    setLayout(
        column({row({list, form}), m_count, row({m_leftOut, m_includeLeftOut, 1}), m_preview,
                new QLabel(m_request.hasOwnRuns
                               ? tr("The same from a shell, but without what you chose for single runs and files:")
                               : tr("The same from a shell:")),
                m_command, row({m_progress, dialogButtons(this, m_export)})},
               dialogMargin));
    m_preview->setMaximumHeight(QWIDGETSIZE_MAX);
}

void ExportDialog::listRuns()
{
    std::vector<TableRow> rows;
    rows.reserve(m_request.rows.size());
    for (const auto& [id, name] : m_request.rows)
        rows.push_back({id, {{.text = toQt(name), .ticked = m_tickedIds.contains(id)}}});
    m_runs->setRows(std::move(rows));
}

const Layout& ExportDialog::chosenLayout() const
{
    return allLayouts()[m_layout->currentIndex()];
}

std::string ExportDialog::outputPath() const
{
    const QString path = m_output->text().trimmed();
    return (path.startsWith("~/") ? QDir::homePath() + path.mid(1) : path).toStdString();
}

void ExportDialog::chooseLayout(const Layout& layout)
{
    m_layout->setCurrentIndex(static_cast<int>(&layout - allLayouts().data()));
}

void ExportDialog::matchOutputToLayout()
{
    const Layout& layout = chosenLayout();
    const bool fillsFolder = layout.fillsFolder(m_tickedIds.size());
    if (const std::string extension = contentExtensionOf(outputPath()); fillsFolder || extension != layout.extension) {
        QString path = m_output->text();
        const bool isGzip = namesGzipFile(outputPath());
        for (const bool isThere : {isGzip, layoutForFile(outputPath()).extension == extension})
            path.truncate(isThere ? path.lastIndexOf('.') : path.size());
        m_output->setText(fillsFolder ? path : path + "." + toQt(layout.extension) + (isGzip ? ".gz" : ""));
    }
    m_abandoned->setEnabled(layout.holdsAbandoned);
    if (!layout.holdsConfigColumns())
        m_config->clear();
    m_refresh.request();
}

void ExportDialog::matchLayoutToOutput()
{
    const Layout& named = layoutForFile(outputPath());
    if (named.extension == contentExtensionOf(outputPath()) && named.extension != chosenLayout().extension)
        chooseLayout(named);
}

void ExportDialog::includeAbandoned()
{
    if (!chosenLayout().holdsAbandoned)
        chooseLayout(allLayouts().front());
    m_abandoned->setChecked(true);
}

void ExportDialog::showLeftOut(const std::string& leftOut)
{
    m_leftOut->setText(leftOut.empty() ? QString() : toQt(leftOut + "."));
    m_leftOut->setVisible(!leftOut.empty());
    m_includeLeftOut->setVisible(!leftOut.empty());
}

Result<ExportFilter> ExportDialog::filter() const
{
    const auto from = stepInField(m_from);
    const auto to = stepInField(m_to);
    const auto every = stepInField(m_every);
    if (!from || !to || !every)
        return failure(!from ? from.error() : !to ? to.error() : every.error());
    if (every->value_or(1) < 1)
        return failure("Every: use 1 or more");
    if (m_tickedIds.empty())
        return failure("Tick at least one run.");
    if (const Result<void> named = checkOutputName(outputPath(), chosenLayout().fillsFolder(m_tickedIds.size()));
        !named)
        return failure(named.error());
    ExportFilter result{linesOf(m_include),
                        linesOf(m_exclude),
                        {},
                        *from,
                        *to,
                        every->value_or(1),
                        m_abandoned->isEnabled() && m_abandoned->isChecked(),
                        m_config->text().trimmed().toStdString()};
    for (const RunPtr& run : m_request.runs) {
        if (m_tickedIds.contains(run->id) && m_tickedIds.size() < m_request.runs.size())
            result.runs.push_back(escapeGlob(run->name));
    }
    return result;
}

std::string ExportDialog::commandFor(ExportFilter filter) const
{
    if (m_request.hasOwnRuns && !filter.runs.empty()) {
        const std::vector<std::string> names = uniqueNames(m_request.asRead);
        filter.runs.clear();
        for (std::size_t i = 0; i < names.size(); ++i) {
            if (m_tickedIds.contains(m_request.asRead[i]->id))
                filter.runs.push_back(escapeGlob(names[i]));
        }
    }
    const bool needsDerived = std::ranges::any_of(
        m_request.derived, [&](const Definition& definition) { return filter.keepsMetric(definition.name); });
    return exportCommandLine(m_request.roots, m_request.reading, m_request.aliases,
                             std::span(m_request.derived).first(needsDerived ? m_request.derived.size() : 0), filter,
                             chosenLayout(), outputPath());
}

void ExportDialog::updatePreview()
{
    m_previewJob.cancel();
    const Result<ExportFilter> chosen = filter();
    m_export->setEnabled(chosen && !outputPath().empty() && !m_writer.joinable());
    setTextColour(m_count, chosen ? Theme::current().text : Theme::current().bad);
    if (!chosen) {
        showLeftOut({});
        return m_count->setText(toQt(chosen.error().message));
    }
    const auto work = [runs = m_request.runs, chosen = *chosen, &layout = chosenLayout()]() -> Result<Preview> {
        const Selection selection(runs, chosen);
        if (!selection.configFault.empty())
            return failure("Config columns: " + selection.configFault);
        const std::string lostGaps = describeLostGaps(selection, layout);
        const std::string counts = counted(selection.runs.size(), "run") + ", " +
                                   (layout.holdsMedia() ? "" : counted(selection.metricCount(), "metric") + ", ") +
                                   amountOf(selection, layout) + ". " + (lostGaps.empty() ? "" : lostGaps + " ");
        return Preview{counts, exportPreview(selection, layout, 1500), describeLeftOut(selection, layout)};
    };
    m_previewJob.request(work, [this](const Result<Preview>& preview) {
        const QString loss = chosenLayout().holdsMedia()   ? tr("Each is saved as it was logged.")
                             : chosenLayout().loss.empty() ? tr("Values are exact, and never smoothed.")
                                                           : toQt(chosenLayout().loss);
        m_count->setText(preview ? toQt(preview->counts) + loss : toQt(preview.error().message));
        m_preview->setPlainText(preview ? toQt(preview->text) : QString());
        showLeftOut(preview ? preview->leftOut : "");
        if (!preview) {
            setTextColour(m_count, Theme::current().bad);
            m_export->setEnabled(false);
        }
    });
    m_command->setPlainText(toQt(commandFor(*chosen)));
}

void ExportDialog::browse()
{
    if (const QString path = QFileDialog::getSaveFileName(this, tr("Export"), m_output->text(), {}, nullptr,
                                                          QFileDialog::DontConfirmOverwrite);
        !path.isEmpty())
        m_output->setText(path);
}

void ExportDialog::start()
{
    const std::string path = outputPath();
    inBackground(
        path, this, [path] { return Result<bool>(exportWouldOverwrite(path)); },
        [this, path](const Result<bool>& exists) {
            if (path == outputPath())
                write(exists.value_or(false));
        });
}

void ExportDialog::write(bool overwrite)
{
    const Result<ExportFilter> chosen = filter();
    if (!chosen || m_writer.joinable())
        return;
    if (overwrite && !confirm(this, tr("%1 exists already. Overwrite it?").arg(toQt(outputPath()))))
        return;
    m_previewJob.cancel();
    m_export->setEnabled(false);
    m_progress->setValue(0);
    m_progress->show();
    m_writer = std::jthread([this, selection = Selection(m_request.runs, *chosen), &layout = chosenLayout(),
                             path = outputPath(), overwrite](const std::stop_token& stop) mutable {
        int shown = 0;
        std::size_t unread = 0;
        selection.onUnreadItem = [&](const std::string&) { ++unread; };
        const Result<void> outcome = exportToPath(selection, layout, path, overwrite, [&](double share) {
            if (const int percent = qRound(100 * share); std::exchange(shown, percent) != percent)
                QMetaObject::invokeMethod(
                    m_progress, [this, percent] { m_progress->setValue(percent); }, Qt::QueuedConnection);
            return !stop.stop_requested();
        });
        const std::string amount = amountOf(selection, layout) +
                                   (unread == 0 ? "" : ", less " + std::to_string(unread) + " that could not be read,");
        const std::string leftOut = describeLeftOut(selection, layout);
        const QString message =
            tr("Exported %1 to %2").arg(toQt(amount), toQt(path)) + (leftOut.empty() ? "" : toQt("; " + leftOut));
        QMetaObject::invokeMethod(
            this, [this, outcome, message] { finish(outcome, message); }, Qt::QueuedConnection);
    });
}

void ExportDialog::finish(const Result<void>& outcome, const QString& message)
{
    m_writer.join();
    m_progress->hide();
    m_export->setEnabled(true);
    if (!outcome) {
        setTextColour(m_count, Theme::current().bad);
        return m_count->setText(toQt(outcome.error().message));
    }
    emit exported(message);
    accept();
}

void ExportDialog::reject()
{
    if (m_writer.joinable())
        m_writer.request_stop();
    else
        QDialog::reject();
}

} // namespace stepwatch::ui
