#pragma once

#include "ui/models/run_store.h"
#include "ui/models/table_model.h"

class QAbstractItemView;

/// A cell with the run's state. Every table of runs uses the cells in this header.
namespace stepwatch::ui {

Cell stateCell(const Run& run, const RunStore& store);

/// The run's short name, after its section's title, beside its colour.
Cell nameCell(const ListedRun& entry);

/// A badge that counts what has gone wrong in the run; blank if nothing has.
Cell badgeCell(const ListedRun& entry);

/// Hovering a row brings its curves forward.
void linkHoverToCharts(QAbstractItemView* list, ViewState& view);

/// The same, and pointing at a curve shades its row.
void linkToCharts(QAbstractItemView* list, TableModel* model, ViewState& view);

} // namespace stepwatch::ui
