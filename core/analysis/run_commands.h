#pragma once

#include "stepwatch/control/command_control.h"
#include "stepwatch/model/run.h"

/// Sending commands to several runs at once, which need not all accept the same commands.
namespace stepwatch {

/// The actions and knobs that at least one of some runs accepts.
struct CommandChoices {
    struct Dial {
        std::string name;
        std::string value;  ///< The knob's value; empty if the runs differ.
        std::string bounds; ///< The range that all the runs allow, such as "0 to 2".

        bool operator==(const Dial&) const = default;
    };

    std::vector<std::string> actions;
    std::vector<Dial> knobs;

    /// All of `runs` must accept commands.
    static CommandChoices of(std::span<const RunPtr> runs);
};

/// A command, with the selected runs that have declared it.
struct CommandPlan {
    Command command;
    std::vector<RunPtr> takers;
    std::string question; ///< A confirmation to ask first; empty for a harmless command.

    /// Fails, naming the run, if a run that declared the command would refuse it. `others` counts the selected runs
    /// that accept no commands.
    static Result<CommandPlan> of(std::string_view text, std::span<const RunPtr> runs, std::size_t others);
};

/// The state of the run's commands, oldest first: those that its status lists, and then the rest of `sent`.
std::vector<CommandRecord> commandsOf(const Run& run, std::span<const SentCommand> sent);

} // namespace stepwatch
