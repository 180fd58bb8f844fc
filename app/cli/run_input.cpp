#include "app/cli/run_input.h"

#include "app/cli/options.h"
#include "app/cli/terminal.h"
#include "stepwatch/analysis/incidents.h"
#include "stepwatch/base/os/platform.h"
#include "stepwatch/export/run_json.h"
#include "stepwatch/export/selection.h"
#include "stepwatch/formats/console/line_patterns.h"
#include "stepwatch/formats/format.h"
#include "stepwatch/runs/library.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace stepwatch::cli {

void RunInput::addTo(CLI::App& command)
{
    std::vector<std::string> formats;
    for (const Format& format : allFormats()) {
        if (format.authority != Authority::None)
            formats.emplace_back(format.name);
    }
    command.add_option("PATH", paths, "Folders or files that hold runs: here, HOST:PATH, or a URL")
        ->required()
        ->check(anyPlace());
    command
        .add_option("--source", source,
                    "The format to trust first where several hold a metric: " + joined(formats, ", "))
        ->type_name("FORMAT")
        ->check(CLI::IsMember(formats).description(""));
    addPatternOption(command, patterns);
    addQuestionOptions(command, questions);
}

Input RunInput::load() const
{
    platform::growHeapInLargeSteps();
    LoadedRuns loaded = loadRuns(
        paths,
        {.preferredFormat = source,
         .patterns = LinePatterns::compile(patterns).value(),
         .makeIncidentFinder = findsIncidents ? defaultIncidentFinder : nullptr},
        [](LoadProgress progress) {
            showProgress(fmt::format("reading: {} of {} folders", progress.foldersLoaded, progress.foldersFound));
        });
    showProgress({});
    for (const Problem& problem : loaded.problems)
        (loaded.runs.empty() ? printError : printWarning)(problem.path + ": " + problem.message);
    if (loaded.runs.empty() && loaded.problems.empty())
        printError(paths.front() + ": no runs found");
    const std::vector<Problem> problems = loaded.problems;
    std::erase_if(loaded.problems, [&](const Problem& problem) {
        // A log with unread lines may have made a run all the same.
        const auto isRead = [&](const RunPtr& run) {
            return std::ranges::find(*run->sources, problem.path, &SourceFile::path) != run->sources->end();
        };
        return problem.kind == Problem::Kind::UnreadLines
                   ? std::ranges::any_of(loaded.runs, isRead)
                   : problem.kind == Problem::Kind::Partial || problem.kind == Problem::Kind::NotShown;
    });
    Questions::Outcome outcome = questions.putTo(shape ? shape(loaded.runs) : loaded.runs);
    std::ranges::for_each(outcome.warnings, printWarning);
    if (outcome.fault)
        printError(*outcome.fault);
    return {.runs = std::move(outcome.runs),
            .notLoaded = std::move(loaded.problems),
            .problems = problems,
            .failure = outcome.isMisuse ? Misused : Failed};
}

std::vector<Subject> Input::subjects() const
{
    std::vector<Subject> subjects;
    std::ranges::transform(runs, std::back_inserter(subjects), Subject::of);
    return subjects;
}

bool Input::checkMetric(const std::string& name) const
{
    if (std::ranges::any_of(runs, [&](const RunPtr& run) { return run->find(name) != nullptr; }))
        return true;
    printError(contains(name, "*") ? "this takes a metric's name, not a glob such as '" + name + "'"
                                   : noMatchMessage("metric", name, metricNames(runs)));
    return false;
}

int Input::print(Json document) const
{
    if (!notLoaded.empty())
        document["not_loaded"] = notLoadedJson(notLoaded);
    return printJson(document);
}

int Input::statusFor(int status) const
{
    const auto has = [&](Problem::Kind kind) {
        return std::ranges::find(notLoaded, kind, &Problem::kind) != notLoaded.end();
    };
    if (!has(Problem::Kind::OutOfMemory) && !has(Problem::Kind::CutOff))
        return status;
    printError(has(Problem::Kind::CutOff)
                   ? "a connection was lost, so this answer is not complete"
                   : "there was not enough memory for every run, so this answer is not complete");
    return Failed;
}

Action reportOnRuns(CLI::App& command, std::function<int(const Input&)> report)
{
    const auto input = std::make_shared<RunInput>();
    const auto asJson = std::make_shared<bool>(false);
    input->addTo(command);
    command.add_flag("--json", *asJson, "Print JSON");
    return [input, asJson, report = std::move(report)] {
        Input loaded = input->load();
        loaded.asJson = *asJson;
        return loaded.runs.empty() ? loaded.failure : loaded.statusFor(report(loaded));
    };
}

} // namespace stepwatch::cli
