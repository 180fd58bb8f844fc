#include "app/cli/commands.h"
#include "app/cli/options.h"
#include "app/cli/run_input.h"
#include "app/cli/terminal.h"
#include "stepwatch/base/os/clock.h"
#include "stepwatch/control/command_control.h"
#include "stepwatch/control/folder_layout.h"
#include "stepwatch/control/policy_control.h"

#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

#include <thread>

namespace stepwatch::cli {
namespace {

struct SendArguments {
    std::vector<std::string> words; ///< The runs, and then the command.
    std::optional<double> wait;
    bool asJson = false;
};

struct Sending {
    std::string run; ///< As it was typed.
    Location folder;
    SentCommand sent = {};
};

void pauseBriefly()
{
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
}

/// A trainer that has just started needs a moment to say what it takes.
void awaitDeclaration(const Location& folder, double deadline)
{
    while (Clock::system().steady() < deadline) {
        const auto status = readRecorderStatus(folder.storage(), folder.path()).value_or(std::nullopt);
        if (status && (status->steering.isDeclared() || status->heartbeat > 1))
            return;
        pauseBriefly();
    }
}

bool isPending(const Sending& sending)
{
    return sending.sent.record.state == CommandState::Pending;
}

void awaitDelivery(std::span<Sending> sendings, double seconds)
{
    const double deadline = Clock::system().steady() + seconds;
    while (std::ranges::any_of(sendings, isPending) && Clock::system().steady() < deadline) {
        pauseBriefly();
        for (Sending& sending : sendings) {
            if (!isPending(sending))
                continue;
            if (const auto status =
                    readRecorderStatus(sending.folder.storage(), sending.folder.path()).value_or(std::nullopt))
                sending.sent.record = sending.sent.seenIn(&*status);
        }
    }
}

/// The trainer's clock may be hours off, so this is only ever a remark.
std::string remarkOnSilence(const Location& folder)
{
    const auto status = folder.storage().stat(joinPath(folder.path(), folder_layout::statusFile));
    return status && heartbeatLooksDead(Clock::system().wall() - status->modified)
               ? "the recorder has given no sign for over two minutes, and may be dead"
               : "";
}

Json answerJson(const CommandRecord& record)
{
    return {{"state", commandStateName(record.state)},
            {"step", record.step ? Json(*record.step) : Json()},
            {"reason", record.reason}};
}

int printAnswers(std::span<const Sending> sendings, bool asJson)
{
    TextRows rows;
    Json each = Json::array();
    for (const auto& [run, folder, sent] : sendings) {
        rows.push_back({run + ":", sent.record.command.text(), sent.record.outcome()});
        each.push_back({{"run", run}});
        each.back().update(answerJson(sent.record));
    }
    const auto progress = [](const Sending& sending) {
        return std::pair(!sending.sent.record.hasFailed(), sending.sent.record.state);
    };
    Json document = answerJson(std::ranges::min_element(sendings, {}, progress)->sent.record);
    if (sendings.size() > 1)
        document["runs"] = std::move(each);
    return asJson ? printJson(document) : printTable(rows);
}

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
    bool allWritten = true;
    for (Sending& sending : sendings) {
        const Result<SentCommand> sent = sendCommand(sending.folder, *command);
        if (!sent)
            printError(sent.error().message);
        allWritten = allWritten && sent;
        sending.sent = sent ? *sent : SentCommand::refused(*command, sent.error().message);
    }
    awaitDelivery(sendings, arguments.wait.value_or(0));
    bool fellShort = false;
    for (Sending& sending : sendings) {
        if (isPending(sending))
            sending.sent.record.reason = remarkOnSilence(sending.folder);
        fellShort = fellShort || sending.sent.record.hasFailed() || (arguments.wait && isPending(sending));
    }
    const int status = printAnswers(sendings, arguments.asJson);
    return status != Done || !allWritten ? Failed : fellShort ? Flagged : Done;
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
