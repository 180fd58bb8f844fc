#pragma once

#include "stepwatch/control/steering.h"

#include <set>

namespace stepwatch {

/// The contents of a command file, which has been removed.
struct ReceivedCommand {
    CommandRecord record; ///< Its state is Refused if the file is not a valid command.
    std::string launch = {};
    std::optional<std::int64_t> heartbeat = {}; ///< The last heartbeat that the sender saw.
};

/// Collects the files in a run's commands folder. Each file is removed before it is handed on, so that a command is
/// never obeyed twice, even after a kill. Each poll reads a bounded amount, whatever the folder holds.
class CommandInbox {
public:
    /// Returns new commands in the order sent. Creates the commands folder if it is missing, and fails if it is a link.
    Result<std::vector<ReceivedCommand>> collect(const std::string& saveFolder, double now);

private:
    std::optional<double> m_doubtingSince; ///< When a file was first seen that does not parse, and may be half written.
    std::set<std::string> m_stuck;         ///< The names of files that could not be removed.
};

} // namespace stepwatch
