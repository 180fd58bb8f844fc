#pragma once

#include <QList>

class QTabWidget;
class QWidget;

namespace stepwatch::ui {

class ChartGrid;
class CommandBox;
class Documents;
class Drawer;
class RunStore;
class ViewBar;
class ViewState;

/// The parts of the window that its menus act on.
struct Workbench {
    RunStore& store;
    ViewState& view;
    Documents& documents;
    ChartGrid* grid = nullptr;
    CommandBox* commands = nullptr;
    ViewBar* viewBar = nullptr;
    QTabWidget* side = nullptr;
    Drawer* drawer = nullptr;
    QWidget* runs = nullptr;
    QWidget* metrics = nullptr;
    QList<QWidget*> drawerPages = {};
};

} // namespace stepwatch::ui
