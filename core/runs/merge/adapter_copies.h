#pragma once

#include "stepwatch/runs/merge/file_chain.h"

namespace stepwatch {

/// Transformers keeps its own copy of all that `stepwatch.huggingface` logs, under other names and whatever the policy
/// says. If that adapter recorded the run, this trims the copy to the steps before and after the adapter's, and renames
/// its metrics to the adapter's names.
void leaveToAdapter(std::vector<Layer>& layers, std::span<const Contribution> contributions);

} // namespace stepwatch
