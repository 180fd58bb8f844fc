#include "ui/compare/sweep/sweep_panel.h"

#include "ui/common/controls.h"
#include "ui/common/text.h"
#include "ui/compare/group_bar.h"
#include "ui/runs/run_rows.h"

#include <QSplitter>

namespace stepwatch::ui {

/// All that the tab shows. Any thread may work it out.
struct SweepPanel::Analysis {
    std::vector<Subject> unbrushed;
    RankRule rule;
    XAxis axis;
    Ranking whole = {}; ///< Of those, as is the plot.
    std::shared_ptr<const ParallelPlot> plot = {};
    std::shared_ptr<const Sweep> brushed = {};
    std::vector<KeyImportance> importance = {};

    /// Takes from `earlier` what no brush changes.
    Result<void> workOut(std::span<const Subject> listed, const std::string& groupBy, const Analysis* earlier)
    {
        if (earlier != nullptr && rule == earlier->rule && axis == earlier->axis &&
            std::ranges::equal(unbrushed, earlier->unbrushed, {}, &Subject::run, &Subject::run)) {
            whole = earlier->whole;
            plot = earlier->plot;
        } else if (const Result<Sweep> sweep = Sweep::of(unbrushed, rule, axis, "")) {
            whole = sweep->ranking;
            plot = std::make_shared<const ParallelPlot>(ParallelPlot::of(*sweep, sweep->importance()));
        }
        // A brush must not change how the runs inside it are judged.
        const RankRule same{whole.metric, whole.highestFirst, whole.at, whole.last, rule.takesBest};
        return Sweep::of(listed, same, axis, groupBy)
            .or_else([&](const Error&) { return Sweep::of(listed, same, axis, ""); })
            .map([&](Sweep sweep) {
                sweep.ranking.shortRun = whole.shortRun;
                importance = sweep.importance();
                brushed = std::make_shared<const Sweep>(std::move(sweep));
            });
    }
};

SweepPanel::SweepPanel(RunStore& store, ViewState& view)
    : LivePanel(tr("Sweep"), store, view), m_bar(new RankBar(store, view)),
      m_warnings(named(plainLabel(), tr("Ranking remarks"))), m_model(new TableModel({}, this)),
      m_table(new ListView(tr("Ranking"), tr("No run to rank"))), m_parallel(new ParallelView(store, view)),
      m_keyViews(new KeyViews(store, view))
{
    m_table->setModel(m_model);
    m_table->setSelectionMode(QAbstractItemView::ExtendedSelection);
    linkToCharts(m_table, m_model, view);
    auto* const views = new QSplitter;
    for (QWidget* const part : std::initializer_list<QWidget*>{m_table, m_parallel, m_keyViews})
        views->addWidget(part);
    views->setSizes({5200, 4600, 3400});
    QBoxLayout* const bar = row({m_bar, new GroupBar(store, view)});
    bar->setStretch(1, 1);
    bar->setSpacing(3 * panelGap);
    QBoxLayout* const whole = column({bar, m_warnings, views});
    whole->setStretchFactor(views, 1);
    setLayout(whole);
    setEntrance(m_table);
}

void SweepPanel::refresh()
{
    const RunSettings& settings = m_view.settings().runs;
    const auto work =
        [asked = Analysis{m_store.list().subjects(&ListedRun::passesFilter), settings.ranking, m_view.plot().xAxis},
         listed = m_store.list().subjects(&ListedRun::listed), groupBy = settings.groupBy, earlier = m_shown] {
            const auto analysis = std::make_shared<Analysis>(asked);
            return analysis->workOut(listed, groupBy, earlier.get()).map([&] { return analysis; });
        };
    m_job.request(work, [this](const Result<std::shared_ptr<Analysis>>& analysis) {
        if (analysis)
            showAnalysis(*(m_shown = *analysis));
        else
            m_warnings->setText(toQt(analysis.error().message));
        m_warnings->setVisible(!m_warnings->text().isEmpty());
    });
}

void SweepPanel::showAnalysis(const Analysis& analysis)
{
    const Sweep& sweep = *analysis.brushed;
    m_bar->showOutcome(analysis.whole);
    m_parallel->setPlot(analysis.plot);
    m_keyViews->showSweep(analysis.brushed, analysis.importance);
    std::vector<std::string> warnings = sweep.warnings();
    if (!sweep.ranking.leftOut.empty())
        warnings.push_back(counted(sweep.ranking.leftOut.size(), "run") + " not ranked: see the end of the table.");
    m_warnings->setText(toQt(joined(warnings, "  ")));
    setTextColour(m_warnings, Theme::current().warning);
    showRanking(sweep);
}

void SweepPanel::showRanking(const Sweep& sweep)
{
    constexpr std::size_t mostKeys = 40;
    const Sweep::Table table = sweep.table(mostKeys);
    QStringList headers;
    for (const std::string& header : table.headers)
        headers << toQt(header);
    if (table.keysLeftOut > 0)
        headers.back() = toQt("and " + counted(table.keysLeftOut, "more key") + ": see Config");
    std::vector<TableRow> rows;
    for (const auto& [key, texts] : table.rows) {
        const bool isGroup = !sweep.groups.empty();
        const ListedRun* const entry =
            m_store.find(isGroup ? sweep.groups[rows.size()].group.members.front()->id : key);
        std::vector<Cell>& cells = rows.emplace_back(TableRow{key, {}}).cells;
        for (const std::string& text : texts)
            cells.push_back({.text = toQt(text), .colour = texts.back().empty() ? QColor() : Theme::current().warning});
        cells[1].swatch = entry != nullptr ? QColor(entry->colour) : QColor();
    }
    for (const auto& [run, reason] : sweep.ranking.leftOut)
        rows.push_back(
            {run->id, {{"–"}, {toQt(run->name)}, {.text = toQt(reason), .colour = Theme::current().warning}}});
    const std::size_t longestBefore = m_longestName;
    for (const auto& [key, texts] : table.rows)
        m_longestName = std::max(m_longestName, texts[1].size());
    const bool hasMoreRows =
        m_model->rowCount() < std::ssize(rows) && (m_model->rowCount() == 0 || m_view.settings().runs.brushes.empty());
    const bool hasGrown = hasMoreRows || m_longestName > longestBefore;
    m_model->setHeaders(headers);
    m_model->setRows(std::move(rows));
    if (std::exchange(m_headers, headers) != headers || hasGrown || !sweep.ranking.leftOut.empty())
        m_table->fitColumns();
}

} // namespace stepwatch::ui
