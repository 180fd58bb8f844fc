#include "app/cli/commands.h"
#include "app/cli/options.h"
#include "app/cli/run_input.h"
#include "app/cli/steering_answers.h"
#include "app/cli/terminal.h"
#include "stepwatch/base/os/clock.h"

#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

namespace stepwatch::cli {
namespace {

struct SendArguments {
    std::vector<std::string> words; ///< The runs, and then the command.
    std::optional<double> wait;
    bool asJson = false;
};

int send(const SendArguments& arguments)
{
    const Result<Command> command = arguments.words.size() < 2 ? failure("name a run, and then an action or KNOB=VALUE")
                                                               : Command::parse(arguments.words.back());
    if (!command)
        return fail(command.error().message, Misused);
    // A mistyped name stops all, since nobody means to steer half a sweep.
    const double patientUntil = Clock::system().steady() + 1;
    std::vector<Sending> sendings;
    for (const std::string& run : std::span(arguments.words).first(arguments.words.size() - 1)) {
        if (const Result<void> wellFormed = Location::check(run); !wellFormed)
            return fail(wellFormed.error().message, Misused);
        const Sending sending{run, Location::named(run)};
        awaitDeclaration(sending.folder, patientUntil);
        if (const Result<FileKind> kind = existingKind(run, "folder"); !kind || *kind != FileKind::Folder)
            return fail(kind ? run + ": this takes a run's folder" : kind.error().message);
        const auto isSame = [&](const Sending& other) { return other.folder.path() == sending.folder.path(); };
        if (std::ranges::none_of(sendings, isSame))
            sendings.push_back(sending);
    }
    const SendAnswer answer = SendAnswer::of(std::move(sendings), *command, arguments.wait);
    std::ranges::for_each(answer.errors, printError);
    const int status = arguments.asJson ? printJson(answer.json()) : printTable(answer.rows());
    return status != Done || !answer.errors.empty() ? Failed : answer.fellShort ? Flagged : Done;
}

} // namespace

Action defineSend(CLI::App& command)
{
    const auto arguments = std::make_shared<SendArguments>();
    command.add_option("WORDS", arguments->words, "The folders of one or more runs, and then ACTION or KNOB=VALUE")
        ->required()
        ->type_name("RUN... COMMAND");
    addDurationOption(command, "--wait", arguments->wait,
                      "Wait this long for the trainer to take it; exit with 3 if it does not")
        ->type_name("SECONDS");
    command.add_flag("--json", arguments->asJson, "Print JSON");
    command.footer("A trainer takes only what its own code has declared. Exits with 3 if the command is refused.\n\n"
                   "Examples:\n  stepwatch send runs/live checkpoint --wait 60\n"
                   "  stepwatch send runs/live lr_scale=0.5\n  stepwatch send cluster:runs/a cluster:runs/b stop");
    return [=] { return send(*arguments); };
}

} // namespace stepwatch::cli
