#include "ui/runs/runs_panel.h"

#include "stepwatch/model/metric_names.h"
#include "ui/common/controls.h"
#include "ui/common/text.h"
#include "ui/runs/note_dialogs.h"
#include "ui/runs/run_rows.h"

#include <QCheckBox>
#include <QClipboard>
#include <QColorDialog>
#include <QGuiApplication>
#include <QHeaderView>
#include <QMenu>
#include <QScopedValueRollback>

namespace stepwatch::ui {

RunsPanel::RunsPanel(RunStore& store, ViewState& view)
    : m_store(store), m_view(view), m_model(new TableModel({tr("Run"), {}, tr("Step"), tr("Last"), {}}, this)),
      m_list(new ListView(tr("Runs"), {})),
      m_filter(new AssistedField(viewFilterField(tr("Run filter"), tr("Filter runs: name, or lr < 1e-3")),
                                 [this](std::string_view text, std::size_t cursor) {
                                     return completionsForRunFilter(text, cursor, m_store.list().subjects());
                                 })),
      m_showsHidden(named(new QCheckBox, tr("Show hidden runs"))),
      m_brushes(button(tr("Clear brushes"), this, [this] { m_view.apply(edits::clearBrushes()); })),
      m_refresh(100, [this] { refresh(); })
{
    m_list->setModel(m_model);
    m_list->setSelectionMode(QAbstractItemView::ExtendedSelection);
    m_list->setTextElideMode(Qt::ElideMiddle);
    m_list->setContextMenuPolicy(Qt::CustomContextMenu);
    m_list->header()->setStretchLastSection(false);
    m_list->header()->setSectionResizeMode(0, QHeaderView::Stretch);
    m_list->header()->setMinimumSectionSize(20);
    m_list->header()->resizeSection(1, 22);
    linkToCharts(m_list, m_model, view);
    setLayout(column({m_filter, m_brushes, m_list, m_showsHidden}));
    setFocusProxy(m_filter);

    connect(m_filter, &AssistedField::edited, this, [this] { m_view.apply(edits::filterRuns(m_filter->text())); });
    connect(m_filter, &AssistedField::leftDownwards, m_list, &ListView::enterFromAbove);
    connect(&store, &RunStore::metricNamesChanged, this,
            [this] { m_usualResult = resultMetric(m_store.metricNames()); });
    connect(m_filter->edit(), &QLineEdit::editingFinished, &view, &ViewState::endGesture);
    connect(m_showsHidden, &QCheckBox::clicked, this, [this](bool isOn) { m_view.apply(edits::showHiddenRuns(isOn)); });
    connect(&view, &ViewState::runSettingsChanged, this, [this] { m_filter->setText(m_view.settings().runs.filter); });
    connect(&store, &RunStore::changed, this, [this] { m_refresh.request(); });
    connect(m_model, &TableModel::tickRequested, this, [this](const std::string& id, bool ticked) {
        const std::vector<std::string> selected = selectedIds();
        m_store.setTicked(std::ranges::find(selected, id) != selected.end() ? selected : std::vector{id}, ticked);
        refresh();
    });
    connect(m_list->selectionModel(), &QItemSelectionModel::selectionChanged, this, [this] {
        if (!m_isRefreshing)
            m_store.select(selectedIds());
    });
    connect(m_list, &QWidget::customContextMenuRequested, this, &RunsPanel::showMenu);
    refresh();
}

void RunsPanel::changeEvent(QEvent* event)
{
    if (event->type() == QEvent::PaletteChange)
        m_refresh.request();
}

void RunsPanel::refresh()
{
    const std::string& ranked = m_view.settings().runs.ranking.metric;
    const std::string& result = ranked.empty() ? m_usualResult : ranked;
    std::vector<TableRow> rows;
    for (const ListedRun& entry : m_store.entries()) {
        if (!entry.listed)
            continue;
        const Run& run = *entry.run;
        Cell name = nameCell(entry);
        name.ticked = m_store.choiceFor(run.id).ticked;
        const Step step = run.lastStep.value_or(0);
        const Cell last{
            .text = !run.lastStep ? "–"
                                  : toQt(step < 10'000 ? std::to_string(step) : humanNumber(static_cast<double>(step))),
            .toolTip = toQt(groupedNumber(step) + "\n" + entry.progress()).trimmed()};
        rows.push_back({run.id, {name, stateIconCell(run, m_store), last, resultCell(run, result), badgeCell(entry)}});
    }
    const std::string whyNone = m_store.whyNoneListed();
    m_list->setEmptyText(m_store.entries().empty() ? tr("No runs yet")
                         : whyNone.empty() ? tr("The runs that would be here are hidden, or outside the brushes")
                                           : tr("No run matches the filter"));
    m_filter->setRemark(whyNone);
    showBrushes(rows.size());
    fitColumnsTo(rows);
    m_model->setHeaderToolTip(3, result.empty() ? QString() : tr("The last value of %1").arg(toQt(result)));
    const QScopedValueRollback guard(m_isRefreshing, true);
    m_model->setRows(std::move(rows));
    showSelection();
    showHiddenCount();
}

/// The names get all the width that the numbers leave. Columns never shrink, or a live list would jitter.
void RunsPanel::fitColumnsTo(const std::vector<TableRow>& rows)
{
    for (const int column : {2, 3, 4}) {
        qsizetype letters = 0;
        for (const TableRow& row : rows)
            letters = std::max(letters, row.cells[column].text.size());
        const int wanted =
            fontMetrics().horizontalAdvance(QString(std::max<qsizetype>(letters, column == 4 ? 0 : 4), '0')) + 10;
        const bool startsAfresh = m_list->isColumnHidden(column) || std::ssize(rows) != m_model->rowCount();
        m_list->setColumnHidden(column, letters == 0);
        m_list->setColumnWidth(column, startsAfresh ? wanted : std::max(wanted, m_list->columnWidth(column)));
    }
}

void RunsPanel::showSelection()
{
    if (selectedIds() == m_store.selection())
        return;
    const std::set<std::string> wanted(m_store.selection().begin(), m_store.selection().end());
    QItemSelection selection;
    for (int row = 0; row < m_model->rowCount(); ++row) {
        if (const QModelIndex index = m_model->index(row, 0); wanted.contains(TableModel::keyOf(index)))
            selection.select(index, index);
    }
    m_list->selectionModel()->select(selection, QItemSelectionModel::ClearAndSelect | QItemSelectionModel::Rows);
}

void RunsPanel::showBrushes(std::size_t listed)
{
    const std::vector<std::string> lines = transformed(m_view.settings().runs.brushes, &Brush::describe);
    m_brushes->setText(tr("Brushed to %1 of %2: clear")
                           .arg(listed)
                           .arg(std::ranges::count(m_store.entries(), true, &ListedRun::passesFilter)));
    m_brushes->setToolTip(plainToolTip(toQt(joined(lines, "\n"))));
    m_brushes->setVisible(!lines.empty());
}

void RunsPanel::showHiddenCount()
{
    const auto count = static_cast<std::size_t>(std::ranges::count(m_store.entries(), true, &ListedRun::hidden));
    m_showsHidden->setText(tr("Show %1").arg(toQt(counted(count, "hidden run"))));
    m_showsHidden->setChecked(m_view.settings().runs.showsHidden);
    m_showsHidden->setVisible(count > 0);
}

std::vector<std::string> RunsPanel::selectedIds() const
{
    return transformed(m_list->selectionModel()->selectedRows(), TableModel::keyOf);
}

void RunsPanel::addNoteActions(QMenu& menu, const ListedRun& entry)
{
    const std::string id = entry.run->id;
    std::vector<std::string> ids = selectedIds();
    if (std::ranges::find(ids, id) == ids.end())
        ids = {id};
    menu.addAction(ids.size() == 1 ? tr("Name, &Tags and Notes…") : tr("&Tags…"), this,
                   [this, ids] { askForRunNotes(m_store, ids, this); });
    menu.addAction(tr("&Stitch to an Earlier Run…"), this, [this, id] { askForStitch(m_store, id, this); });
    if (ids.size() > 1)
        menu.addAction(tr("&Join into One Run"), this, [this, ids] { m_store.join(ids); });
    else if (m_store.isJoined(id))
        menu.addAction(tr("Sp&lit into Its Sources"), this, [this, id] { m_store.split(id); });
    const QString verb = entry.hidden ? tr("Un&hide") : tr("&Hide");
    menu.addAction(verb, this, [this, ids, verb, hides = !entry.hidden] {
        m_store.notes().edit(QString(verb).remove('&'), ids, [hides](RunNotes& notes) { notes.hidden = hides; });
    });
    menu.addSeparator();
}

void RunsPanel::showMenu(const QPoint& position)
{
    QMenu menu;
    menu.addAction(tr("Tick &All"), this, [this] { m_store.tickListed(true); });
    menu.addAction(tr("Tick &None"), this, [this] { m_store.tickListed(false); });
    if (const ListedRun* const entry = m_store.find(TableModel::keyOf(m_list->indexAt(position)))) {
        const RunPtr run = entry->run;
        menu.addAction(tr("Tick &Only the Selected"), this, [this] { m_store.tickOnly(selectedIds()); });
        menu.addSeparator();
        addNoteActions(menu, *entry);
        const bool isBaseline = m_view.plot().baseline == run->id;
        menu.addAction(isBaseline ? tr("No &Baseline") : tr("Make It the &Baseline"), this,
                       [=, this] { m_view.apply(edits::setBaseline(isBaseline ? "" : run->id)); });
        menu.addAction(tr("&Colour…"), this, [this, run] {
            if (const QColor colour = QColorDialog::getColor(QColor(m_store.choiceFor(run->id).colour), this);
                colour.isValid())
                m_store.setColour(run->id, colour.rgb() & RGB_MASK);
        });
        menu.addAction(tr("Copy &Path"), this, [run] { QGuiApplication::clipboard()->setText(toQt(run->path)); });
        menu.addAction(tr("Close %1").arg(plainMenuText(toQt(fileNameOf(run->root)))), this,
                       [this, run] { m_store.close(run->root); });
    }
    menu.exec(m_list->viewport()->mapToGlobal(position));
}

} // namespace stepwatch::ui
