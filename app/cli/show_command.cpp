#include "app/cli/commands.h"
#include "app/cli/run_input.h"
#include "stepwatch/engine/answers/show_answer.h"

#include <CLI/CLI.hpp>

namespace stepwatch::cli {

Action defineShow(CLI::App& command)
{
    command.footer(
        "Prints under 3,000 characters, computed from every point: state and cause, major incidents and what\n"
        "moved first, the main metrics, provenance, and the end of a crashed run's log. For several runs: what\n"
        "differs, and which is ahead. The last line names the commands that give what was left out.\n\n"
        "Examples:\n  stepwatch show runs/a\n  stepwatch show runs/ --json\n"
        "  stepwatch show runs/ --where 'name = \"a\"' --derive 'ppl=exp(train/loss)'");
    const auto report = [](const Input& input) {
        // The answer has its own `not_loaded`, which is bounded.
        const ShowAnswer answer = ShowAnswer::of(input);
        return input.asJson ? printJson(answer.json()) : printTableForm(answer.table());
    };
    return reportOnRuns(command, report, std::make_shared<Request>(Request{.findsIncidents = true}));
}

} // namespace stepwatch::cli
