#pragma once

#include "app/cli/record/trainer_process.h"

namespace stepwatch::cli {

/// Whether the newest launch in a save folder ended as finished.
bool hasFinishedRun(const std::string& folder);

/// Gives the run that a Python process recorded in `folder` the ending of the whole command, unless its journal says
/// more already. It waits until the steady time `deadline` for that recorder to finish, and leaves alone a journal that
/// has not ended by then, or that was opened before the Unix time `started`.
void endAsCommandEnded(const std::string& folder, const CommandEnding& command, double started, double deadline);

} // namespace stepwatch::cli
