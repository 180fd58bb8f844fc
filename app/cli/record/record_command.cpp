#include "app/cli/commands.h"
#include "app/cli/options.h"
#include "app/cli/policy_options.h"
#include "app/cli/record/sample_only.h"
#include "app/cli/record/signals.h"
#include "app/cli/record/standard_input.h"
#include "app/cli/record/trainer_process.h"
#include "app/cli/terminal.h"
#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/base/limits.h"
#include "stepwatch/base/text/unicode.h"
#include "stepwatch/control/folder_layout.h"
#include "stepwatch/control/policy_json.h"
#include "stepwatch/formats/tables/yaml.h"
#include "stepwatch/record/machine/machine_sampler.h"
#include "stepwatch/record/save_folder_writer.h"
#include "stepwatch/record/support.h"
#include "stepwatch/storage/storage.h"

#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

#include <unistd.h>

namespace stepwatch::cli {
namespace {

struct RecordArguments {
    std::string folder;
    std::shared_ptr<const Json> policy;
    RecorderOptions options;
    std::string configFile;
    std::vector<std::string> patterns;
    std::vector<std::string> command;
    bool onlySamples = false;
};

Result<Json> readConfigFile(const std::string& path)
{
    const auto file = readWholeFile(Storage::local(), path, limits::configBytes);
    if (!file)
        return failure(file.error());
    if (file->info.kind != FileKind::File)
        return failure(file->info.kind == FileKind::Missing ? "no such file" : "not a plain file");
    auto config = isOneOf(extensionOf(path), {"yaml", "yml"}) ? parseYaml(file->bytes) : parseJson(file->bytes);
    if (config && !config->is_object())
        return failure("it must hold an object of settings");
    return config;
}

/// Replaces the Python name of an option in a saver's error message with its command-line flag.
std::string namingTheFlag(const Error& error)
{
    for (const auto& [option, flag] : {std::pair{"step_metrics_fname", "--step-file"},
                                       {"final_metrics_fname", "--final-file"},
                                       {"fname", "--config-file"},
                                       {"data_paths_fname", "--data-paths-file"},
                                       {"metrics_to_capture", "--capture"},
                                       {"metrics_to_exclude", "--exclude"},
                                       {"save_folder", "DIR"}}) {
        if (error.option == option)
            return flag + error.message.substr(error.option.size());
    }
    return error.message;
}

int recordRun(RecordArguments arguments)
{
    if (const auto interval = systemInterval(); !interval)
        return fail(interval.error().message, Misused);
    if (arguments.onlySamples)
        sampleForParent(absolutePath(arguments.folder));
    guardStandardStreams();
    const Result<Json> config =
        arguments.configFile.empty() ? Result<Json>(tl::in_place) : readConfigFile(arguments.configFile);
    if (!config)
        return fail("--config: " + arguments.configFile + ": " + config.error().message, Misused);
    RecorderOptions& options = arguments.options;
    options.onWarning = [](const std::string& message) { warn({}, "warning: " + printable(message)); };
    // An old log that is piped in outruns any disk, and must not lose records because of that.
    options.patienceSeconds = arguments.command.empty() ? 2 : 0;
    if (arguments.command.empty())
        options.sampledProcess = processOfTrainer;
    else
        options.sampledProcess = [commandsParent = ::getpid()] { return commandsParent; };
    const auto checked = withFields({}, *arguments.policy).and_then([&](const CapturePolicy& policy) {
        options.metrics.policy = policy;
        return SaveFolderWriter::create(arguments.folder, options, Clock::system());
    });
    if (!checked)
        return fail(namingTheFlag(checked.error()), Misused);
    // The facts are fixed here, so that a recorder that replaces a dead one goes on with the same launch.
    if (std::optional<LaunchFacts> facts = LaunchFacts::startingNow(arguments.command))
        options.launch = std::make_shared<LaunchFacts>(std::move(*facts));
    const PatternsPtr patterns = LinePatterns::compile(arguments.patterns).value();
    const auto withRecorder = [&](const auto& use) {
        const auto recorder = Recorder::open(arguments.folder, options).value();
        if (!config->is_null())
            recorder->setConfig(*config);
        RecordLines lines(*recorder, patterns);
        return use(*recorder, lines);
    };
    if (!arguments.command.empty())
        return runTrainer({arguments.command}, [&](int input) {
            withRecorder([&](Recorder& recorder, RecordLines& lines) { recordRelayed(recorder, lines, input); });
        });
    if (::isatty(STDIN_FILENO) != 0)
        printWarning("reading metrics from this terminal until Ctrl-D; to record a command, put it after --");
    return withRecorder([&](Recorder& recorder, RecordLines& lines) {
        const int status = recordStandardInput(recorder, lines, arguments.folder);
        if (electionOf(recorder) != RankElection::Answer::Records)
            return status;
        // A guest writes no status.
        if (options.joining == Joining::Always)
            return recorder.dropped() == 0 ? status : static_cast<int>(Failed);
        const auto written = Storage::local().stat(joinPath(recorder.folder(), folder_layout::statusFile));
        return written && written->kind == FileKind::File ? status : static_cast<int>(Failed);
    });
}

} // namespace

std::vector<std::string>& wordsToRun()
{
    static std::vector<std::string> words;
    return words;
}

Action defineRecord(CLI::App& command)
{
    const auto arguments = std::make_shared<RecordArguments>();
    MetricSaverOptions& metrics = arguments->options.metrics;
    ConfigSaverOptions& config = arguments->options.config;
    const auto addName = [&](const char* flag, std::string& name, const char* help) {
        command.add_option(flag, name, help)->type_name("NAME");
    };
    command.add_option("DIR", arguments->folder, "The save folder")->required()->transform(localPlace());
    arguments->policy = addPolicyOptions(command);
    addPatternOption(command, arguments->patterns);
    addName("--step-file", metrics.stepFileName, "In place of metrics_step{step}.json");
    addName("--final-file", metrics.finalFileName, "In place of metrics.json");
    command.add_flag("--save-on-crossing", metrics.saveOnCrossing, "Also save at the first step past one that was due");
    command.add_flag("--continue-olmo-saver", arguments->options.continuesOlmoSaver,
                     "Step files and final values that OLMo-core's own saver left may be replaced");
    command.add_flag_callback(
        "--no-provenance", [&options = arguments->options] { options.provenance = false; },
        "Do not record the command, the host, the code and the packages");
    Joining& joining = arguments->options.joining;
    command
        .add_flag_callback(
            "--join", [&joining] { joining = Joining::Always; }, "Add to the run in DIR, beside its trainer")
        ->excludes(command.add_flag_callback(
            "--join-if-live", [&joining] { joining = Joining::IfLive; }, "Do so only if a trainer is recording there"));
    command.add_option("--config", arguments->configFile, "The run's settings, as JSON or YAML")
        ->transform(localPlace())
        ->type_name("FILE");
    addName("--config-file", config.fileName, "In place of config.json in each checkpoint");
    addName("--data-paths-file", config.dataPathsFileName, "In place of data_paths.txt in each checkpoint");
    command
        .add_flag_callback(
            "--no-save-data-paths", [&config] { config.saveDataPaths = false; }, "Never save data paths")
        ->excludes(command.add_flag_callback(
            "--save-data-paths", [&config] { config.saveDataPaths = true; }, "Warn if a checkpoint has no data paths"));
    command
        .add_option_function<int>(
            "--rank", [&metrics](int rank) { metrics.rank = rank; },
            "Record only if N is 0; by default the lowest rank that logs does")
        ->check(CLI::Range(0, std::numeric_limits<int>::max()).description(""))
        ->type_name("N");
    // For the Python package, on a node where no rank records.
    command.add_flag("--sample-only", arguments->onlySamples)->group("");
    command.footer(
        "Reads JSON lines or console lines from standard input, or from the output of a COMMAND after --.\n\n"
        "Examples:\n  stepwatch record runs/a --save-interval 100 -- python train.py\n"
        "  ./train | stepwatch record runs/a --capture 'train/*'");
    return [=] {
        arguments->command = wordsToRun();
        return recordRun(*arguments);
    };
}

} // namespace stepwatch::cli
