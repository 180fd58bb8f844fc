#include "app/cli/commands.h"
#include "app/cli/run_input.h"
#include "stepwatch/engine/answers/list_answer.h"

#include <CLI/CLI.hpp>

namespace stepwatch::cli {

Action defineList(CLI::App& command)
{
    command.footer("Examples:\n  stepwatch ls runs/     every run\n  stepwatch ls runs/a    one run and its metrics");
    return reportOnRuns(command, [](const Input& input) { return input.printAnswer(ListAnswer{input.runs}); });
}

} // namespace stepwatch::cli
