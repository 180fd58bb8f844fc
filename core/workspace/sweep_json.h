#pragma once

#include "stepwatch/workspace/view_settings.h"

namespace stepwatch {

/// The part of a workspace's file that says how runs are summed up, ranked, brushed and fitted, and how figures look.
Json sweepJson(const ViewSettings& view);
/// Reads what `sweepJson` wrote. Throws nlohmann's exceptions.
void readSweep(const Json& json, ViewSettings& view);

Json tableSettingsJson(const TableSettings& table);
void readTableSettings(const Json& json, TableSettings& table);
/// Reads the `table_metrics` of earlier files, each of which stood for three columns.
void readTableMetrics(const Json& json, TableSettings& table);

} // namespace stepwatch
