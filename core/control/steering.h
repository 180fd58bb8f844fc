#pragma once

#include "stepwatch/base/result.h"
#include "stepwatch/base/types.h"

#include <optional>
#include <vector>

namespace stepwatch {

/// What a person asks of a trainer: an action, or a knob's new value. It is data, and never code.
struct Command {
    std::string name;
    std::optional<double> value = {};

    /// Parses `ACTION` or `KNOB=VALUE`.
    static Result<Command> parse(std::string_view text);
    /// Reads a command from a JSON object's `action`, or from its `knob` and `value`.
    static Result<Command> in(const Json& object);

    void addTo(Json& object) const;
    /// Formats the command: "stop", or "lr_scale = 0.5".
    std::string text() const;

    bool operator==(const Command&) const = default;
};

enum class CommandState { Pending, Delivered, Done, Refused, Expired };

std::string_view commandStateName(CommandState state);

constexpr double commandLifeSeconds = 600;

/// The prefix under which knobs' values are logged as metrics.
constexpr std::string_view knobMetricPrefix = "knobs/";

/// A command, and what has become of it.
struct CommandRecord {
    std::string id;
    Command command;
    std::string by = {}; ///< Who sent it, according to the sender.
    CommandState state = CommandState::Pending;
    std::optional<Step> step = {}; ///< The step at which the trainer took the command.
    std::string reason = {};

    static CommandRecord in(const Json& object);
    Json json() const;

    bool hasFailed() const { return state == CommandState::Refused || state == CommandState::Expired; }

    /// Describes the state: "delivered at step 400", or "refused: " and the reason.
    std::string outcome() const;
};

/// The actions and knobs that one launch of a trainer accepts, and the commands that it has received recently.
struct Steering {
    std::string launch; ///< A unique id of the launch. Empty while no action or knob is declared.
    std::vector<std::string> actions;
    std::vector<Knob> knobs;
    std::vector<CommandRecord> commands = {}; ///< Oldest first.

    /// Reads the JSON form, and skips malformed entries.
    static Steering in(const Json& object);
    Json json() const;

    bool isDeclared() const { return !actions.empty() || !knobs.empty(); }

    /// These two return null if there is no such knob or command.
    const Knob* knob(std::string_view name) const;
    const CommandRecord* record(std::string_view id) const;

    /// Fails, naming the action or the knob, if a declared name or a knob's bounds are invalid.
    Result<void> checkDeclaration() const;
    /// Fails, listing what is allowed, if the command was not declared or its value is out of bounds.
    Result<void> check(const Command& command) const;
};

} // namespace stepwatch
