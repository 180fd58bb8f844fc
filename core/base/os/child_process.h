#pragma once

#include "stepwatch/base/result.h"

#include <array>
#include <csignal>
#include <map>
#include <optional>
#include <vector>

#include <sys/types.h>

namespace stepwatch {

struct ChildCommand {
    enum class Isolation {
        None,
        OwnGroup,   ///< One signal reaches it and all that it starts, and keys such as Ctrl-C do not.
        OwnSession, ///< The same, and it has no terminal.
    };

    static constexpr int inherited = -1;

    /// The program and its arguments. A program with no slash in its name is looked for on PATH.
    std::vector<std::string> words;
    /// Added to this process's environment, where they replace variables of the same names.
    std::map<std::string, std::string> variables = {};
    /// The descriptors that become its standard input, output and error.
    std::array<int, 3> streams = {inherited, inherited, inherited};
    Isolation isolation = Isolation::None;
    /// By default, those that the calling thread blocks.
    std::optional<sigset_t> blockedSignals = {};
};

/// Starts a program and returns its process id, which the caller must wait for. Safe in a process with threads.
/// An error gives the system's words alone, and has the code `Missing` if there is no such program.
Result<pid_t> startChild(ChildCommand command);

} // namespace stepwatch
