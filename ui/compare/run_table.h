#pragma once

#include "stepwatch/engine/answers/table_answer.h"
#include "ui/common/list_view.h"
#include "ui/models/run_store.h"

namespace stepwatch::ui {

/// Displays a TableAnswer. Only the cells in view are made, so its cost hardly depends on the number of columns.
class RunTable : public ListView {
public:
    RunTable(RunStore& store, ViewState& view);

    /// `order` has the indexes of the table's rows, as `sorting` sorts them.
    void showTable(std::shared_ptr<const TableAnswer> table, std::vector<std::size_t> order,
                   const TableSettings& sorting);

private:
    class Model;

    void sortBy(int section);
    void selectRuns();
    void setHeadings(const QStringList& headings);
    void fitToAnswer();

    RunStore& m_store;
    ViewState& m_view;
    Model* m_model;
    std::map<std::string, int> m_draggedWidths; ///< By the column's id.
    bool m_isUpdating = false;
};

} // namespace stepwatch::ui
