#include "app/cli/commands.h"
#include "app/cli/run_input.h"
#include "stepwatch/engine/answers/diff_answer.h"

#include <CLI/CLI.hpp>

namespace stepwatch::cli {

Action defineDiff(CLI::App& command)
{
    command.footer("Example:\n  stepwatch diff runs/a runs/b");
    return reportOnRuns(command, [](const Input& input) {
        // As with diff(1), the changes lead from the path that was named first.
        std::vector<RunPtr> runs = input.runs;
        std::ranges::stable_sort(runs, {}, [&](const RunPtr& run) {
            return std::ranges::find(input.roots, run->root, &Location::path) - input.roots.begin();
        });
        return input.printAnswer(DiffAnswer(std::move(runs)));
    });
}

} // namespace stepwatch::cli
