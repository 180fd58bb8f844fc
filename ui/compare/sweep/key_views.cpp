#include "ui/compare/sweep/key_views.h"

#include "stepwatch/plot/sweep/sweep_views.h"
#include "ui/charts/chart_axes.h"
#include "ui/common/controls.h"
#include "ui/common/fonts.h"
#include "ui/common/text.h"

#include <QBarCategoryAxis>
#include <QBarSet>
#include <QCategoryAxis>
#include <QHeaderView>
#include <QHorizontalBarSeries>

#include <cmath>

namespace stepwatch::ui {

namespace {

QWidget* pageOf(std::initializer_list<LayoutItem> items)
{
    auto* const page = new QWidget;
    page->setLayout(column(items, 2));
    return page;
}

} // namespace

KeyViews::KeyViews(RunStore& store, ViewState& view)
    : LivePanel({}, store, view), m_tabs(named(new QTabWidget, tr("Analysis views"))),
      m_bars(named(new QChartView, tr("Importance"))), m_rowKey(named(new QComboBox, tr("Heat table rows"))),
      m_columnKey(named(new QComboBox, tr("Heat table columns"))), m_heatModel(new TableModel({}, this)),
      m_heat(new ListView(tr("Heat table"), tr("The heat table needs ranked runs whose configs differ."))),
      m_scatterKey(named(new QComboBox, tr("Scatter key"))), m_scatter(new SketchView(tr("Scatter"), view))
{
    m_bars->setToolTip(plainToolTip(toQt(importanceMethod)));
    m_heat->setModel(m_heatModel);
    m_heat->setSelectionMode(QAbstractItemView::ExtendedSelection);

    m_heat->header()->setStretchLastSection(false);
    m_tabs->setDocumentMode(true);
    m_tabs->addTab(m_bars, tr("Importance"));
    m_tabs->addTab(pageOf({row({m_rowKey, new QLabel(tr("by")), m_columnKey, 1}), m_heat}), tr("Heat table"));
    m_tabs->addTab(pageOf({row({m_scatterKey, 1}), m_scatter}), tr("Scatter"));
    setLayout(column({m_tabs}, 0));
    for (QComboBox* const box : {m_rowKey, m_columnKey, m_scatterKey}) {
        connect(box, &QComboBox::textActivated, this, [this, box](const QString& key) {
            m_chosenKeys[box] = key.toStdString();
            refresh();
        });
    }
    connect(m_tabs, &QTabWidget::currentChanged, this, &KeyViews::refresh);
}

void KeyViews::showSweep(std::shared_ptr<const Sweep> sweep, std::vector<KeyImportance> importance)
{
    m_sweep = std::move(sweep);
    m_importance = std::move(importance);
    refresh();
}

std::string KeyViews::keyIn(QComboBox* box, std::size_t place)
{
    std::vector<std::string> keys;
    for (const KeyImportance& entry : m_importance) {
        if (std::ranges::find(m_sweep->columns, entry.key, &ConfigColumn::key)->role != ConfigColumn::Role::Label)
            keys.push_back(entry.key);
    }
    const std::string& chosen = m_chosenKeys[box];
    std::string key = std::ranges::find(keys, chosen) != keys.end() ? chosen : place < keys.size() ? keys[place] : "";
    if (key.empty())
        keys.insert(keys.begin(), "");
    offer(box, keys, key);
    return key;
}

void KeyViews::refresh()
{
    if (!m_sweep)
        return;
    if (m_tabs->currentWidget() == m_bars)
        showImportance();
    else if (m_tabs->currentWidget()->isAncestorOf(m_heat))
        showHeat();
    else if (m_tabs->currentWidget()->isAncestorOf(m_scatter))
        m_scatter->setSketch(scatterOf(*m_sweep, keyIn(m_scatterKey, 0), m_store.list().colours()));
}

void KeyViews::showImportance()
{
    const Theme& theme = Theme::current();
    const auto room = static_cast<std::size_t>(std::max(2, (m_bars->height() - 64) / 19));
    const std::span shown = std::span(m_importance).first(std::min(room, m_importance.size()));
    std::string remarks = m_importance.empty()             ? "No config key differs among the ranked runs."
                          : m_importance.front().share > 0 ? "share of the runs' order that a key explains"
                                                           : "no key explains the runs' order beyond chance";
    if (shown.size() < m_importance.size())
        remarks += "; " + counted(m_importance.size() - shown.size(), "lesser key") + " not shown";
    QStringList labels;
    QList<double> shares;
    QStringList details{toQt(importanceMethod)};
    for (const KeyImportance& entry : shown) {
        const QString key = QFontMetrics(chartFont(11)).elidedText(toQt(entry.key), Qt::ElideLeft, m_bars->width() / 3);
        // Qt drops a duplicate label, so zero-width spaces make equal labels distinct.
        labels.prepend(asChartText((key + QString("  %1%").arg(qRound(100 * entry.share))).toStdString()) +
                       QString(labels.size(), QChar(0x200B)));
        shares.prepend(entry.share);
        if (!entry.remark.empty())
            details << toQt(entry.key + ": " + entry.remark);
    }
    m_bars->setToolTip(plainToolTip(details.join('\n')));
    if (const QString drawn =
            labels.join('\n') + toQt(remarks) + theme.card.name() + QString("%1 %2").arg(m_bars->width()).arg(room);
        std::exchange(m_drawnBars, drawn) == drawn)
        return;

    auto* const chart = new QChart;
    chart->resize(m_bars->size());
    styleChart(chart, "", remarks, theme);
    chart->setTitleFont(chartFont(11));
    chart->setMargins({2, 2, 20, 2});
    chart->legend()->hide();
    if (!shown.empty()) {
        auto* const bars = new QBarSet({});
        bars->append(shares);
        bars->setColor(theme.forMerit(0.7));
        bars->setPen(Qt::NoPen);
        auto* const series = new QHorizontalBarSeries;
        series->append(bars);
        series->setBarWidth(std::min(0.5, 1.5 * static_cast<double>(shown.size()) / static_cast<double>(room)));
        chart->addSeries(series);
        auto* const keys = new QBarCategoryAxis;
        keys->append(labels);
        keys->setLabelsFont(chartFont(11));
        keys->setTruncateLabels(false);
        keys->setGridLineVisible(false);
        styleAxis(keys, "", theme);
        QCategoryAxis* const across = addTickedAxis(chart, Qt::AlignBottom, chartFont(11));
        setTicks(across, {{0, "0"}, {0.5, "50%"}, {1, "100%"}});
        styleAxis(across, "", theme);
        chart->addAxis(keys, Qt::AlignLeft);
        series->attachAxis(keys);
    }
    replaceChart(m_bars, chart);
}

void KeyViews::showHeat()
{
    const Theme& theme = Theme::current();
    const std::string rowKey = keyIn(m_rowKey, 0);
    const std::string columnKey = keyIn(m_columnKey, 1);
    const HeatTable table = rowKey.empty() ? HeatTable() : HeatTable::of(*m_sweep, rowKey, columnKey);
    std::vector<TableRow> rows;
    for (const std::string& label : table.rows) {
        TableRow row{std::to_string(rows.size()), {{toQt(label)}}};
        for (const HeatTable::Entry& entry :
             std::span(table.entries).subspan(rows.size() * table.columns.size(), table.columns.size())) {
            const QColor ground = theme.forMerit(std::pow(entry.merit.value_or(0), 2));
            row.cells.push_back({.text = toQt(entry.text),
                                 .toolTip = toQt(entry.words),
                                 .colour = entry.merit ? Theme::textOn(ground) : theme.warning,
                                 .ground = ground});
        }
        rows.push_back(std::move(row));
    }
    m_heatModel->setHeaders(QStringList{QString()} + toQt(table.columns));
    m_heatModel->setRows(std::move(rows));
    m_heat->fitColumns();
}

} // namespace stepwatch::ui
