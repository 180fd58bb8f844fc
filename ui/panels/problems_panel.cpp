#include "ui/panels/problems_panel.h"

#include "ui/common/text.h"
#include "ui/models/table_model.h"

#include <QHeaderView>

namespace stepwatch::ui {

ProblemsPanel::ProblemsPanel(RunStore& store) : ListView(tr("Problems"), tr("Everything that was found could be read"))
{
    auto* const table = new TableModel({tr("File"), tr("Problem")}, this);
    setModel(table);
    setWindowTitle(tr("Problems"));
    setTextElideMode(Qt::ElideMiddle);
    setSelectionMode(ExtendedSelection);
    header()->resizeSection(0, 460);
    connect(&store, &RunStore::statusChanged, this, [this, table, &store] {
        std::vector<TableRow> rows;
        for (const Problem& problem : store.problems())
            rows.push_back({std::to_string(rows.size()), {{toQt(problem.path)}, {toQt(problem.message)}}});
        setWindowTitle(rows.empty() ? tr("Problems") : tr("Problems (%1)").arg(rows.size()));
        table->setRows(std::move(rows));
    });
}

} // namespace stepwatch::ui
