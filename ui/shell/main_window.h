#pragma once

#include "stepwatch/engine/request.h"
#include "ui/models/last_view.h"
#include "ui/shell/documents.h"
#include "ui/shell/workbench.h"

#include <QMainWindow>

namespace stepwatch::ui {

/// Wires the models, the charts and the panels together.
class MainWindow : public QMainWindow {
    Q_OBJECT

public:
    explicit MainWindow(LibraryOptions options = {});
    ~MainWindow() override;

    /// Opens the paths from the command line, or the last view if there are none, and from then on saves the view.
    /// The `reading` rules are added to the view's. Call it before the window is shown.
    void start(const QStringList& paths, const ReadingRules& reading = {});

    void open(const QStringList& paths) { m_documents.open(paths); }

    /// Adds a chart for each derived metric, and sets the run filter if there is one.
    void ask(const Request& request);

    const Workbench& bench() const { return m_bench; }

    RunStore& store() { return m_store; }

    ViewState& view() { return m_view; }

    ChartGrid& grid() const { return *m_bench.grid; }

protected:
    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent* event) override;
    void closeEvent(QCloseEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    QWidget* buildWorkbench();
    void followTabs();
    void say(const QString& message);

    ViewState m_view;
    RunStore m_store;
    LastView m_lastView{m_store, m_view};
    Documents m_documents{m_store, m_view, this};
    Workbench m_bench{m_store, m_view, m_documents};
};

} // namespace stepwatch::ui
