#pragma once

#include "ui/common/assisted_field.h"
#include "ui/common/list_view.h"
#include "ui/models/run_store.h"
#include "ui/models/table_model.h"

class QCheckBox;
class QMenu;
class QPushButton;

namespace stepwatch::ui {

/// The list of runs: which are drawn, in what colour, and how each is doing.
class RunsPanel : public QWidget {
    Q_OBJECT

public:
    RunsPanel(RunStore& store, ViewState& view);

protected:
    void changeEvent(QEvent* event) override;

private:
    void refresh();
    void showMenu(const QPoint& position);
    void addNoteActions(QMenu& menu, const ListedRun& entry);
    void fitColumnsTo(const std::vector<TableRow>& rows);
    void showSelection();
    void showBrushes(std::size_t listed);
    void showHiddenCount();
    std::vector<std::string> selectedIds() const;

    RunStore& m_store;
    ViewState& m_view;
    TableModel* m_model;
    ListView* m_list;
    AssistedField* m_filter;
    QCheckBox* m_showsHidden;
    QPushButton* m_brushes;
    std::string m_usualResult;
    bool m_isRefreshing = false;
    Throttle m_refresh;
};

} // namespace stepwatch::ui
