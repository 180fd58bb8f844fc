#include "ui/compare/sweep/sweep_panel.h"

#include "ui/common/controls.h"
#include "ui/common/text.h"
#include "ui/compare/group_bar.h"
#include "ui/runs/run_rows.h"

namespace stepwatch::ui {

SweepPanel::SweepPanel(RunStore& store, ViewState& view)
    : LivePanel(tr("Sweep"), store, view), m_bar(new RankBar(store, view)),
      m_heading(named(oneLineLabel(), tr("Ranking rule"))), m_warnings(named(plainLabel(), tr("Ranking remarks"))),
      m_model(new TableModel({}, this)), m_table(new ListView(tr("Ranking"), tr("No run to rank"))),
      m_parallel(new ParallelView(store, view)), m_keyViews(new KeyViews(store, view))
{
    m_table->setModel(m_model);
    m_table->setSelectionMode(QAbstractItemView::ExtendedSelection);
    linkToCharts(m_table, m_model, view);
    QSplitter* const views = splitterOf({m_table, m_parallel, m_keyViews}, {5200, 4600, 3400});
    QBoxLayout* const bar = row({m_bar, new GroupBar(store, view)});
    bar->setStretch(1, 1);
    bar->setSpacing(3 * panelGap);
    QBoxLayout* const remarks = row({m_heading, m_warnings});
    remarks->setStretch(1, 1);
    QBoxLayout* const whole = column({bar, remarks, views});
    whole->setStretchFactor(views, 1);
    setLayout(whole);
    setEntrance(m_table);
}

void SweepPanel::refresh()
{
    const auto work = [subjects = m_store.list().subjects(&ListedRun::passesFilter), settings = m_view.settings().runs,
                       axis = m_view.plot().xAxis, earlier = m_shown] {
        return SweepAnswer::of(subjects, settings, axis, earlier.get()).map([](SweepAnswer answer) {
            return std::make_shared<const SweepAnswer>(std::move(answer));
        });
    };
    m_job.request(work, [this](const Result<std::shared_ptr<const SweepAnswer>>& answer) {
        if (answer) {
            m_shown = *answer;
            showAnswer();
        } else {
            m_warnings->setText(toQt(answer.error().message));
        }
    });
}

void SweepPanel::showAnswer()
{
    const RankAnswer& answer = *m_shown;
    m_bar->showOutcome(m_shown->whole, m_shown->names);
    m_parallel->setPlot(m_shown->plot);
    m_keyViews->showSweep({m_shown, &answer.sweep}, *answer.importance);
    std::vector<std::string> warnings = answer.cautions();
    if (const std::size_t leftOut = answer.sweep.ranking.leftOut.size(); leftOut > 0)
        warnings.push_back(counted(leftOut, "run") + " not ranked: see the end of the table.");
    m_heading->setText(toQt(answer.sweep.ranking.better.describe()));
    m_warnings->setText(toQt(joined(warnings, "  ")));
    setTextColour(m_heading, Theme::current().faintText);
    setTextColour(m_warnings, Theme::current().warning);
    showRanking(answer);
}

void SweepPanel::showRanking(const RankAnswer& answer)
{
    constexpr std::size_t mostKeys = 40;
    const Sweep& sweep = answer.sweep;
    const RankAnswer::Rows table = answer.rows(mostKeys);
    QStringList headers = toQt(table.headers);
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
    for (const UnrankedRun& unranked : sweep.ranking.leftOut) {
        // A whole reason would widen the column of values until the others left the view.
        const QString reason = toQt(unranked.reason);
        const Cell why{fontMetrics().elidedText(reason, Qt::ElideRight, 200), reason, {}, Theme::current().warning};
        rows.push_back({unranked.run->id, {{"–"}, {toQt(unranked.run->name)}, why}});
    }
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
