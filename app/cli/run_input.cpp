#include "app/cli/run_input.h"

#include "app/cli/options.h"
#include "app/cli/terminal.h"
#include "stepwatch/analysis/incidents.h"
#include "stepwatch/base/os/mapped_file.h"
#include "stepwatch/base/os/platform.h"
#include "stepwatch/export/run_json.h"
#include "stepwatch/formats/console/line_patterns.h"
#include "stepwatch/formats/format.h"
#include "stepwatch/runs/discover/path_hint.h"
#include "stepwatch/runs/library.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace stepwatch::cli {
namespace {

Sparing sparingFor(const RunInput& input, bool mayUseDisk)
{
    const ExportFilter& wanted = input.wanted;
    Sparing sparing;
    // An expression may need any metric, and its names are checked against every run.
    if (!input.questions.derived.empty() || !input.questions.filters.empty())
        return sparing;
    if (!wanted.metrics.empty() || !wanted.exclude.empty()) {
        sparing.wantsWhole = [wanted](std::string_view metric) { return wanted.keepsMetric(metric); };
        sparing.columns = mayUseDisk ? ColumnFile::temporary() : nullptr;
    }
    // Below several roots, a run's name goes by the others that there are.
    if (!wanted.runs.empty() && input.paths.size() == 1)
        sparing.wantsRuns = [wanted](std::string_view start) { return wanted.mayKeepRunsStartingWith(start); };
    return sparing;
}

LoadedRuns readRuns(const RunInput& input)
{
    platform::growHeapInLargeSteps();
    LibraryOptions options{.preferredFormat = input.source,
                           .patterns = LinePatterns::compile(input.patterns).value(),
                           .makeIncidentFinder = input.findsIncidents ? defaultIncidentFinder : nullptr,
                           .cache = CacheSettings::ofUser()};
    options.sparing = sparingFor(input, options.cache.has_value());
    const auto read = [&] {
        return loadRuns(input.paths, options, [](LoadProgress progress) {
            showProgress(fmt::format("reading: {} of {} folders", progress.foldersLoaded, progress.foldersFound));
        });
    };
    LoadedRuns loaded = read();
    const auto matchesNone = [&](const std::string& glob) {
        return std::ranges::none_of(loaded.runs, [&](const RunPtr& run) {
            return isSelectedBy({&glob, 1}, run->name);
        });
    };
    // The nearest name can only be offered from all of them.
    if (std::exchange(options.sparing.wantsRuns, nullptr) && std::ranges::any_of(input.wanted.runs, matchesNone))
        loaded = read();
    if (lostMappings() > 0) {
        options.cache.reset();
        options.sparing.columns.reset();
        loaded = read();
    }
    showProgress({});
    return loaded;
}

} // namespace

void RunInput::addTo(CLI::App& command)
{
    std::vector<std::string> formats;
    for (const Format& format : allFormats()) {
        if (format.authority != Authority::None)
            formats.emplace_back(format.name);
    }
    command.add_option("PATH", paths, "Folders or files that hold runs: here, HOST:PATH, or a URL")
        ->required()
        ->transform(anyPlace());
    command
        .add_option("--source", source,
                    "The format to trust first where several hold a metric: " + joined(formats, ", "))
        ->type_name("FORMAT")
        ->transform(oneOf(formats));
    addPatternOption(command, patterns);
    addQuestionOptions(command, questions);
}

std::vector<Location> RunInput::locations() const
{
    std::vector<Location> roots;
    std::ranges::transform(paths, std::back_inserter(roots), Location::named);
    return roots;
}

Input RunInput::load() const
{
    std::vector<Location> roots = locations();
    LoadedRuns loaded = readRuns(*this);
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
            .failure = outcome.isMisuse ? Misused : Failed,
            .lostMappingsBefore = lostMappings(),
            .roots = std::move(roots)};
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

bool Input::hasLostPoints() const
{
    return lostMappings() != lostMappingsBefore;
}

int Input::statusFor(int status) const
{
    if (hasLostPoints()) {
        printError("a file of the cache was cut short while it was in use, so this answer is wrong; ask again");
        return Failed;
    }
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

Result<FileKind> existingKind(const std::string& path, std::string_view wanted)
{
    const Location place = Location::named(path);
    const Result<FileInfo> info = place.storage().stat(place.path());
    if (!info)
        return failure(path + ": " + info.error().message);
    if (info->kind == FileKind::Missing)
        return failure(fmt::format("{}: no such {}{}", path, wanted, hintForMissing(place.storage(), place.path())));
    return info->kind;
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
