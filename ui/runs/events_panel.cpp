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

namespace stepwatch::ui {
namespace {

QColor colourOfLevel(ListedEvent::Level level)
{
    const Theme& theme = Theme::current();
    return level == ListedEvent::Level::Grave     ? theme.bad
           : level == ListedEvent::Level::Warning ? theme.warning
           : level == ListedEvent::Level::Minor   ? theme.faintText
                                                  : QColor();
}

} // namespace

EventsPanel::EventsPanel(RunStore& store, ViewState& view)
    : LivePanel(tr("Events"), store, view),
      m_model(new TableModel({tr("Run"), tr("Step"), tr("Kind"), tr("What happened")}, this)),
      m_table(new ListView(tr("Events"), tr("No incident, note or command in these runs"))),
      m_memberModel(new TableModel({tr("Step"), tr("What moved, in order"), tr("Value")}, this)),
      m_members(new ListView(tr("What moved"), tr("Choose an event to see it in full, and on the charts"))),
      m_text(named(new QPlainTextEdit, tr("Event text"))), m_wayBack(named(plainLabel(), tr("Way back"))),
      m_note(button(tr("&Note…"), this,
                    [this] {
                        if (const Listed* const listed = chosen(); listed != nullptr && listed->event.step)
                            askForStepNote(m_store, {listed->runId, *listed->event.step}, this);
                    })),
      m_showLog(button(tr("Show the &Log"), this, &EventsPanel::showLog)),
      m_steer(button(tr("&Steer"), this,
                     [this] {
                         if (const Listed* const listed = chosen())
                             m_store.select({std::string(listed->runId)});
                         m_view.showSideTab(ViewState::steerTab);
                     })),
      m_rules(named(oneLineLabel(), tr("Alert rules in force")))
{
    m_table->setModel(new TableSorter(m_model));
    m_table->setSortingEnabled(true);
    m_table->sortByColumn(-1, Qt::AscendingOrder);
    m_members->setModel(m_memberModel);
    m_members->fitColumns();
    m_text->setReadOnly(true);
    m_text->setTextInteractionFlags(Qt::TextSelectableByMouse | Qt::TextSelectableByKeyboard);
    m_text->hide();
    setEntrance(m_table);
    auto* const side = new QWidget;
    side->setLayout(column({m_members, m_text, m_wayBack, row({1, m_steer, m_showLog, m_note})}, 0));
    m_steer->setToolTip(tr("Checkpoint or stop this run, or turn one of its knobs"));
    m_note->setToolTip(tr("Write, change or delete your note on this step"));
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
            count += entry.listed ? eventCount(*entry.run, *entry.episodes) : 0;
        setWindowTitle(count == 0 ? tr("Events") : tr("Events (%1)").arg(count));
    });
}

void EventsPanel::refresh()
{
    std::vector<TableRow> rows;
    m_byKey.clear();
    for (const ListedRun& entry : m_store.entries()) {
        if (!entry.listed)
            continue;
        for (ListedEvent& event : eventsOf(*entry.run, *entry.episodes)) {
            rows.push_back({entry.run->id + " " + event.key,
                            {nameCell(entry),
                             {.text = toQt(event.steps()), .number = event.step},
                             {.text = toQt(event.kind), .colour = colourOfLevel(event.level)},
                             {toQt(event.summary), toQt(event.text)}}});
            m_byKey.try_emplace(rows.back().key, Listed{entry.run->id, std::move(event)});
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
    const RunPtr run = listed != nullptr ? m_store.find(listed->runId)->run : nullptr;
    std::vector<TableRow> rows;
    for (const Incident& incident : run ? listed->event.movements() : std::span<const Incident>()) {
        rows.push_back({std::to_string(rows.size()),
                        {{toQt(stepRangeText(incident.step, incident.lastStep))},
                         {toQt(incident.metric)},
                         {toQt(incident.detail)}}});
    }
    const bool showsText = run && rows.empty();
    m_wayBack->setText(rows.empty() ? QString() : toQt(listed->event.episode.wayBack(*run)));
    m_wayBack->setVisible(!m_wayBack->text().isEmpty());
    const bool resized = std::ssize(rows) != m_memberModel->rowCount();
    m_memberModel->setRows(std::move(rows));
    if (resized)
        m_members->fitColumns();
    // Setting the same text again would lose the selection and the scroll position.
    if (const QString text = showsText ? toQt(listed->event.text) : QString(); text != m_text->toPlainText())
        m_text->setPlainText(text);
    m_text->setVisible(showsText);
    m_members->setVisible(!showsText);
    m_note->setEnabled(run && listed->event.step);
    m_showLog->setEnabled(run != nullptr);
    m_steer->setEnabled(run && run->status && !run->status->ended);
}

void EventsPanel::showLog()
{
    if (chosen() == nullptr)
        return;
    const auto [runId, event] = *chosen();
    m_store.select({runId});
    emit logRequested(event.isExplainedByEndOfLog() ? std::nullopt : event.step,
                      !event.episode.incidents.empty() && event.episode.first().abandoned);
}

void EventsPanel::zoomTo(std::size_t member, bool wantsCurve)
{
    const Listed* const listed = chosen();
    if (listed == nullptr || !listed->event.step)
        return;
    const RunPtr run = m_store.find(listed->runId)->run;
    const std::vector<Incident>& incidents = listed->event.episode.incidents;
    // A note or a command is placed like an incident that concerns the whole run.
    const Incident incident = member < incidents.size() ? incidents[member] : Incident{.step = *listed->event.step};
    m_view.asOneStep(tr("Show an Event"), [&] {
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
