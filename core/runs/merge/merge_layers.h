#pragma once

#include "stepwatch/runs/merge/file_chain.h"
#include "stepwatch/runs/merge/merge_gaps.h"

namespace stepwatch {

/// The metrics of all the layers, which come best first. See mergeMetrics. Marks those that count other steps.
std::vector<MetricPtr> mergeLayers(std::vector<Layer>& layers, const PolicyPeriods& periods,
                                   std::vector<Problem>& problems);

} // namespace stepwatch
