#include "ui/runs/metrics_panel.h"

#include "stepwatch/engine/completion.h"
#include "stepwatch/model/metric_names.h"
#include "stepwatch/model/system_metrics.h"
#include "stepwatch/plot/metric_sections.h"
#include "ui/common/controls.h"

#include <QMenu>

namespace stepwatch::ui {

MetricsPanel::MetricsPanel(RunStore& store, ViewState& view)
    : m_store(store), m_view(view), m_model(new MetricTree(
                                        this, [&store](const std::string& name) { return store.isDerived(name); },
                                        [&store](const std::string& name) { return store.mediaOnlyNamed(name); })),
      m_tree(new ListView(tr("Metrics"), {})),
      m_filter(new AssistedField(viewFilterField(tr("Metric filter"), tr("Filter metrics: text, glob, or loss|lr")),
                                 [this](std::string_view text, std::size_t cursor) {
                                     return completionsFor(Field::MetricFilter, text, cursor,
                                                           m_store.metricAndMediaNames(), {});
                                 }))
{
    m_model->setHorizontalHeaderLabels({tr("Metric")});
    m_tree->setModel(m_model);
    m_tree->setRootIsDecorated(true);
    m_tree->setIndentation(14);
    m_tree->setContextMenuPolicy(Qt::CustomContextMenu);
    m_tree->setDragDropMode(QAbstractItemView::DragOnly);
    m_tree->setDefaultDropAction(Qt::CopyAction);
    setLayout(column({m_filter, m_tree}));
    setFocusProxy(m_filter);

    connect(m_filter, &AssistedField::edited, this, [this] { m_view.apply(edits::filterMetrics(m_filter->text())); });
    connect(m_filter, &AssistedField::leftDownwards, m_tree, &ListView::enterFromAbove);
    connect(m_filter->edit(), &QLineEdit::editingFinished, &view, &ViewState::endGesture);
    connect(&view, &ViewState::metricFilterChanged, this, [this] {
        m_filter->setText(m_view.settings().metricFilter);
        refresh(!m_filter->text().empty());
    });
    connect(&store, &RunStore::metricNamesChanged, this, &MetricsPanel::takeNames);
    const auto choose = [this](QModelIndex index) {
        const bool isLeaf = !m_model->hasChildren(index);
        while (m_model->hasChildren(index))
            index = m_model->index(0, 0, index);
        emit metricChosen(MetricTree::pathOf(index), isLeaf);
    };
    connect(m_tree, &QTreeView::clicked, this, choose);
    connect(m_tree, &QTreeView::activated, this, choose);
    connect(m_tree, &QWidget::customContextMenuRequested, this, &MetricsPanel::showMenu);
    takeNames();
}

void MetricsPanel::takeNames()
{
    const std::vector<std::string> names = m_store.metricAndMediaNames();
    m_names.clear();
    for (const std::size_t place : gridOrderOf(names, overviewMetrics(m_store.metricNames())))
        m_names.push_back(names[place]);
    refresh();
}

void MetricsPanel::refresh(bool showMatches)
{
    std::vector<std::string> names = m_names;
    m_tree->setEmptyText(names.empty() ? tr("The metrics of ticked runs appear here")
                                       : tr("No metric matches the filter"));
    const std::string& filter = m_view.settings().metricFilter;
    std::erase_if(names, [&](const std::string& name) { return !metricFilterMatches(filter, name); });
    m_filter->setRemark(names.empty() && m_store.hasCards() ? whyNoMetricMatches(filter, m_store.metricAndMediaNames())
                                                            : "");
    const int sections = m_model->rowCount();
    m_model->setNames(names);
    const auto samples = std::ranges::count_if(names, isSampleName);
    // Each open branch slows every later insertion, so thousands of them stay shut.
    if (showMatches && names.size() <= 500) {
        m_tree->expandAll();
    } else if (showMatches || (m_model->rowCount() > sections && std::ssize(names) - samples <= 40)) {
        // The samples of machines come last, and stay shut unless they were searched for.
        for (int row = 0; row < m_model->rowCount() - (samples > 0 && !showMatches ? 1 : 0); ++row)
            m_tree->expand(m_model->index(row, 0));
    }
}

void MetricsPanel::showMenu(const QPoint& position)
{
    const QModelIndex index = m_tree->indexAt(position);
    if (!index.isValid())
        return;

    const bool isBranch = m_model->hasChildren(index);
    const std::string chart = Chart::idFor(m_model->choiceAt(index));
    const bool isPinned = m_view.settings().isPinned(chart);
    QMenu menu;
    menu.addAction(isPinned   ? tr("Un&pin")
                   : isBranch ? tr("&Pin All of These on One Chart")
                              : tr("&Pin"),
                   this, [&] { m_view.apply(edits::setPinned(chart, !isPinned)); });
    menu.addAction(tr("&Maximise"), this, [&] { m_view.apply(edits::maximise(chart)); });
    menu.exec(m_tree->viewport()->mapToGlobal(position));
}

} // namespace stepwatch::ui
