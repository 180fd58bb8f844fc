#include "ui/shell/chart_menu.h"

#include "ui/common/text.h"
#include "ui/runs/note_dialogs.h"
#include "ui/shell/documents.h"

namespace stepwatch::ui {

ChartMenu::ChartMenu(const Workbench& bench, const Chart& chart, const std::optional<RunSpot>& spot, QWidget* window)
    : QMenu(window), m_bench(bench)
{
    const ViewSettings& settings = bench.view.settings();
    addAction(tr("E&dit"), this, [&bench, chart] { bench.view.editChart(chart.id); });
    if (spot) {
        const bool isNoted = bench.store.notes().on(spot->runId).steps.contains(spot->step);
        const QString text = isNoted ? tr("Change the &Note at Step %1…") : tr("Add a &Note at Step %1…");
        addAction(text.arg(toQt(groupedNumber(spot->step))), this,
                  [&bench, spot = *spot, window] { askForStepNote(bench.store, spot, window); });
    }
    addSeparator();
    const bool isPinned = settings.isPinned(chart.id);
    const bool isMaximised = settings.grid.maximised == chart.id;
    addEdit(isPinned ? tr("Un&pin") : tr("&Pin"), edits::setPinned(chart.id, !isPinned));
    addEdit(isMaximised ? tr("&Back to All Charts") : tr("&Maximise"), edits::maximise(isMaximised ? "" : chart.id));
    if (chart.kind == Chart::Kind::LayerMap && !chart.curves.empty()) {
        const std::string& family = chart.curves.front().pattern;
        const bool isUnfolded = settings.grid.unfolded.contains(family);
        addEdit(isUnfolded ? tr("F&old the Layers' Charts") : tr("Unf&old into a Chart for Each Layer"),
                edits::setUnfolded(family, !isUnfolded));
    }
    if (chart.hasAxes())
        addScales(chart);
    if (chart.isCustom())
        addEdit(tr("Dele&te"), edits::resetChart(chart.id));
    addSeparator();
    addAction(chart.showsMedia() ? tr("&Export Its Items…") : tr("&Export Its Points…"), this, [&bench, chart] {
        bench.documents.showExport({.metrics = chart.globs(bench.store.metricNames())}, bench.store.shownRuns());
    })->setEnabled(!chart.curves.empty());
    addAction(tr("Save as a &Figure…"), this, [&bench, chart] { bench.documents.saveFigure({chart}); });
    addAction(tr("&Copy as a Figure"), this, [&bench, chart] { bench.documents.copyFigure(chart); });
}

QAction* ChartMenu::addEdit(const QString& text, const ViewEdit& edit)
{
    return addAction(text, this, [this, edit] { m_bench.view.apply(edit); });
}

void ChartMenu::addScales(const Chart& chart)
{
    const PlotSettings& shared = m_bench.view.plot();
    const PlotSettings settings = shared.on(chart);
    if (chart.kind == Chart::Kind::Line) {
        QAction* const logY = addEdit(tr("&Log y on This Chart"), edits::setOwnLogY(chart.id, !settings.logY));
        logY->setCheckable(true);
        logY->setChecked(settings.logY);
        QAction* const expected = addEdit(tr("Show Where Runs Will Li&kely End"),
                                          edits::changeChart(chart.id, "Expected End", [](Chart& changed) {
                                              changed.showsExpectedEnd = !changed.showsExpectedEnd;
                                          }));
        expected->setCheckable(true);
        expected->setChecked(chart.showsExpectedEnd);
    }
    const auto drawAgainst = [](const XAxis& axis) {
        return tr("Draw &Against %1").arg(plainMenuText(toQt(axis.title())));
    };
    if (!shared.sharesAxisWith(chart))
        addEdit(drawAgainst(shared.xAxis), edits::setOwnXAxis(chart.id, std::nullopt));
    else if (const auto own = ownAxisOf(contentOf(chart, m_bench.store.shown(), {})); own && own != settings.xAxis)
        addEdit(drawAgainst(*own), edits::setOwnXAxis(chart.id, own));
    addEdit(tr("&Reset Zoom"), edits::follow());
}

} // namespace stepwatch::ui
