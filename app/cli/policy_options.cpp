#include "app/cli/policy_options.h"

#include "stepwatch/base/text/text.h"
#include "stepwatch/control/policy_draft.h"

#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

namespace stepwatch::cli {
namespace {

Json typedInterval(const std::string& flag, const std::string& text)
{
    const Result<std::optional<Step>> interval = parseInterval(text);
    if (!interval || text.empty())
        throw CLI::ValidationError(flag, "use a whole number from 1 up, or none; not '" + excerpt(text) + "'");
    return *interval ? Json(**interval) : Json();
}

Json typedSteps(const std::string& flag, const std::string& text)
{
    const Result<std::vector<Step>> steps = parseStepList(text);
    if (!steps || text.empty())
        throw CLI::ValidationError(flag, steps ? "use whole steps such as 100,500, or none" : steps.error().message);
    return steps->empty() ? Json() : Json(*steps);
}

} // namespace

std::shared_ptr<const Json> addPolicyOptions(CLI::App& command)
{
    const auto fields = std::make_shared<Json>(Json::object());
    const auto addSwitch = [&](const char* flag, const char* field, const Json& value, const char* help) {
        return command
            .add_flag_callback(
                flag, [=] { (*fields)[field] = value; }, help)
            ->group("Policy");
    };
    const auto addValue = [&](const char* flag, const char* field, auto parse, const char* help) {
        const auto take = [=](const std::string& text) { (*fields)[field] = parse(flag, text); };
        return command.add_option_function<std::string>(flag, take, help)->group("Policy");
    };
    // Taken one by one, since CLI11 would read a glob such as `[ab]` as a list.
    const auto addGlobs = [&](const char* flag, const char* field, const char* help) {
        const auto take = [=](const std::string& glob) { (*fields)[field].push_back(glob); };
        return command.add_option_function<std::string>(flag, take, help)
            ->trigger_on_parse()
            ->type_name("GLOB")
            ->group("Policy");
    };
    CLI::Option* const some =
        addGlobs("--capture", "metrics_to_capture", "Keep the metrics that match; may be repeated");
    CLI::Option* const all = addSwitch("--capture-all", "metrics_to_capture", Json(), "Keep every metric");
    all->excludes(some);
    addSwitch("--capture-none", "metrics_to_capture", Json::array(), "Keep no metric")->excludes(some)->excludes(all);
    CLI::Option* const exclude =
        addGlobs("--exclude", "metrics_to_exclude", "Leave out the metrics that match; may be repeated");
    addSwitch("--exclude-none", "metrics_to_exclude", Json::array(), "Exclude no metric")->excludes(exclude);
    addValue("--save-interval", "save_interval", typedInterval, "Write a step file every N steps")->type_name("N|none");
    addValue("--fixed-steps", "fixed_steps", typedSteps, "Write a step file at these steps")->type_name("A,B|none");
    addValue("--history-interval", "history_interval", typedInterval, "Add to the journal every N steps")
        ->type_name("N|none");
    CLI::Option* const enable = addSwitch("--enable", "enabled", true, "Turn recording on");
    addSwitch("--disable", "enabled", false, "Turn recording off")->excludes(enable);
    return fields;
}

} // namespace stepwatch::cli
