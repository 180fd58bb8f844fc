#pragma once

#include "app/cli/commands.h"
#include "app/cli/terminal.h"
#include "stepwatch/engine/loaded_request.h"

#include <nlohmann/json.hpp>

namespace stepwatch::cli {

/// The runs that a command has read, and how it prints what it makes of them.
struct Input : LoadedRequest {
    bool asJson = false;

    /// Prints the progress, and then each warning and error.
    static Input read(Request request);

    /// The exit status if there are no runs.
    int failureStatus() const { return isMisuse ? Misused : Failed; }

    /// Adds `not_loaded` if there is any, so that a partial answer is not taken for the whole.
    int print(Json document) const;

    /// Prints an answer's warnings, and then its JSON or its table.
    template <typename Answer>
    int printAnswer(const Answer& answer) const
    {
        if constexpr (requires { answer.warnings; })
            std::ranges::for_each(answer.warnings, printWarning);
        return asJson ? print(answer.json()) : printTableForm(answer.table());
    }

    /// `Failed` in place of any other status, after an error, if the answer is not complete.
    int statusFor(int status) const;
};

/// Gives `command` the paths and options that every command that reads has.
void addReadingOptions(CLI::App& command, Request& request);

/// What is at a path or an address, as it was typed. If nothing is, the error says "no such " and `wanted`, and offers
/// the nearest name.
Result<FileKind> existingKind(const std::string& path, std::string_view wanted);

/// Gives `command` its paths and `--json`. The action loads the runs and, if there are any, reports on them.
Action reportOnRuns(CLI::App& command, std::function<int(const Input&)> report,
                    const std::shared_ptr<Request>& request = std::make_shared<Request>());

} // namespace stepwatch::cli
