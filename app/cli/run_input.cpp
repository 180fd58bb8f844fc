#include "app/cli/run_input.h"

#include "app/cli/terminal.h"
#include "stepwatch/base/platform.h"
#include "stepwatch/export/selection.h"
#include "stepwatch/formats/format.h"
#include "stepwatch/runs/library.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

namespace stepwatch::cli {

void RunInput::addTo(CLI::App& command)
{
    std::vector<std::string> formats;
    for (const Format& format : allFormats()) {
        if (format.authority != Authority::None)
            formats.emplace_back(format.name);
    }
    command.add_option("PATH", paths, "Folders or files that hold runs")->required();
    command
        .add_option("--source", source,
                    "The format to trust first where several hold a metric: " + joined(formats, ", "))
        ->type_name("FORMAT")
        ->check(CLI::IsMember(formats).description(""));
}

std::vector<RunPtr> RunInput::load() const
{
    platform::growHeapInLargeSteps();
    LoadedRuns loaded = loadRuns(paths, {.preferredFormat = source}, [](LoadProgress progress) {
        showProgress(fmt::format("reading: {} of {} folders", progress.foldersLoaded, progress.foldersFound));
    });
    showProgress({});
    for (const Problem& problem : loaded.problems)
        (loaded.runs.empty() ? printError : printWarning)(problem.path + ": " + problem.message);
    if (loaded.runs.empty() && loaded.problems.empty())
        printError(paths.front() + ": no runs found");
    return std::move(loaded.runs);
}

Action reportOnRuns(CLI::App& command, std::function<int(const std::vector<RunPtr>& runs, bool asJson)> report)
{
    const auto input = std::make_shared<RunInput>();
    const auto asJson = std::make_shared<bool>(false);
    input->addTo(command);
    command.add_flag("--json", *asJson, "Print JSON");
    return [input, asJson, report = std::move(report)] {
        const std::vector<RunPtr> runs = input->load();
        return runs.empty() ? Failed : report(runs, *asJson);
    };
}

} // namespace stepwatch::cli
