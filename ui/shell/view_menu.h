#pragma once

#include "ui/shell/workbench.h"

#include <QMenu>

#include <functional>

namespace stepwatch::ui {

class ViewMenu : public QMenu {
    Q_OBJECT

public:
    ViewMenu(const Workbench& bench, QWidget* window);

private:
    /// Adds an action that goes to a place which is out of sight while the drawer fills the window.
    QAction* addJump(const QString& text, const QKeySequence& keys, const std::function<void()>& go);
    void addHistory();
    void addPanels();
    void addPreferences();

    const Workbench& m_bench;
};

} // namespace stepwatch::ui
