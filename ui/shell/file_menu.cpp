#include "ui/shell/file_menu.h"

#include "stepwatch/analysis/details_tree.h"
#include "ui/charts/chart_grid.h"
#include "ui/common/text.h"
#include "ui/models/recent_paths.h"
#include "ui/runs/sources_panel.h"
#include "ui/shell/documents.h"
#include "ui/shell/view_bar.h"

namespace stepwatch::ui {

FileMenu::FileMenu(const Workbench& bench, QWidget* window) : QMenu(tr("&File"), window)
{
    RunStore& store = bench.store;
    Documents* const documents = &bench.documents;
    addAction(tr("&Open Folder…"), QKeySequence::Open, documents, &Documents::browse);
    addAction(tr("Open &Files or a Workspace…"), QKeySequence("Ctrl+Shift+O"), documents, &Documents::browseFiles);
    addAction(tr("Open Re&mote…"), QKeySequence("Ctrl+Alt+O"), documents, &Documents::browseRemote);
    QMenu* const recent = addMenu(tr("Open &Recent"));
    QAction* const closeAll = addAction(tr("&Close All Runs"), QKeySequence("Ctrl+W"), this, [&store] {
        for (const std::string& root : std::vector(store.roots()))
            store.close(root);
    });
    QAction* const sources = addAction(tr("So&urces…"), QKeySequence("Ctrl+5"), this,
                                       [&bench, window] { showSources(bench.store, bench.view, window); });
    sources->setStatusTip(tr("Problems with files, and how each was read"));
    addAction(tr("Log &Patterns…"), this, [&store, documents] {
        const std::vector<RunPtr> selected = store.selectedRuns();
        documents->editPatterns(selected.empty() ? std::string() : consoleLogOf(*selected.front()));
    });
    addAction(tr("Metric &Aliases…"), documents, &Documents::editAliases);
    addSeparator();
    QAction* const exportRuns = addAction(tr("&Export…"), QKeySequence("Ctrl+E"), this, [&bench] {
        bench.documents.showExport(
            {.metrics = globsForSearch(bench.view.settings().metricFilter, bench.store.metricAndMediaNames())},
            bench.store.shownRuns());
    });
    const auto inView = [&bench] { return transformed(bench.grid->cards(), &Card::chart); };
    QAction* const figure = addAction(tr("Save Charts in View as a Fi&gure…"), QKeySequence("Ctrl+Shift+E"), this,
                                      [=] { documents->saveFigure(inView()); });
    QAction* const report =
        addAction(tr("Save a Repor&t…"), QKeySequence("Ctrl+Shift+R"), this, [=] { documents->saveReport(inView()); });
    QAction* const workspace =
        addAction(tr("&Save Workspace…"), QKeySequence::Save, documents, &Documents::saveWorkspaceAs);
    exportRuns->setToolTip(tr("Export the ticked runs' points (Ctrl+E)"));
    bench.viewBar->addButton(exportRuns, "export", tr("Export"));
    addSeparator();
    addAction(tr("&Quit"), QKeySequence("Ctrl+Q"), window, &QWidget::close);

    connect(this, &QMenu::aboutToShow, this, [documents, recent] {
        recent->clear();
        for (const QString& path : recentPaths())
            recent->addAction(plainMenuText(path), documents, [documents, path] { documents->open({path}); });
        recent->setEnabled(!recent->isEmpty());
    });
    const auto enable = [=, &store] {
        closeAll->setEnabled(!store.roots().empty());
        sources->setEnabled(!store.roots().empty());
        workspace->setEnabled(!store.roots().empty());
        exportRuns->setEnabled(!store.entries().empty());
        figure->setEnabled(store.hasCards());
        report->setEnabled(!store.shown().empty());
    };
    for (const auto signal : {&RunStore::changed, &RunStore::statusChanged})
        connect(&store, signal, this, enable);
    enable();
}

} // namespace stepwatch::ui
