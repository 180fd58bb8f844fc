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

    /// `ACTION` or `KNOB=VALUE`.
    static Result<Command> parse(std::string_view text);
    /// From an object's `action`, or its `knob` and `value`.
    static Result<Command> in(const Json& object);

    void addTo(Json& object) const;
    /// "stop", or "lr_scale = 0.5".
    std::string text() const;

    bool operator==(const Command&) const = default;
};

enum class CommandState { Pending, Delivered, Done, Refused, Expired };

std::string_view commandStateName(CommandState state);

constexpr double commandLifeSeconds = 600;

/// Knobs are logged as metrics under this.
constexpr std::string_view knobMetricPrefix = "knobs/";

/// A command, and what has become of it.
struct CommandRecord {
    std::string id;
    Command command;
    std::string by = {}; ///< As the sender says.
    CommandState state = CommandState::Pending;
    std::optional<Step> step = {}; ///< At which the trainer took it.
    std::string reason = {};

    static CommandRecord in(const Json& object);
    Json json() const;

    bool hasFailed() const { return state == CommandState::Refused || state == CommandState::Expired; }

    /// "delivered at step 400", or "refused: " and the reason.
    std::string outcome() const;
};

/// What one launch of a trainer may be asked, and what it has been asked of late.
struct Steering {
    std::string launch; ///< No other launch has the same. Empty while nothing is declared.
    std::vector<std::string> actions;
    std::vector<Knob> knobs;
    std::vector<CommandRecord> commands = {}; ///< Oldest first.

    /// Leaves out what is malformed.
    static Steering in(const Json& object);
    Json json() const;

    bool isDeclared() const { return !actions.empty() || !knobs.empty(); }

    /// Null if there is none.
    const Knob* knob(std::string_view name) const;
    const CommandRecord* record(std::string_view id) const;

    /// Fails, naming the action or the knob, for a name or bounds that cannot be.
    Result<void> checkDeclaration() const;
    /// Fails, saying what is allowed, for what was not declared or lies out of bounds.
    Result<void> check(const Command& command) const;
};

} // namespace stepwatch
