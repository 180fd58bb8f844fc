#include "app/cli/run_input.h"

#include "app/cli/terminal.h"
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

std::shared_ptr<ReportArguments> ReportArguments::addTo(CLI::App& command)
{
    auto arguments = std::make_shared<ReportArguments>();
    arguments->input.addTo(command);
    command.add_flag("--json", arguments->asJson, "Print JSON");
    return arguments;
}

CLI::Option* addListOption(CLI::App& command, const std::string& names, std::vector<std::string>& values,
                           const std::string& help)
{
    // Taken one by one, since CLI11 would read a glob such as `[ab]` as a list.
    return command
        .add_option_function<std::string>(
            names, [&values](const std::string& value) { values.push_back(value); }, help)
        ->trigger_on_parse()
        ->type_name("GLOB");
}

CLI::Option* addStepOption(CLI::App& command, const std::string& names, std::optional<Step>& step,
                           const std::string& help)
{
    const auto take = [&step, names](const std::string& text) {
        step = parseTypedStep(text);
        if (!step)
            throw CLI::ValidationError(names, "'" + text + "' is not a whole number of steps");
    };
    return command.add_option_function<std::string>(names, take, help)->type_name("STEP");
}

std::string noMatchMessage(std::string_view kind, const std::string& pattern, std::span<const std::string> names)
{
    const auto nearest = nearestName(pattern, names);
    return fmt::format("no {} matches '{}'{}", kind, pattern,
                       nearest ? "; did you mean '" + *nearest + "'?" : "; 'stepwatch ls' lists the names");
}

bool warnOfUnmatched(std::string_view kind, std::span<const std::string> patterns, std::span<const std::string> names)
{
    bool matched = patterns.empty();
    for (const std::string& pattern : patterns) {
        if (std::ranges::any_of(names, [&](const std::string& name) { return isSelectedBy({&pattern, 1}, name); }))
            matched = true;
        else
            printWarning(noMatchMessage(kind, pattern, names));
    }
    return matched;
}

} // namespace stepwatch::cli
