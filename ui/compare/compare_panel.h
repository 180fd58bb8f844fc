#pragma once

#include "stepwatch/engine/answers/compare_answer.h"
#include "ui/common/list_view.h"
#include "ui/models/table_model.h"
#include "ui/runs/live_panel.h"

class QLabel;

namespace stepwatch::ui {

/// The table of runs, and the ways to draw them against each other.
class ComparePanel : public LivePanel {
    Q_OBJECT

public:
    ComparePanel(RunStore& store, ViewState& view);

private:
    void refresh() override;
    void refreshChoices(const std::vector<std::string>& keys);
    std::vector<Cell> cellsOf(const CompareAnswer::Row& row, bool isGroup) const;

    QComboBox* m_baseline;
    QComboBox* m_relation;

    QComboBox* m_colourBy;
    QComboBox* m_columns;
    QLabel* m_warning;
    TableModel* m_model;
    ListView* m_table;
    std::vector<std::string> m_baselineIds;
    QStringList m_columnIds;
    std::pair<QString, Qt::SortOrder> m_sorting; ///< As the user last chose it.
    bool m_isRefreshing = false;
};

} // namespace stepwatch::ui
