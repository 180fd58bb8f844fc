#pragma once

#include "stepwatch/runs/merge/merge.h"

namespace stepwatch {

/// Groups the loose files of a folder by training. For each file, returns the index of the first file of its group.
///
/// Two files are twins if their names differ only in the extension and their curves do not differ. They are also twins
/// if they hold the same curve, and either their formats differ or one is named like a copy.
std::vector<std::size_t> firstTwins(std::span<const Contribution> files);

} // namespace stepwatch
