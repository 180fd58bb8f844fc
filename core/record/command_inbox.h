#pragma once

#include "stepwatch/control/steering.h"

#include <set>

namespace stepwatch {

/// A command's file, which has been removed.
struct ReceivedCommand {
    CommandRecord record; ///< Refused if the file is no command.
    std::string launch = {};
    std::optional<std::int64_t> heartbeat = {}; ///< The last one that its sender saw.
};

/// Takes the files out of a run's folder of commands. One is removed before it is handed on, so that no kill can have
/// it obeyed twice. Whatever the folder holds, a look reads little.
class CommandInbox {
public:
    /// In the order in which they were sent. Makes the folder if it is missing, and fails if it is a link.
    Result<std::vector<ReceivedCommand>> collect(const std::string& saveFolder, double now);

private:
    std::optional<double> m_doubtingSince; ///< A file that does not parse, and may be half written.
    std::set<std::string> m_stuck;         ///< They could not be removed.
};

} // namespace stepwatch
