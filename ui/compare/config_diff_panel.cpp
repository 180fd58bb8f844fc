#include "ui/compare/config_diff_panel.h"

#include "stepwatch/analysis/config_differences.h"
#include "stepwatch/base/text/glob.h"
#include "ui/common/controls.h"
#include "ui/common/text.h"
#include "ui/common/theme.h"
#include "ui/compare/launch_diff_view.h"

#include <QCheckBox>

namespace stepwatch::ui {

ConfigDiffPanel::ConfigDiffPanel(RunStore& store, ViewState& view)
    : LivePanel(tr("Config"), store, view), m_search(searchField(tr("Config search"), tr("Search keys"))),
      m_equalKeys(new QCheckBox(tr("Equal keys too"))), m_model(new TableModel({}, this)),
      m_table(
          new ListView(tr("Config diff"), tr("No key differs between the ticked runs, or between their checkpoints"))),
      m_launches(new LaunchDiffView)
{
    m_table->setModel(m_model);
    m_table->setAlternatingRowColors(true);
    m_table->setSelectionMode(QAbstractItemView::ExtendedSelection);
    auto* const configs = new QWidget;
    configs->setLayout(column({row({m_search, m_equalKeys, 1}), m_table}));
    setLayout(column({splitterOf({configs, m_launches}, {400, 600})}, 0));
    setEntrance(m_table);
    connect(m_search, &QLineEdit::textChanged, this, &ConfigDiffPanel::refill);
    connect(m_equalKeys, &QCheckBox::toggled, this, &ConfigDiffPanel::refill);
}

void ConfigDiffPanel::refresh()
{
    const std::vector<RunPtr> before = std::exchange(m_runs, m_store.shownRuns());
    if (!std::ranges::equal(before, m_runs, {}, &Run::details, &Run::details))
        refill();
    m_launches->setRuns(m_runs);
}

void ConfigDiffPanel::refill()
{
    const QStringList headers = QStringList{tr("Key")} + toQt(transformed(m_runs, &Run::name));
    std::vector<TableRow> rows;
    for (const std::vector<std::string>& texts : configDiffRows(m_runs, m_equalKeys->isChecked())) {
        if (!searchMatches(m_search->text().toStdString(), texts[0]))
            continue;
        std::vector<Cell>& cells = rows.emplace_back(TableRow{std::to_string(rows.size()), {}}).cells;
        // What differs from the first run stands out.
        for (const std::string& text : texts)
            cells.push_back({.text = toQt(text),
                             .colour = cells.size() > 1 && text != texts[1] ? Theme::current().warning : QColor()});
    }
    const bool resized = headers.size() != m_model->columnCount() || std::ssize(rows) != m_model->rowCount();
    m_model->setHeaders(headers);
    m_model->setRows(std::move(rows));
    if (resized)
        m_table->fitColumns();
}

} // namespace stepwatch::ui
