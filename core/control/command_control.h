#pragma once

#include "stepwatch/control/recorder_status.h"
#include "stepwatch/storage/location.h"

namespace stepwatch {

/// A command that has been sent, or was refused before that.
struct SentCommand {
    CommandRecord record;
    std::string launch = {}; ///< The launch that the command is addressed to; see Steering::launch.

    static SentCommand refused(Command command, std::string reason)
    {
        return {{.command = std::move(command), .state = CommandState::Refused, .reason = std::move(reason)}};
    }

    /// The command's present state, according to the recorder's `status`, which is null if the folder has none.
    CommandRecord seenIn(const RecorderStatus* status) const;
};

/// Fails, saying why, for a run that takes no commands. `status` is null for a folder that has none.
Result<void> checkTakesCommands(const RecorderStatus* status, const Storage& storage);

/// Writes a command file for the launch that runs in `folder`, unless that launch would refuse the command. If `launch`
/// is given, only that launch is addressed. Fails only if the folder cannot be read or written.
Result<SentCommand> sendCommand(const Location& folder, const Command& command, std::string_view launch = {});

/// Returns a unique string of letters and digits.
std::string uniqueWord();

} // namespace stepwatch
