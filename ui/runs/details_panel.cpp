#include "ui/runs/details_panel.h"

#include "stepwatch/analysis/details_tree.h"
#include "stepwatch/analysis/gpu_usage.h"
#include "stepwatch/analysis/launches/launch_files.h"
#include "stepwatch/analysis/launches/launch_text.h"
#include "stepwatch/analysis/rank_stacks.h"
#include "stepwatch/model/end_cause.h"
#include "stepwatch/model/system_metrics.h"
#include "ui/common/controls.h"
#include "ui/common/text.h"
#include "ui/common/theme.h"
#include "ui/runs/note_dialogs.h"
#include "ui/runs/run_rows.h"

#include <QClipboard>
#include <QDateTime>
#include <QGuiApplication>
#include <QHeaderView>
#include <QStandardItemModel>

namespace stepwatch::ui {
namespace {

/// Reuses the rows that are there, so that what the user has opened stays open.
void fillDetails(QStandardItem* parent, const std::vector<DetailItem>& items)
{
    for (int row = 0; row < std::ssize(items); ++row) {
        const DetailItem& item = items[row];
        const QString label = toQt(item.label);
        const auto laterOn = [&](const DetailItem& later) { return toQt(later.label) == parent->child(row)->text(); };
        while (row < parent->rowCount() &&
               std::none_of(items.begin() + row, items.begin() + std::min<std::ptrdiff_t>(row + 8, std::ssize(items)),
                            laterOn))
            parent->removeRow(row);
        if (row == parent->rowCount() || parent->child(row)->text() != label) {
            parent->insertRow(row, {new QStandardItem(label), new QStandardItem});
            parent->child(row)->setToolTip(plainToolTip(label));
        }
        parent->child(row, 1)->setText(toQt(item.value).left(300).simplified());
        parent->child(row, 1)->setToolTip(plainToolTip(toQt(item.value)));
        fillDetails(parent->child(row), item.children);
    }
    parent->setRowCount(static_cast<int>(items.size()));
}

/// Shows the start of each line, so that a long one cannot crowd out the rest of the panel. The tool tip has them
/// whole.
void showBriefly(QLabel* label, QStringList lines)
{
    constexpr qsizetype longestLine = 160;
    lines.removeAll(QString());
    label->setToolTip(plainToolTip(lines.join('\n')));
    for (QString& line : lines)
        line = line.left(longestLine).simplified() + (line.size() > longestLine ? "…" : "");
    label->setText(lines.join('\n'));
    label->setVisible(!lines.isEmpty());
}

} // namespace

DetailsPanel::DetailsPanel(RunStore& store)
    : m_store(store), m_heading(headingLabel()), m_state(named(plainLabel(), tr("Run state"))),
      m_provenance(named(plainLabel(), tr("Provenance"))), m_command(named(plainLabel(), tr("Run command"))),
      m_copy(button(tr("Copy Command"), this,
                    [this] { QGuiApplication::clipboard()->setText(toQt(commandText(*m_launch))); })),
      m_reproduce(button(tr("Copy to Reproduce"), this,
                         [this] { QGuiApplication::clipboard()->setText(toQt(reproducingCommands(*m_launch))); })),
      m_summary(plainLabel()), m_search(searchField(tr("Details search"), tr("Search the config and details"))),
      m_model(new QStandardItemModel(0, 2, this)), m_tree(new ListView(tr("Details"), {})),
      m_refresh(250, [this] { refresh(); })
{
    for (QLabel* const label : {m_state, m_provenance, m_command, m_summary}) {
        label->setTextInteractionFlags(Qt::TextSelectableByMouse);
        label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    }
    m_command->setFont(codeFont());
    m_summary->setForegroundRole(QPalette::PlaceholderText);
    m_model->setHorizontalHeaderLabels({tr("Key"), tr("Value")});
    m_tree->setModel(m_model);
    m_tree->setRootIsDecorated(true);
    m_tree->setIndentation(12);
    m_tree->header()->resizeSection(0, 160);
    QPushButton* const notes = button(tr("Notes…"), this, [this] {
        if (m_run)
            askForRunNotes(m_store, {m_run->id}, this);
    });
    notes->setToolTip(tr("Give this run a name, tags and notes"));
    QBoxLayout* const top = row({m_heading, notes});
    top->setStretch(0, 1);
    setLayout(
        column({top, m_state, m_provenance, m_command, row({m_copy, m_reproduce, 1}), m_summary, m_search, m_tree}));

    connect(&store, &RunStore::changed, this, [this] { m_refresh.request(); });
    connect(&store, &RunStore::selectionChanged, this, &DetailsPanel::refresh);
    connect(m_search, &QLineEdit::textChanged, this, [this] {
        refillTree();
        m_tree->expandAll();
    });
    connect(m_model, &QAbstractItemModel::rowsInserted, this, [this](const QModelIndex& parent, int row) {
        if (parent.isValid() && row == 0 && !parent.parent().isValid() && parent.data() != "Data paths" &&
            parent.data() != "Launch")
            m_tree->expand(parent);
    });
    refresh();
    refillTree();
}

void DetailsPanel::refresh()
{
    const std::vector<RunPtr> selected = m_store.selectedRuns();
    const RunPtr before = std::exchange(m_run, selected.empty() ? nullptr : selected.front());
    m_heading->setText(m_run ? toQt(m_run->name) : QString());
    followLaunch();
    showState();
    QStringList summary;
    if (m_run) {
        const std::size_t metrics = trainingMetricCount(*m_run);
        summary << toQt(metrics == 0 ? whyNoCurves(*m_run)
                                     : counted(metrics, "metric") + ", " + counted(m_run->points, "point"));
        if (const std::optional<GpuUsage> usage = GpuUsage::of(*m_run))
            summary << toQt(usage->text());
        // A guess comes with its reason.
        if (metrics > 0 && (m_run->step.unit != StepMeaning::Unit::Step || contains(m_run->step.words, " since ")))
            summary << toQt(whatTheStepIs(*m_run));
    }
    m_summary->setText(summary.join('\n'));
    m_summary->setToolTip(m_run ? plainToolTip(toQt(whatTheStepIs(*m_run))) : QString());
    if (!before != !m_run || (m_run && (before->details != m_run->details || before->sources != m_run->sources)))
        refillTree();
}

void DetailsPanel::showState()
{
    const ListedRun* const entry = m_run ? m_store.find(m_run->id) : nullptr;
    if (entry == nullptr)
        return showBriefly(m_state, {});
    const std::optional<EndCause> cause = causeOf(*m_run);
    const std::string reason = cause                            ? std::string(causeKindName(cause->kind))
                               : m_run->state == RunState::Live ? ""
                                                                : m_run->details->outcomeReason;
    const Cell state = stateCell(*m_run, m_store);
    const std::string progress = entry->progress();
    const Incident* const withStacks = incidentWithStacks(*m_run);
    showBriefly(m_state, {state.text + (reason.empty() ? "" : toQt(" (" + reason + ")")) +
                              (m_run->lastStep ? tr(" at step %1").arg(toQt(groupedNumber(*m_run->lastStep))) : "") +
                              (progress.empty() ? "" : toQt(" · " + progress)),
                          toQt(withStacks != nullptr ? withStacks->detail
                               : cause               ? cause->detail
                                                     : std::string())});
    setTextColour(m_state, state.colour == Theme::current().faintText ? Theme::current().text : state.colour);
}

void DetailsPanel::changeEvent(QEvent* /*event*/)
{
    m_refresh.request();
}

void DetailsPanel::followLaunch()
{
    const ProvenancePtr before = std::exchange(m_launch, m_run ? latestLaunchOf(*m_run) : nullptr);
    if (!before || !m_launch || *before != *m_launch) {
        m_changedLines = 0;
        m_lineCount.cancel();
        const QString commands = m_launch ? toQt(reproducingCommands(*m_launch)) : QString();
        m_reproduce->setVisible(!commands.isEmpty());
        m_reproduce->setToolTip(plainToolTip(commands.trimmed()));
        const QString command = m_launch ? toQt(commandText(*m_launch)) : QString();
        const bool isPartial = !command.isEmpty() && m_launch->isCommandPartial;
        showBriefly(m_command, {command, isPartial ? tr("(recorded only in part)") : QString()});
        m_copy->setVisible(!command.isEmpty());
        if (m_launch && !m_launch->patchFile.empty()) {
            m_lineCount.setQueue(mediaQueueOf(m_run->root));
            m_lineCount.request([launch = m_launch] { return changedLinesOf(*launch); },
                                [this](const Result<std::size_t>& count) {
                                    m_changedLines = count.value_or(0);
                                    showProvenance();
                                });
        }
    }
    showProvenance();
}

void DetailsPanel::showProvenance()
{
    const auto now = static_cast<double>(QDateTime::currentSecsSinceEpoch());
    showBriefly(m_provenance, m_run ? toQt(provenanceLines(*m_run, now, m_changedLines)) : QStringList());
}

void DetailsPanel::refillTree()
{
    m_tree->setEmptyText(m_run ? tr("Nothing matches the search")
                               : tr("Select a run to see its config, checkpoints and files"));
    fillDetails(m_model->invisibleRootItem(),
                m_run ? detailsTreeOf(*m_run, m_search->text().toStdString()) : std::vector<DetailItem>());
}

} // namespace stepwatch::ui
