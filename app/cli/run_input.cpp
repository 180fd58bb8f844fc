#include "app/cli/run_input.h"

#include "app/cli/options.h"
#include "stepwatch/engine/answers/run_json.h"
#include "stepwatch/storage/path_hint.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

namespace stepwatch::cli {

void addReadingOptions(CLI::App& command, Request& request)
{
    const std::vector<std::string> formats = Request::sourceNames();
    command
        .add_option("PATH", request.paths,
                    "Folders or files that hold runs (here, HOST:PATH, or a URL), or a saved workspace")
        ->required()
        ->transform(anyPlace());
    command
        .add_option("--source", request.source,
                    "The format to trust first where several hold a metric: " + joined(formats, ", "))
        ->type_name("FORMAT")
        ->transform(oneOf(formats));
    addQuestionOptions(command, request);
    addListOption(command, "--run", request.runs, "Keep the runs whose names match; may be repeated");
    command.add_flag("--connect", request.connects, "Read the remote roots that a workspace names");
}

Input Input::read(Request request)
{
    Input input{LoadedRequest::of(std::move(request), showProgress)};
    showProgress({});
    std::ranges::for_each(input.warnings, printWarning);
    std::ranges::for_each(input.errors, printError);
    return input;
}

int Input::print(Json document) const
{
    if (!notLoaded.empty())
        document["not_loaded"] = notLoadedJson(notLoaded);
    return printJson(document);
}

int Input::statusFor(int status) const
{
    const Result<void> complete = checkComplete();
    return complete ? status : fail(complete.error().message);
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

Action reportOnRuns(CLI::App& command, std::function<int(const Input&)> report, const std::shared_ptr<Request>& request)
{
    const auto asJson = std::make_shared<bool>(false);
    addReadingOptions(command, *request);
    command.add_flag("--json", *asJson, "Print JSON");
    return [request, asJson, report = std::move(report)] {
        Input input = Input::read(*request);
        input.asJson = *asJson;
        return input.runs.empty() ? input.failureStatus() : input.statusFor(report(input));
    };
}

} // namespace stepwatch::cli
