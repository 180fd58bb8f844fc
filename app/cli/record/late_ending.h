#pragma once

#include "app/cli/record/trainer_process.h"

namespace stepwatch::cli {

/// Whether the newest launch in a save folder ended as finished.
bool hasFinishedRun(const std::string& folder);

/// Tells a command's own journals from those of another trainer, whose run the command may have joined as a guest.
struct OwnJournals {
    double openedSince = 0;            ///< In Unix seconds.
    std::optional<double> launchStart; ///< The `started` of their provenance, if that is known.
};

/// Gives the run that a Python process recorded in `folder` the ending of the whole command, unless its journal says
/// more already. It waits until the steady time `deadline` for that recorder to finish, and leaves alone a journal that
/// has not ended by then, or that is not its `own`.
void endAsCommandEnded(const std::string& folder, const CommandEnding& command, const OwnJournals& own,
                       double deadline);

} // namespace stepwatch::cli
