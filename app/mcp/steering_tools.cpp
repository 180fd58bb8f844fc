#include "app/cli/steering_answers.h"
#include "app/mcp/tools.h"
#include "stepwatch/engine/name_globs.h"

namespace stepwatch::mcp {
namespace {

Parameter patienceParameter()
{
    return {"wait", Parameter::Type::Number, "Seconds to wait for the trainer to take it.", false, {{0, 60}}};
}

Result<Reply> sendToRuns(const LoadedRequest& input, const Arguments& arguments)
{
    const Result<Command> command = Command::parse(arguments.text("command"));
    if (!command)
        return failure(command.error());
    // A mistyped name stops all, since nobody means to steer half a sweep.
    const auto unmatched = noMatchMessages("run", arguments.texts("runs"), transformed(input.runs, &Run::name));
    if (!unmatched.empty())
        return failure("nothing was sent: " + joined(unmatched, "; "));
    const double patientUntil = Clock::system().steady() + 1;
    std::vector<cli::Sending> sendings;
    for (const RunPtr& run : input.runs) {
        // Another run's trainer may own the folder of a run that is a single file.
        if (!run->status)
            return failure("nothing was sent: " + run->name + " is not recorded by Stepwatch, so it takes no commands");
        sendings.push_back({run->name, Location::named(run->folder)});
        cli::awaitDeclaration(sendings.back().folder, patientUntil);
    }
    const auto answer = cli::SendAnswer::of(std::move(sendings), *command, arguments.number("wait"));
    return Reply{.data = answer.json(), .isError = answer.fellShort};
}

Result<Reply> setPolicy(const LoadedRequest& input, const Arguments& arguments)
{
    const Run& run = *input.runs.front();
    if (!run.status)
        return failure(run.name + " is not recorded by Stepwatch, so it has no policy");
    return cli::PolicyAnswer::of(run.folder, arguments.object("changes"), arguments.number("wait"))
        .map([](const cli::PolicyAnswer& answer) {
            return Reply{.data = answer.json(), .warnings = answer.warnings, .isError = answer.fellShort};
        });
}

} // namespace

Tool sendCommandTool(const ServedRuns& runs)
{
    return {
        "send_command",
        "Has running trainers checkpoint, stop or turn a knob. A trainer takes only what its own code has declared, "
        "and a refusal lists that. Use it only as the user has asked.",
        {{"runs", Parameter::Type::Texts, "Names of runs, or globs.", true},
         {"command", Parameter::Type::Text, "ACTION or KNOB=VALUE, such as checkpoint, stop or lr_scale=0.5", true},
         patienceParameter()},
        withRuns(runs, sendToRuns),
        Tool::Effect::Steers};
}

Tool setPolicyTool(const ServedRuns& runs)
{
    return {"set_policy",
            "Changes what a running trainer records. With no changes, it shows the policy.",
            {runParameter(),
             {"changes", Parameter::Type::Object,
              "Any of: metrics_to_capture (globs, or null for all), metrics_to_exclude (globs), save_interval and "
              "history_interval (steps, or null), fixed_steps (a list), enabled (true or false)."},
             patienceParameter()},
            withRuns(runs, setPolicy),
            Tool::Effect::Steers};
}

} // namespace stepwatch::mcp
