#include "ui/runs/events_panel.h"

#include "stepwatch/control/recorder_status.h"
#include "stepwatch/model/metric_names.h"
#include "stepwatch/plot/curves.h"
#include "ui/common/controls.h"
#include "ui/common/text.h"
#include "ui/common/theme.h"
#include "ui/runs/alerts_dialog.h"
#include "ui/runs/note_dialogs.h"
#include "ui/runs/run_rows.h"
#include "ui/runs/stacks_dialog.h"

namespace stepwatch::ui {
namespace {

Cell stepsCell(Step first, Step last)
{
    return {toQt(groupedNumber(first) + (last == first ? "" : " to " + groupedNumber(last))),
            {},
            static_cast<double>(first)};
}

Cell kindCell(const Episode& episode)
{
    const Theme& theme = Theme::current();
    const Incident& first = episode.first();
    const bool isGrave = std::ranges::any_of(episode.incidents, [](const Incident& incident) {
        return incident.kind != Incident::Kind::Spike && incident.kind != Incident::Kind::Stalled &&
               incident.kind != Incident::Kind::Alert;
    });
    return {.text = toQt(episode.kinds() + (first.abandoned ? ", rolled back" : "")),
            .colour = !episode.isMajor() ? theme.faintText
                      : isGrave          ? theme.bad
                                         : theme.warning};
}

} // namespace

EventsPanel::EventsPanel(RunStore& store, ViewState& view)
    : LivePanel(tr("Incidents"), store, view),
      m_model(new TableModel({tr("Run"), tr("Step"), tr("Kind"), tr("Moved first"), tr("Detail")}, this)),
      m_table(new ListView(tr("Incidents"), tr("No spike, NaN, alert, resume, stall or crash in these runs"))),
      m_memberModel(new TableModel({tr("Step"), tr("What moved, in order"), tr("Value")}, this)),
      m_members(new ListView(tr("What moved"), tr("Choose a spike or a NaN to see which metrics moved, and when"))),
      m_stacks(stacksView(tr("Stacks"))), m_account(named(plainLabel(), tr("Way back"))),
      m_note(button(tr("Add a &Note…"), this,
                    [this] {
                        if (const Listed* const listed = chosen())
                            askForStepNote(m_store, {listed->runId, listed->episode.first().step}, this);
                    })),
      m_showLog(button(tr("Show the &Log"), this, &EventsPanel::showLog)),
      m_steer(button(tr("&Steer"), this,
                     [this] {
                         if (const Listed* const listed = chosen())
                             m_store.select({std::string(listed->runId)});
                         emit steeringRequested();
                     })),
      m_rules(named(oneLineLabel(), tr("Alert rules in force")))
{
    m_table->setModel(new TableSorter(m_model));
    m_table->setSortingEnabled(true);
    m_table->sortByColumn(-1, Qt::AscendingOrder);
    m_members->setModel(m_memberModel);
    m_members->fitColumns();
    m_stacks->hide();
    setEntrance(m_table);
    auto* const side = new QWidget;
    QBoxLayout* const footer = row({1, m_steer, m_showLog, m_note});
    side->setLayout(column({m_members, m_stacks, m_account, footer}, 0));
    m_steer->setToolTip(tr("Checkpoint or stop this run, or turn one of its knobs"));
    auto* const list = new QWidget;
    QBoxLayout* const rules = row(
        {button(tr("&Alerts…"), this, [this] { openDialog(new AlertsDialog(window(), m_store, m_view)); }), m_rules});
    rules->setStretch(1, 1);
    m_rules->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    list->setLayout(column({m_table, rules}, 0));
    QSplitter* const halves = splitterOf({list, side}, {600, 400});
    halves->setChildrenCollapsible(false);
    setLayout(column({halves}));

    connect(m_table->selectionModel(), &QItemSelectionModel::currentRowChanged, this, &EventsPanel::showChosen);
    for (const auto signal : {&QTreeView::clicked, &QTreeView::activated}) {
        connect(m_table, signal, this, [this](const QModelIndex& index) {
            m_table->setCurrentIndex(index);
            zoomTo(0, false);
        });
        connect(m_members, signal, this, [this](const QModelIndex& index) { zoomTo(index.row(), true); });
    }
    connect(&store, &RunStore::changed, this, [this] {
        std::size_t count = 0;
        for (const ListedRun& entry : m_store.entries())
            count += entry.listed ? entry.episodes->size() : 0;
        setWindowTitle(count == 0 ? tr("Incidents") : tr("Incidents (%1)").arg(count));
    });
}

void EventsPanel::refresh()
{
    std::vector<TableRow> rows;
    m_byKey.clear();
    for (const ListedRun& entry : m_store.entries()) {
        for (const Episode& episode : std::span(*entry.episodes).first(entry.listed ? entry.episodes->size() : 0)) {
            const Incident& first = episode.first();
            const std::string key = entry.run->id + " " + first.key();
            if (!m_byKey.try_emplace(key, Listed{entry.run->id, episode}).second)
                continue;
            const std::size_t others = episode.metricCount() - 1;
            const std::string account = episode.describe(*entry.run);
            rows.push_back({key,
                            {nameCell(entry),
                             stepsCell(first.step, episode.lastStep),
                             kindCell(episode),
                             {toQt(first.metric + (others == 0 ? "" : ", then " + std::to_string(others) + " more"))},
                             {toQt(first.isInAMetric() ? first.detail : account), toQt(account)}}});
        }
    }
    const bool resized = std::ssize(rows) != m_model->rowCount();
    m_model->setRows(std::move(rows));
    if (resized)
        m_table->fitColumns();
    showChosen();
    showRules();
}

void EventsPanel::showRules()
{
    const QStringList names = toQt(transformed(m_view.settings().alerts, &Definition::name));
    QStringList faults;
    for (const auto& [name, fault] : m_store.alertFaults())
        faults << tr("%1 cannot fire: %2").arg(toQt(name), toQt(fault));
    const QString text = !faults.isEmpty() ? faults.join("; ")
                         : names.isEmpty() ? tr("Be told when a condition of your own comes true")
                                           : tr("Watching for: %1").arg(names.join(", "));
    m_rules->setText(fontMetrics().elidedText(text, Qt::ElideRight, std::max(m_rules->width(), 300)));
    m_rules->setToolTip(plainToolTip(text));
    setTextColour(m_rules, faults.isEmpty() ? Theme::current().faintText : Theme::current().bad);
}

const EventsPanel::Listed* EventsPanel::chosen() const
{
    const auto found = m_byKey.find(TableModel::keyOf(m_table->currentIndex()));
    return found == m_byKey.end() || m_store.find(found->second.runId) == nullptr ? nullptr : &found->second;
}

void EventsPanel::showChosen()
{
    const Listed* const listed = chosen();
    const auto isOfKind = [&](Incident::Kind kind) {
        return listed != nullptr && listed->episode.first().kind == kind;
    };
    const bool isVerdict = isOfKind(Incident::Kind::RunningOut) || isOfKind(Incident::Kind::Slow);
    const bool hasMetrics = listed != nullptr && !isVerdict && !listed->episode.first().metric.empty();
    std::vector<TableRow> rows;
    for (std::size_t i = 0; hasMetrics && i < listed->episode.incidents.size(); ++i) {
        const Incident& incident = listed->episode.incidents[i];
        rows.push_back(
            {std::to_string(i),
             {stepsCell(incident.step, incident.lastStep), {toQt(incident.metric)}, {toQt(incident.detail)}}});
    }
    const bool resized = std::ssize(rows) != m_memberModel->rowCount();
    m_memberModel->setRows(std::move(rows));
    if (resized)
        m_members->fitColumns();
    const bool hasStacks = listed != nullptr && !listed->episode.first().stacks.empty();
    // Setting the same text again would lose the selection and the scroll position.
    if (const QString text = hasStacks ? stacksText(listed->episode.first()) : QString();
        text != m_stacks->toPlainText())
        m_stacks->setPlainText(text);
    m_stacks->setVisible(hasStacks);
    m_members->setVisible(!hasStacks && !isVerdict);
    m_account->setText(toQt(hasMetrics  ? listed->episode.wayBack(*m_store.find(listed->runId)->run)
                            : isVerdict ? listed->episode.first().detail
                                        : std::string()));
    m_note->setEnabled(listed != nullptr);
    m_showLog->setEnabled(listed != nullptr);
    m_account->setVisible(!m_account->text().isEmpty());
    const auto status = listed != nullptr ? m_store.find(listed->runId)->run->status : nullptr;
    m_steer->setEnabled(status && !status->ended);
}

void EventsPanel::showLog()
{
    const Listed* const listed = chosen();
    if (listed == nullptr)
        return;
    const Incident incident = listed->episode.first();
    m_store.select({std::string(listed->runId)});
    // A crash, a stall or an early end has no metric, and is explained by the end of the log.
    const bool isAtEnd = !incident.isInAMetric() && incident.kind != Incident::Kind::Resume &&
                         incident.kind != Incident::Kind::Alert && incident.kind != Incident::Kind::Slow;
    emit logRequested(isAtEnd ? std::nullopt : std::optional(incident.step), incident.abandoned);
}

void EventsPanel::zoomTo(std::size_t member, bool wantsCurve)
{
    const Listed* const listed = chosen();
    if (listed == nullptr || member >= listed->episode.incidents.size())
        return;
    const RunPtr run = m_store.find(listed->runId)->run;
    const Incident incident = listed->episode.incidents[member];
    m_view.asOneStep(tr("Show an Incident"), [&] {
        m_store.setTicked({run->id}, true);
        m_store.select({run->id});
        const XAxis axis = RunAxis::of(*run, m_view.plot().xAxis) ? m_view.plot().xAxis : XAxis();
        m_view.apply(edits::showRange(axis, rangeAround(incident, *run, axis)));
        if (const auto placed = RunAxis::of(*run, axis); placed && !run->media.empty())
            m_view.hold(placed->x(incident.step));
        if (const std::string metric = incident.metric.empty() ? trainingLoss(m_store.metricNames()) : incident.metric;
            !metric.empty())
            emit metricChosen(metric, wantsCurve);
    });
}

} // namespace stepwatch::ui
