#pragma once

#include "stepwatch/engine/answers/table_answer.h"
#include "ui/common/list_view.h"
#include "ui/models/table_model.h"
#include "ui/models/view_state.h"

#include <QFrame>

class QLineEdit;

namespace stepwatch::ui {

/// A popup in which the Table's columns are searched for and ticked.
class ColumnPicker : public QFrame {
    Q_OBJECT

public:
    ColumnPicker(ViewState& view, QWidget* parent);

    void setTable(std::shared_ptr<const TableAnswer> table);
    /// Opens beside `anchor`, inside its window.
    void openAt(const QWidget* anchor);

protected:
    void keyPressEvent(QKeyEvent* event) override;

private:
    void search();
    void showChoices();

    ViewState& m_view;
    QLineEdit* m_search;
    TableModel* m_model;
    ListView* m_list;
    std::shared_ptr<const TableAnswer> m_table;
    std::vector<TableColumn> m_choices; ///< They keep their places while they are ticked and unticked.
};

} // namespace stepwatch::ui
