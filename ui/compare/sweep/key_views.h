#pragma once

#include "stepwatch/analysis/sweep/sweep.h"
#include "ui/charts/sketch_chart.h"
#include "ui/common/list_view.h"
#include "ui/models/table_model.h"
#include "ui/runs/live_panel.h"

#include <QTabWidget>

namespace stepwatch::ui {

/// Three views of how the config keys bear on the result: their importance, a heat table of two, and a scatter of one.
class KeyViews : public LivePanel {
    Q_OBJECT

public:
    KeyViews(RunStore& store, ViewState& view);

    /// The tabs of the views. Others may be added after them.
    QTabWidget* tabs() const { return m_tabs; }

    void showSweep(std::shared_ptr<const Sweep> sweep, std::vector<KeyImportance> importance);

private:
    void refresh() override;
    /// The key chosen in `box`, or by default the key at index `place` in order of importance.
    std::string keyIn(QComboBox* box, std::size_t place);
    void showImportance();
    void showHeat();

    QTabWidget* m_tabs;
    QChartView* m_bars;
    QComboBox* m_rowKey;
    QComboBox* m_columnKey;
    TableModel* m_heatModel;
    ListView* m_heat;
    QComboBox* m_scatterKey;
    SketchView* m_scatter;
    std::map<QComboBox*, std::string> m_chosenKeys;
    std::shared_ptr<const Sweep> m_sweep;
    std::vector<KeyImportance> m_importance;
    QString m_drawnBars; ///< What the bars show, so that they are rebuilt only when that changes.
};

} // namespace stepwatch::ui
