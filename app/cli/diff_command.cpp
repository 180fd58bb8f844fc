#include "app/cli/commands.h"
#include "app/cli/run_input.h"
#include "stepwatch/engine/answers/diff_answer.h"

#include <CLI/CLI.hpp>

namespace stepwatch::cli {

Action defineDiff(CLI::App& command)
{
    command.footer("Example:\n  stepwatch diff runs/a runs/b");
    return reportOnRuns(command, [](const Input& input) { return input.printAnswer(DiffAnswer(input.runs)); });
}

} // namespace stepwatch::cli
