#pragma once

#include "stepwatch/workspace/view_settings.h"

namespace stepwatch {

/// The part of a workspace's file that says how runs are summed up, ranked, brushed and fitted, and how figures look.
Json sweepJson(const ViewSettings& view);
/// Reads what `sweepJson` wrote. Throws nlohmann's exceptions.
void readSweep(const Json& json, ViewSettings& view);

} // namespace stepwatch
