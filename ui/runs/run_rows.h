#pragma once

#include "ui/models/run_store.h"
#include "ui/models/table_model.h"

class QAbstractItemView;

/// A cell with the run's state. Every table of runs uses the cells in this header.
namespace stepwatch::ui {

Cell stateCell(const Run& run, const RunStore& store);

/// A cell with the run's state as an icon.
Cell stateIconCell(const Run& run, const RunStore& store);

/// The last value of a metric; blank if the run has none.
Cell resultCell(const Run& run, const std::string& metric);

/// The run's name beside its colour.
Cell nameCell(const ListedRun& entry);

/// A badge that counts what has gone wrong in the run; blank if nothing has.
Cell badgeCell(const ListedRun& entry);

/// Hovering a row brings its curves forward, and pointing at a curve shades its row.
void linkToCharts(QAbstractItemView* list, TableModel* model, ViewState& view);

} // namespace stepwatch::ui
