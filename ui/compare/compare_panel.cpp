#include "ui/compare/compare_panel.h"

#include "stepwatch/analysis/sweep/ranking.h"
#include "stepwatch/model/metric_names.h"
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

/// Says so if the runs differ in it.
Cell keyCell(std::span<const ListedRun* const> members, const std::string& key)
{
    const auto valueIn = [&](const ListedRun* entry) {
        const auto found = entry->config->find(key);
        return found == entry->config->end() ? ConfigValue() : found->second;
    };
    const ConfigValue value = valueIn(members.front());
    const bool isShared = std::ranges::all_of(members, [&](const ListedRun* entry) { return valueIn(entry) == value; });
    return isShared ? Cell{toQt(value.text), {}, value.number}
                    : Cell{.text = QObject::tr("varies"), .colour = Theme::current().faintText};
}

} // namespace

ComparePanel::ComparePanel(RunStore& store, ViewState& view)
    : LivePanel(tr("Compare"), store, view), m_baseline(named(new QComboBox, tr("Baseline"))),
      m_relation(named(new QComboBox, tr("Relation"))), m_colourBy(named(new QComboBox, tr("Colour by"))),
      m_columns(named(new QComboBox, tr("Table metrics"))), m_model(new TableModel({}, this)),
      m_table(new ListView(tr("Run table"), tr("No run to compare")))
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
    setLayout(column({bar, m_table}));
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
        std::vector<std::string> metrics = tableMetrics();
        if (const std::string name = m_columns->currentText().toStdString();
            index > 0 && std::erase(metrics, name) == 0)
            metrics.push_back(name);
        return edits::setTableMetrics(std::move(metrics));
    });
    connect(&view, &ViewState::cursorMoved, this, &ComparePanel::requestRefresh);
}

std::vector<std::string> ComparePanel::tableMetrics() const
{
    std::string loss = m_view.settings().tableMetrics.empty() ? trainingLoss(m_store.metricNames()) : "";
    if (loss.empty() && m_view.settings().tableMetrics.empty())
        loss = resultMetric(m_store.metricNames());
    return loss.empty() ? m_view.settings().tableMetrics : std::vector{loss};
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
                names.push_back(entry.label);
            }
        }
        const ListedRun* const baseline = m_store.find(settings.plot.baseline);
        offer(m_baseline, after("none", names), baseline == nullptr ? "" : baseline->label);
    }
    m_relation->setCurrentIndex(settings.plot.baselineRatio ? 1 : 0);
    m_relation->setEnabled(!settings.plot.baseline.empty());

    offer(m_colourBy, after("run", keys), settings.runs.colourBy);
    m_colourBy->setEnabled(settings.runs.groupBy.empty());
    offerMetrics(m_columns, after("Add or remove a metric", m_store.metricNames()), {});
    m_columns->setMinimumContentsLength(18);
}

/// The last, the best, and the one at the cursor, of each metric.
std::vector<std::optional<double>> ComparePanel::valuesOf(const Run& run, std::span<const std::string> metrics) const
{
    std::vector<std::optional<double>> values;
    for (const std::string& name : metrics) {
        const MetricPtr metric = run.find(name);
        if (!metric || metric->outline.count == 0) {
            values.resize(values.size() + 3);
            continue;
        }
        const auto pointed =
            m_view.cursor() ? pointNear(run, name, m_view.plot().xAxis, *m_view.cursor()) : std::nullopt;
        values.insert(values.end(), {metric->outline.last,
                                     betterByName(name) == Better::Higher ? metric->outline.max : metric->outline.min,
                                     pointed ? std::optional(pointed->value) : std::nullopt});
    }
    return values;
}

TableRow ComparePanel::rowOfRun(const ListedRun& entry, std::span<const std::string> metrics) const
{
    const Run& run = *entry.run;
    const Cell step =
        run.lastStep ? Cell{toQt(groupedNumber(*run.lastStep)), {}, static_cast<double>(*run.lastStep)} : Cell{};
    TableRow row{run.id, {nameCell(entry), stateCell(run, m_store), step, {toQt(entry.progress())}}};
    for (const std::optional<double>& value : valuesOf(run, metrics))
        row.cells.push_back(value ? Cell{toQt(shortNumber(*value)), {}, value} : Cell{});
    return row;
}

TableRow ComparePanel::rowOfGroup(std::span<const ListedRun* const> members, std::span<const std::string> metrics) const
{
    const ListedRun& first = *members.front();
    const std::string& label = m_store.list().grouping()->groups[first.category].label;
    std::vector<std::vector<double>> columns(3 * metrics.size());
    std::vector<std::size_t> diverged(metrics.size());
    std::vector<std::string> names;
    StepRange steps;
    for (const ListedRun* const member : members) {
        const std::vector<std::optional<double>> values = valuesOf(*member->run, metrics);
        for (std::size_t i = 0; i < values.size(); ++i) {
            if (const MetricPtr metric = member->run->find(metrics[i / 3]); metric && hasDiverged(*metric))
                diverged[i / 3] += i % 3 == 0 ? 1 : 0;
            else if (const double value = values[i].value_or(notANumber); std::isfinite(value))
                columns[i].push_back(value);
        }
        names.push_back(member->label);
        steps.include({member->run->lastStep.value_or(0), member->run->lastStep.value_or(0)});
    }
    TableRow row{
        label,
        {{.text = toQt(label), .number = static_cast<double>(first.category), .swatch = QColor(first.colour)},
         {QString::number(members.size()), toQt(joined(names, "\n")), static_cast<double>(members.size())},
         {toQt(groupedNumber(steps.first) + (steps.first < steps.last ? " to " + groupedNumber(steps.last) : "")),
          {},
          static_cast<double>(steps.first)}}};
    for (std::size_t i = 0; i < columns.size(); ++i) {
        const GroupStyle& style = m_view.plot().groups;
        const GroupValue value = GroupValue::of(columns[i], style);
        const QString text =
            columns[i].empty() ? QString() : toQt(shortNumber(value.centre) + "  " + value.spreadText(style)).trimmed();
        row.cells.push_back(diverged[i / 3] == 0 ? Cell{text, {}, value.centre}
                                                 : Cell{.text = tr("%1 diverged").arg(diverged[i / 3]) +
                                                                (text.isEmpty() ? "" : tr("; the rest %1").arg(text)),
                                                        .colour = Theme::current().warning});
    }
    return row;
}

void ComparePanel::refresh()
{
    std::vector<std::string> keys = m_store.list().differingKeys();
    refreshChoices(keys);
    keys.resize(std::min(keys.size(), mostKeyColumns));
    const std::vector<std::string> metrics = tableMetrics();
    const bool isGrouped = !m_view.settings().runs.groupBy.empty() && m_store.list().grouping();
    QStringList headers = isGrouped ? QStringList{tr("Group"), tr("Runs"), tr("Step")}
                                    : QStringList{tr("Run"), tr("State"), tr("Step"), tr("Progress")};
    QStringList ids = headers;
    for (const std::string& metric : metrics) {
        headers << tr("%1, last").arg(toQt(m_store.marked(metric)))
                << (betterByName(metric) == Better::Higher ? tr("best (max)") : tr("best (min)")) << tr("at cursor");
        ids << "last:" + toQt(metric) << "best:" + toQt(metric) << "cursor:" + toQt(metric);
    }
    for (const std::string& key : keys) {
        headers << toQt(key);
        ids << "key:" + toQt(key);
    }

    std::map<std::size_t, std::vector<const ListedRun*>> membersByRow;
    for (const ListedRun& entry : m_store.entries()) {
        if (entry.listed)
            membersByRow[isGrouped ? entry.category : membersByRow.size()].push_back(&entry);
    }
    std::vector<TableRow> rows;
    for (const auto& [place, members] : membersByRow) {
        TableRow& row =
            rows.emplace_back(isGrouped ? rowOfGroup(members, metrics) : rowOfRun(*members.front(), metrics));
        for (const std::string& key : keys)
            row.cells.push_back(keyCell(members, key));
    }
    const QScopedValueRollback guard(m_isRefreshing, true);
    m_model->setHeaders(headers);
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
