#pragma once

#include "stepwatch/engine/completion.h"
#include "ui/common/assisted_field.h"
#include "ui/common/list_view.h"
#include "ui/runs/run_tree_model.h"

class QCheckBox;
class QMenu;
class QPushButton;

namespace stepwatch::ui {

/// The list of runs: which are drawn, in what colour, when each started and how it is doing.
class RunsPanel : public QWidget {
    Q_OBJECT

public:
    RunsPanel(RunStore& store, ViewState& view);

    /// Brings the list up to date now. Otherwise that happens ten times a second at most.
    void refresh();

protected:
    void changeEvent(QEvent* event) override;
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void setUpList();
    void followFilter();
    Completions complete(std::string_view text, std::size_t cursor);
    void refreshRows();
    void setOpen(int row, bool isOpen);
    void showSelection();
    void revealSelection();
    void showCounts();
    std::vector<std::string> selectedIds() const;
    /// The runs that an action on a row is meant for: those below a heading, or the selection if the row is in it.
    std::vector<std::string> idsMeantBy(int row) const;
    void toggleArchived(const std::vector<std::string>& ids);

    void fillFilterMenu(QMenu& menu);
    void showMenu(const QPoint& position);
    void addActionsForRuns(QMenu& menu, const std::vector<std::string>& ids);
    void addActionsForRun(QMenu& menu, const ListedRun& entry);
    void addArchiveFailed(QMenu& menu);

    RunStore& m_store;
    ViewState& m_view;
    RunTreeModel* m_model;
    ListView* m_list;
    AssistedField* m_filter;
    QCheckBox* m_showsArchived;
    QPushButton* m_brushes;
    std::optional<RunFilterCompleter> m_completer; ///< Kept while a filter is being typed.
    std::size_t m_completerRuns = 0;
    std::string m_shownFilter;
    bool m_isRefreshing = false;
    bool m_hasJustTicked = false; ///< A click on a heading's tick box must not open or close its section too.
    bool m_mustReveal = false;
    Throttle m_refresh;
};

} // namespace stepwatch::ui
