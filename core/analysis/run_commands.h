#pragma once

#include "stepwatch/control/command_control.h"
#include "stepwatch/model/run.h"

/// Commands as a person meets them: for several runs at once, which need not all take the same ones.
namespace stepwatch {

/// What one or more of some runs can be asked.
struct CommandChoices {
    struct Dial {
        std::string name;
        std::string value;  ///< Empty where the runs differ.
        std::string bounds; ///< "0 to 2", which all of them allow.

        bool operator==(const Dial&) const = default;
    };

    std::vector<std::string> actions;
    std::vector<Dial> knobs;

    /// `runs` all take commands.
    static CommandChoices of(std::span<const RunPtr> runs);
};

/// A command on its way to those of some runs that have declared it.
struct CommandPlan {
    Command command;
    std::vector<RunPtr> takers;
    std::string question; ///< To ask first. Empty for what can do no harm.

    /// Fails, naming the run, if one of those would refuse it. `others` are chosen too, and take no commands.
    static Result<CommandPlan> of(std::string_view text, std::span<const RunPtr> runs, std::size_t others);
};

/// What has become of the run's commands, oldest first: those that its status tells of, and then the rest of `sent`.
std::vector<CommandRecord> commandsOf(const Run& run, std::span<const SentCommand> sent);

} // namespace stepwatch
