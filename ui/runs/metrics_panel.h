#pragma once

#include "ui/common/assisted_field.h"
#include "ui/common/list_view.h"
#include "ui/models/metric_tree.h"
#include "ui/models/run_store.h"

namespace stepwatch::ui {

/// The metrics of the ticked runs as a tree. Choosing one scrolls to its chart, and it can be dragged onto another.
class MetricsPanel : public QWidget {
    Q_OBJECT

public:
    MetricsPanel(RunStore& store, ViewState& view);

signals:
    /// Emitted to show a metric. With `wantsCurve`, its own curve is needed rather than its family's layer map.
    void metricChosen(const std::string& name, bool wantsCurve);

private:
    void takeNames();
    void refresh(bool showMatches = false);
    void showMenu(const QPoint& position);

    RunStore& m_store;
    ViewState& m_view;
    std::vector<std::string> m_names; ///< In the order of the grid.
    MetricTree* m_model;
    ListView* m_tree;
    AssistedField* m_filter;
};

} // namespace stepwatch::ui
