#include "ui/compare/differences_panel.h"

#include "stepwatch/analysis/config_differences.h"
#include "ui/common/controls.h"
#include "ui/common/text.h"
#include "ui/common/theme.h"
#include "ui/compare/launch_diff_view.h"

namespace stepwatch::ui {

DifferencesPanel::DifferencesPanel(RunStore& store, ViewState& view)
    : LivePanel({}, store, view), m_remark(plainLabel()), m_model(new TableModel({}, this)),
      m_table(new ListView(tr("Config diff"), tr("No key differs between these runs, or between their checkpoints"))),
      m_launches(new LaunchDiffView)
{
    m_table->setModel(m_model);
    m_table->setAlternatingRowColors(true);
    m_table->setSelectionMode(QAbstractItemView::ExtendedSelection);
    auto* const configs = new QWidget;
    configs->setLayout(column({m_remark, m_table}, 0));
    setLayout(column({splitterOf({configs, m_launches}, {500, 500})}, 0));
}

void DifferencesPanel::refresh()
{
    constexpr std::size_t mostRuns = 30;
    std::vector<RunPtr> runs = m_store.selection().empty() ? m_store.shownRuns() : m_store.selectedRuns();
    if (runs.size() == 1)
        std::ranges::copy_if(m_store.shownRuns(), std::back_inserter(runs),
                             [selected = runs.front()](const RunPtr& run) { return run->id != selected->id; });
    m_remark->setText(tr("The first %1 of %2 runs. Select rows to compare others.").arg(mostRuns).arg(runs.size()));
    m_remark->setVisible(runs.size() > mostRuns);
    runs.resize(std::min(runs.size(), mostRuns));
    m_launches->setRuns(runs);
    const std::vector<RunPtr> before = std::exchange(m_runs, runs);
    if (std::ranges::equal(before, runs, {}, &Run::details, &Run::details))
        return;
    using Rows = std::vector<std::vector<std::string>>;
    m_job.request([runs] { return Result<Rows>(configDiffRows(runs)); },
                  [this, names = toQt(transformed(runs, &Run::name))](const Result<Rows>& rows) {
                      showRows(names, rows ? *rows : Rows{{rows.error().message}});
                  });
}

void DifferencesPanel::showRows(const QStringList& names, const std::vector<std::vector<std::string>>& rows)
{
    std::vector<TableRow> shown;
    for (const std::vector<std::string>& texts : rows) {
        std::vector<Cell>& cells = shown.emplace_back(TableRow{std::to_string(shown.size()), {}}).cells;
        // What differs from the first run stands out.
        for (const std::string& text : texts)
            cells.push_back({.text = toQt(text),
                             .colour = cells.size() > 1 && text != texts[1] ? Theme::current().warning : QColor()});
    }
    m_model->setHeaders(QStringList{tr("Key")} + names);
    m_model->setRows(std::move(shown));
    m_table->fitColumns();
}

} // namespace stepwatch::ui
