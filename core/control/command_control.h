#pragma once

#include "stepwatch/control/recorder_status.h"
#include "stepwatch/storage/location.h"

namespace stepwatch {

/// A command that has been sent, or was refused before that.
struct SentCommand {
    CommandRecord record;
    std::string launch = {}; ///< See Steering.

    static SentCommand refused(Command command, std::string reason)
    {
        return {{.command = std::move(command), .state = CommandState::Refused, .reason = std::move(reason)}};
    }

    /// What has become of it by now. `status` is null if the folder has none.
    CommandRecord seenIn(const RecorderStatus* status) const;
};

/// Fails, saying why, for a run that takes no commands. `status` is null for a folder that has none.
Result<void> checkTakesCommands(const RecorderStatus* status, const Storage& storage);

/// Leaves a file for the launch that runs in `folder`, unless that would refuse it. If `launch` is given, no other
/// will do. Fails only if the folder cannot be read or written.
Result<SentCommand> sendCommand(const Location& folder, const Command& command, std::string_view launch = {});

/// Letters and digits that no other call gives.
std::string uniqueWord();

} // namespace stepwatch
