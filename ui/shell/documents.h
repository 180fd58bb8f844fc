#pragma once

#include "stepwatch/export/selection.h"
#include "ui/export/figure_dialog.h"
#include "ui/models/run_store.h"

#include <QWidget>

namespace stepwatch::ui {

/// Opens and saves folders, workspaces, figures and exports. Once the window is shown, it does no file access on the
/// window's thread.
class Documents : public QObject {
    Q_OBJECT

public:
    Documents(RunStore& store, ViewState& view, QWidget* window) : m_store(store), m_view(view), m_window(window) {}

    void open(const QStringList& paths);
    /// A blocking `open`. Use it only before the window is shown, or if no path can be a workspace.
    void openAtOnce(const QStringList& paths);
    void browse();
    void browseFiles();
    void browseRemote();

    void saveWorkspaceAs();
    void saveFigure(std::vector<Chart> charts);
    void saveSketch(const Sketch& sketch);
    /// Saves a report of the pinned and custom charts, or of the charts `inView` if there are none.
    void saveReport(const std::vector<Chart>& inView);
    void copyFigure(const Chart& chart);
    void showExport(const ExportFilter& filter, std::vector<RunPtr> runs);
    void editPatterns(const std::string& log);
    void editAliases();

    /// Shows the error if `outcome` failed, and otherwise the `success` message, if one is given.
    void report(const Result<void>& outcome, const QString& success = {});

signals:
    void said(const QString& message);
    void opened();

private:
    void take(const Location& root, const Result<std::optional<Workspace>>& workspace);
    Workspace withAllowedRoots(Workspace workspace);
    void save(const QString& path, const std::function<Result<void>()>& write);
    void showFigure(FigureDialog::Plotter plotter);
    FigureDialog::Plotter plotterOf(std::vector<Chart> charts) const;

    RunStore& m_store;
    ViewState& m_view;
    QWidget* m_window;
};

} // namespace stepwatch::ui
