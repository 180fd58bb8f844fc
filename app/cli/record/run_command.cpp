#include "app/cli/commands.h"
#include "app/cli/options.h"
#include "app/cli/policy_options.h"
#include "app/cli/record/run_recording.h"
#include "app/cli/record/signals.h"
#include "app/cli/record/trainer_process.h"
#include "app/cli/terminal.h"
#include "stepwatch/base/json/json_writer.h"
#include "stepwatch/base/os/platform.h"
#include "stepwatch/base/text/dates.h"
#include "stepwatch/base/text/text.h"
#include "stepwatch/control/policy_json.h"
#include "stepwatch/record/machine/machine_sampler.h"
#include "stepwatch/record/provenance/launch_facts.h"
#include "stepwatch/storage/environment.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <filesystem>

namespace stepwatch::cli {
namespace {

struct RunArguments {
    std::string parent = "runs";
    std::string name;
    std::shared_ptr<const Json> policy;
    bool saveOnCrossing = false;
    bool skipsProvenance = false;
};

/// The script or the module that the command runs, or else its program.
std::string scriptNameIn(const std::vector<std::string>& words)
{
    for (std::size_t i = words.size() > 1 ? 1 : 0; i < words.size(); ++i) {
        const bool isScript = isOneOf(extensionOf(words[i]), {"py", "sh"}) && !contains(words[i], " ");
        if (isScript && !words[i].starts_with('-'))
            return std::filesystem::path(words[i]).stem();
    }
    const auto option = std::ranges::find(words, "-m");
    const bool runsModule = contains(words.front(), "python") && words.end() - option > 1;
    return runsModule ? *(option + 1) : std::filesystem::path(words.front()).stem().string();
}

std::string folderNameFor(const std::string& given, const JobRank& place, double started)
{
    std::string name = given.empty() ? scriptNameIn(wordsToRun()) : given;
    const auto isUnsafe = [](unsigned char c) { return c == '/' || c <= ' '; };
    std::ranges::replace_if(name, isUnsafe, '_');
    name.erase(0, name.find_first_not_of('.'));
    name = name.empty() ? "run" : name;
    if (!given.empty())
        return name;
    // The tasks of one job start at different times, and must agree on the name.
    if (const auto job = place.job.find("SLURM_JOB_ID"); job != place.job.end())
        return fmt::format("{}-{}", name, fileNameOf(job->second));
    if (!place.job.empty())
        return name;
    return fmt::format("{}-{}", name, localTimeText(started, "%Y%m%d-%H%M%S"));
}

/// The folder of the Python package's `sitecustomize`; empty if the package was not installed with this program.
std::string startupHookFolder()
{
    const std::string above(folderOf(folderOf(platform::executablePath())));
    // In the wheel, this program lies inside the package.
    for (const std::string& package : {above, joinPath(above, "share/stepwatch/python/stepwatch")}) {
        if (::access(joinPath(package, "_startup/sitecustomize.py").c_str(), R_OK) == 0)
            return joinPath(package, "_startup");
    }
    return {};
}

std::map<std::string, std::string> variablesFor(const RunArguments& arguments, const RunFolder& folder,
                                                const LaunchFacts* launch)
{
    Json options = *arguments.policy;
    if (arguments.saveOnCrossing)
        options["save_on_crossing"] = true;
    const Json told{{"task", folder.task()}, {"name", arguments.name}, {"options", std::move(options)}};
    std::map<std::string, std::string> variables{
        {"STEPWATCH_RUN", jsonText(told, JsonDialect::Strict)},
        {"STEPWATCH_RUN_FOLDER", folder.path()},
        {"STEPWATCH_BIN", platform::executablePath()},
        {provenanceVariable, launch != nullptr ? launch->forChildren(folder.path()) : "off"},
        {"WANDB_ERROR_REPORTING", "false"}};
    // For a Python that skips the hook, and imports the real W&B. `dryrun` is its other name for `offline`, on seeing
    // which accelerate would open each run twice.
    if (environmentVariable("WANDB_MODE") != "disabled")
        variables["WANDB_MODE"] = "dryrun";
    if (const std::string hook = startupHookFolder(); !hook.empty())
        variables["PYTHONPATH"] = joinedNonEmpty({hook, environmentVariable("PYTHONPATH")}, ":");
    else
        printWarning("the Python package is not in ../share/stepwatch/python beside this program, so only printed "
                     "metrics are recorded");
    return variables;
}

int runWrapped(const RunArguments& arguments)
{
    if (wordsToRun().empty())
        return fail("name a command after --, as in: stepwatch run -- python train.py", Misused);
    const Result<CapturePolicy> policy = withFields({}, *arguments.policy);
    if (!policy)
        return fail(policy.error().message, Misused);
    if (const auto interval = systemInterval(); !interval)
        return fail(interval.error().message, Misused);
    guardStandardStreams();
    // Below another `stepwatch run`, this is a launch of its own, with its own command, start and code.
    if (!environmentVariable("STEPWATCH_RUN").empty() && environmentVariable(provenanceVariable) != "off")
        ::unsetenv(provenanceVariable);
    const std::optional<LaunchFacts> launch =
        arguments.skipsProvenance ? std::nullopt : LaunchFacts::startingNow(wordsToRun());
    // The printed metrics may be recorded again all at once, which outruns any disk.
    const RecorderOptions options{.metrics = {.policy = *policy, .saveOnCrossing = arguments.saveOnCrossing},
                                  .onWarning = printWarning,
                                  .patienceSeconds = 2,
                                  .provenance = launch.has_value(),
                                  .launch = launch ? std::make_shared<LaunchFacts>(*launch) : nullptr,
                                  // The recording has one sampler, which outlasts its recorders.
                                  .sampledProcess = [] { return 0; }};
    const double started = Clock::system().wall();
    const JobRank place = JobRank::fromEnvironment();
    const RunFolder folder = RunFolder::make(absolutePath(arguments.parent),
                                             folderNameFor(arguments.name, place, started), place, wordsToRun());
    if (place.rank == 0)
        printNote("recording in " + folder.path());
    return runTrainer({.words = wordsToRun(),
                       .variables = variablesFor(arguments, folder, options.launch.get()),
                       .mirrorsStreams = true},
                      [&](int input) { recordWrapped(folder, options, started, input); });
}

} // namespace

Action defineRun(CLI::App& command)
{
    const auto arguments = std::make_shared<RunArguments>();
    command.add_option("--dir", arguments->parent, "The folder that runs go below; by default ./runs")
        ->transform(localPlace())
        ->type_name("DIR");
    command.add_option("--name", arguments->name, "The run's name; by default the script's, with the time")
        ->type_name("NAME")
        ->check([](const std::string& name) { return name.size() > 200 ? "use at most 200 bytes" : ""; });
    arguments->policy = addPolicyOptions(command);
    command.add_flag("--save-on-crossing", arguments->saveOnCrossing,
                     "Also save at the first step past one that was due");
    command.add_flag("--no-provenance", arguments->skipsProvenance,
                     "Do not record the command, the host, the code and the packages");
    command.footer(
        "Runs the COMMAND after -- unchanged. Records what it logs through wandb or a SummaryWriter, or else "
        "the metrics that it prints, with its console output and exit status. Nothing is sent to W&B.\n\n"
        "Examples:\n  stepwatch run -- python train.py\n"
        "  stepwatch run --name wide --capture 'train/*' -- python train.py");
    return [=] { return runWrapped(*arguments); };
}

} // namespace stepwatch::cli
