#include "app/cli/commands.h"
#include "app/cli/options.h"
#include "app/cli/policy_options.h"
#include "app/cli/steering_answers.h"
#include "app/cli/terminal.h"
#include "stepwatch/control/policy_json.h"

#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

namespace stepwatch::cli {
namespace {

struct PolicyArguments {
    std::string folder;
    std::shared_ptr<const Json> changes;
    std::optional<double> wait;
    bool asJson = false;
};

int printPolicyReport(const PolicyReport& report)
{
    const bool controlled = report.state != PolicyState::Uncontrolled;
    TextRows rows{{std::string(policyStateName(report.state)) + ":", describeReport(report)}};
    if (controlled)
        rows.push_back({"in force:", describePolicy(report.effective)});
    if (report.requested != report.effective)
        rows.push_back({"asked for:", describePolicy(report.requested)});
    if (!controlled && report.reason.empty())
        rows.push_back(
            {"to connect:", R"(run = stepwatch.init("FOLDER") in Python, or: stepwatch record FOLDER -- COMMAND)"});
    return printTable(rows);
}

int showOrEditPolicy(const PolicyArguments& arguments)
{
    const Result<PolicyAnswer> answer = PolicyAnswer::of(arguments.folder, *arguments.changes, arguments.wait);
    if (!answer)
        return fail(answer.error().message);
    std::ranges::for_each(answer->warnings, printWarning);
    const int status = arguments.asJson ? printJson(answer->json()) : printPolicyReport(answer->report);
    return status == Done && answer->fellShort ? Flagged : status;
}

} // namespace

Action definePolicy(CLI::App& command)
{
    const auto arguments = std::make_shared<PolicyArguments>();
    command.add_option("RUN", arguments->folder, "The run's folder. It need not exist yet.")
        ->required()
        ->transform(anyPlace());
    arguments->changes = addPolicyOptions(command);
    addDurationOption(command, "--wait", arguments->wait,
                      "Wait this long for the trainer to apply it; exit with 3 if it does not")
        ->type_name("SECONDS");
    command.add_flag("--json", arguments->asJson, "Print JSON");
    command.footer("Examples:\n  stepwatch policy runs/a\n  stepwatch policy runs/a --capture 'train/*' "
                   "--save-interval 100 --wait 10");
    return [=] { return showOrEditPolicy(*arguments); };
}

} // namespace stepwatch::cli
