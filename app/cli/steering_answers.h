#pragma once

#include "stepwatch/control/command_control.h"
#include "stepwatch/control/policy_control.h"
#include "stepwatch/engine/answers/table_form.h"

/// What `send` and `policy` do, apart from their arguments and their printing. The MCP server does the same.
namespace stepwatch::cli {

struct Sending {
    std::string run; ///< As it was typed.
    Location folder;
    SentCommand sent = {};
};

/// A trainer that has just started needs a moment to say what it takes. `deadline` is in steady seconds.
void awaitDeclaration(const Location& folder, double deadline);

/// What has become of one command to one or more runs.
struct SendAnswer {
    std::vector<Sending> sendings;
    std::vector<std::string> errors = {}; ///< One for each folder that could not be read or written.
    bool fellShort = false;               ///< A trainer refused the command, or did not take it within the wait.

    /// Sends the command, and waits up to `wait` seconds for the trainers to take it.
    static SendAnswer of(std::vector<Sending> sendings, const Command& command, std::optional<double> wait);

    Json json() const;
    TextRows rows() const;
};

/// The state of a run's policy.
struct PolicyAnswer {
    PolicyReport report;
    std::vector<std::string> warnings;
    bool fellShort = false; ///< The trainer did not apply the edit within the wait.

    /// Sets the fields in `changes`, if it has any, and waits up to `wait` seconds for the trainer to apply them.
    static Result<PolicyAnswer> of(const std::string& run, const Json& changes, std::optional<double> wait);

    Json json() const;
};

} // namespace stepwatch::cli
