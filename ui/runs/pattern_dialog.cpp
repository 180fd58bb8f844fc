#include "ui/runs/pattern_dialog.h"

#include "ui/common/background.h"
#include "ui/common/controls.h"
#include "ui/common/fonts.h"
#include "ui/common/list_view.h"
#include "ui/common/text.h"
#include "ui/common/theme.h"

#include <QHeaderView>

namespace stepwatch::ui {

PatternDialog::PatternDialog(RunStore& store, const std::string& log, QWidget* parent)
    : QDialog(parent), m_store(store),
      m_patterns(linesField(tr("Log patterns"), R"(it (?P<step>\d+) .* loss (?P<loss>\S+))", 4)),
      m_status(plainLabel()),
      m_lines(new ListView(tr("Matches"), log.empty()
                                              ? tr("Open this from a log in File > Sources to see its lines here")
                                              : tr("Reading the log…"))),
      m_table(new TableModel({tr("Line"), tr("Read as"), tr("Text")}, this))
{
    setWindowTitle(log.empty() ? tr("Log Patterns") : tr("Teach a Pattern for %1").arg(toQt(fileNameOf(log))));
    QLabel* const help = plainLabel();
    help->setText(tr("One regular expression a line. Each named group, such as (?P<loss>\\S+), is a metric, and the "
                     "group named step is the step. They apply to every open log, and are kept in the workspace."));
    m_patterns->setFont(codeFont());
    m_patterns->setLineWrapMode(QPlainTextEdit::WidgetWidth);
    m_patterns->setPlainText(toQt(joined(store.reading().patterns, "\n")));
    named(m_status, tr("Pattern status"));
    m_lines->setModel(m_table);
    m_lines->header()->resizeSection(0, 56);
    m_lines->header()->resizeSection(1, 320);
    m_apply = button(tr("&Use These Patterns"), this, &PatternDialog::accept);
    setLayout(column({help, m_patterns, m_status, m_lines, dialogButtons(this, m_apply)}, dialogMargin));
    resize(900, 560);

    connect(m_patterns, &QPlainTextEdit::textChanged, this, &PatternDialog::preview);
    if (!log.empty())
        loadLog(log);
}

void PatternDialog::loadLog(const std::string& path)
{
    const auto read = [log = m_store.locate(path)] { return PatternTrial::of(log); };
    inBackground(path, this, read, [this](const Result<PatternTrial>& start) {
        m_lines->setEmptyText(start ? tr("No line of the log holds a number")
                                    : tr("The log cannot be read: %1").arg(toQt(start.error().message)));
        if (!start)
            return;
        m_log = *start;
        if (m_patterns->toPlainText().isEmpty())
            m_patterns->setPlainText(toQt(start->suggestion));
        preview();
    });
}

void PatternDialog::preview()
{
    m_previewJob.cancel();
    const Result<void> patterns = checkPatterns(linesOf(m_patterns));
    m_apply->setEnabled(patterns.has_value());
    setTextColour(m_status, patterns ? palette().color(QPalette::WindowText) : Theme::current().bad);
    if (!patterns || !m_log) {
        m_status->setText(patterns ? QString() : toQt(patterns.error().message));
        return;
    }
    m_previewJob.request([log = *m_log, lines = linesOf(m_patterns)] { return log.preview(lines); },
                         [this](const Result<PatternPreview>& preview) {
                             showPreview(preview ? *preview : PatternPreview{.summary = preview.error().message});
                         });
}

void PatternDialog::showPreview(const PatternPreview& preview)
{
    const QColor faint = palette().color(QPalette::PlaceholderText);
    std::vector<TableRow> rows;
    for (const auto& [number, text, reading] : preview.lines) {
        const QColor colour = reading.empty() ? faint : QColor();
        rows.push_back({std::to_string(rows.size()),
                        {{.text = QString::number(number), .colour = colour},
                         {.text = reading.empty() ? tr("no match") : toQt(reading), .colour = colour},
                         {.text = toQt(text), .colour = colour}}});
    }
    m_table->setRows(std::move(rows));
    m_status->setText(toQt(preview.summary) + (m_log->isWhole ? "" : tr(" Only the start of the log is previewed.")));
}

void PatternDialog::accept()
{
    if (m_store.setReading({linesOf(m_patterns), m_store.reading().choices}))
        QDialog::accept();
}

} // namespace stepwatch::ui
