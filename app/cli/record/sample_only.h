#pragma once

#include <string>

namespace stepwatch::cli {

/// The process of the trainer that feeds standard input; 0 if that is an old log, or comes from another machine.
int processOfTrainer();

/// Samples this node for the run in `folder`, and exits when that or the parent process ends.
[[noreturn]] void sampleForParent(const std::string& folder);

} // namespace stepwatch::cli
