#include "app/cli/commands.h"
#include "app/cli/run_input.h"
#include "stepwatch/engine/answers/list_answer.h"

#include <CLI/CLI.hpp>

namespace stepwatch::cli {

Action defineList(CLI::App& command)
{
    command.footer("Examples:\n"
                   "  stepwatch ls runs/              every run\n"
                   "  stepwatch ls runs/a             one run and its metrics\n"
                   "  stepwatch ls runs/a --explain   how its files were read");
    const auto explains = std::make_shared<bool>(false);
    Action action = reportOnRuns(command, [explains](const Input& input) {
        return input.printAnswer(*explains ? ListAnswer::explained(input) : ListAnswer{input.runs});
    });
    command.add_flag("--explain", *explains, "Say how each file was read, and where each of its numbers went");
    return action;
}

} // namespace stepwatch::cli
