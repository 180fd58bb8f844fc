#include "ui/compare/compare_panel.h"

#include "ui/common/controls.h"
#include "ui/common/text.h"
#include "ui/common/theme.h"
#include "ui/compare/group_bar.h"
#include "ui/runs/run_rows.h"

#include <QHeaderView>
#include <QScopedValueRollback>

namespace stepwatch::ui {
namespace {

constexpr std::size_t mostKeyColumns = 40;

Cell comparedCell(const CompareAnswer::Value& value)
{
    using enum CompareAnswer::Value::Kind;
    const Theme& theme = Theme::current();
    return {toQt(value.text),
            {},
            value.number,
            value.kind == Varies       ? theme.faintText
            : value.kind == Incomplete ? theme.warning
                                       : QColor()};
}

} // namespace

ComparePanel::ComparePanel(RunStore& store, ViewState& view)
    : LivePanel(tr("Compare"), store, view), m_baseline(named(new QComboBox, tr("Baseline"))),
      m_relation(named(new QComboBox, tr("Relation"))), m_colourBy(named(new QComboBox, tr("Colour by"))),
      m_columns(named(new QComboBox, tr("Table metrics"))), m_warning(named(plainLabel(), tr("Grouping warning"))),
      m_model(new TableModel({}, this)), m_table(new ListView(tr("Run table"), tr("No run to compare")))
{
    m_relation->addItems({tr("difference"), tr("ratio")});
    m_table->setModel(new TableSorter(m_model));
    m_table->setSortingEnabled(true);
    m_table->sortByColumn(0, Qt::AscendingOrder);
    m_table->setSelectionMode(QAbstractItemView::ExtendedSelection);
    linkToCharts(m_table, m_model, view);
    QBoxLayout* const bar = row({new QLabel(tr("Baseline")), m_baseline, m_relation, new QLabel(tr("Colour by")),
                                 m_colourBy, new GroupBar(store, view), m_columns});
    bar->setStretch(5, 1);
    bar->insertSpacing(5, 2 * panelGap);
    bar->insertSpacing(3, 2 * panelGap);
    setLayout(column({bar, m_warning, m_table}));
    setEntrance(m_table);
    connect(m_table->header(), &QHeaderView::sortIndicatorChanged, this, [this](int column, Qt::SortOrder order) {
        if (!m_isRefreshing)
            m_sorting = {m_columnIds.value(column), order};
    });

    const auto onChoice = [this](QComboBox* choices, auto editFor) {
        connect(choices, &QComboBox::activated, this, [=, this](int index) { m_view.apply(editFor(index)); });
    };
    onChoice(m_baseline, [this](int index) { return edits::setBaseline(m_baselineIds[index]); });
    onChoice(m_relation, [](int index) { return edits::setBaselineRatio(index == 1); });
    onChoice(m_colourBy,
             [this](int index) { return edits::colourBy(index == 0 ? "" : m_colourBy->currentText().toStdString()); });
    onChoice(m_columns, [this](int index) {
        std::vector<std::string> metrics = CompareAnswer::metricsOf(m_view.settings(), m_store.metricNames());
        if (const std::string name = m_columns->currentText().toStdString();
            index > 0 && std::erase(metrics, name) == 0)
            metrics.push_back(name);
        return edits::setTableMetrics(std::move(metrics));
    });
    connect(&view, &ViewState::cursorMoved, this, &ComparePanel::requestRefresh);
}

void ComparePanel::refreshChoices(const std::vector<std::string>& keys)
{
    const ViewSettings& settings = m_view.settings();
    const auto after = [](const char* first, std::vector<std::string> items) {
        items.insert(items.begin(), first);
        return items;
    };
    std::vector<std::string> names;
    if (!m_baseline->view()->isVisible()) {
        m_baselineIds = {""};
        for (const ListedRun& entry : m_store.entries()) {
            if (m_store.choiceFor(entry.run->id).ticked || entry.run->id == settings.plot.baseline) {
                m_baselineIds.push_back(entry.run->id);
                names.push_back(entry.run->name);
            }
        }
        const ListedRun* const baseline = m_store.find(settings.plot.baseline);
        offer(m_baseline, after("none", names), baseline == nullptr ? "" : baseline->run->name);
    }
    m_relation->setCurrentIndex(settings.plot.baselineRatio ? 1 : 0);
    m_relation->setEnabled(!settings.plot.baseline.empty());

    offer(m_colourBy, after("run", keys), settings.runs.colourBy);
    m_colourBy->setEnabled(settings.runs.groupBy.empty());
    offerMetrics(m_columns, after("Add or remove a metric", m_store.metricNames()), {});
    m_columns->setMinimumContentsLength(18);
}

std::vector<Cell> ComparePanel::cellsOf(const CompareAnswer::Row& row, bool isGroup) const
{
    std::vector<Cell> cells = transformed(row.values, comparedCell);
    const ListedRun& first = *row.members.front();
    if (isGroup) {
        cells[0] = {.text = cells[0].text, .number = static_cast<double>(first.category), .swatch = first.colour};
        cells[1].toolTip = toQt(joined(transformed(row.members, [](auto* entry) { return entry->run->name; }), "\n"));
    } else {
        cells[0] = nameCell(first);
        cells[1] = stateCell(*first.run, m_store);
    }
    return cells;
}

void ComparePanel::refresh()
{
    std::vector<std::string> keys = m_store.list().differingKeys();
    refreshChoices(keys);
    keys.resize(std::min(keys.size(), mostKeyColumns));
    const ViewSettings& settings = m_view.settings();
    const CompareAnswer answer = CompareAnswer::of(
        m_store.list(), settings, CompareAnswer::metricsOf(settings, m_store.metricNames()), keys, m_view.cursor());
    m_warning->setText(answer.isGrouped ? toQt(m_store.list().grouping()->warning) : QString());
    m_warning->setVisible(!m_warning->text().isEmpty());
    setTextColour(m_warning, Theme::current().warning);
    const QStringList ids = toQt(transformed(answer.columns, &CompareAnswer::Column::id));
    std::vector<TableRow> rows;
    for (const CompareAnswer::Row& compared : answer.rows)
        rows.push_back({compared.key, cellsOf(compared, answer.isGrouped)});
    const QScopedValueRollback guard(m_isRefreshing, true);
    m_model->setHeaders(toQt(transformed(answer.columns, &CompareAnswer::Column::title)));
    const bool wasEmpty = m_model->rowCount() == 0;
    m_model->setRows(std::move(rows));
    if (std::exchange(m_columnIds, ids) == ids && !wasEmpty)
        return;
    m_table->fitColumns();
    // A filter changes which keys differ, so the sorted column may have moved, or be gone for now.
    const auto sorted = static_cast<int>(ids.indexOf(m_sorting.first));
    m_table->sortByColumn(std::max(sorted, 0), sorted < 0 ? Qt::AscendingOrder : m_sorting.second);
}

} // namespace stepwatch::ui
