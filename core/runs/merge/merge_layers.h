#pragma once

#include "stepwatch/runs/merge/file_chain.h"
#include "stepwatch/runs/merge/merge_gaps.h"

namespace stepwatch {

/// Merges the metrics of all layers, which come best first; see mergeMetrics. Clears `isJoined` on layers whose steps
/// count something different.
std::vector<MetricPtr> mergeLayers(std::vector<Layer>& layers, const PolicyPeriods& periods,
                                   std::vector<Problem>& problems);

} // namespace stepwatch
