#include "app/cli/options.h"

#include "stepwatch/base/text/dates.h"
#include "stepwatch/base/text/numbers.h"
#include "stepwatch/base/text/text.h"
#include "stepwatch/base/text/unicode.h"
#include "stepwatch/engine/answers/rank_request.h"
#include "stepwatch/engine/logs/pattern_trial.h"
#include "stepwatch/engine/request.h"
#include "stepwatch/storage/environment.h"
#include "stepwatch/storage/location.h"
#include "stepwatch/storage/remote/address.h"

#include <CLI/CLI.hpp>

#include <cmath>

namespace stepwatch::cli {
namespace {

/// An option that may be repeated, and refuses each value that `add` refuses.
void addCheckedOption(CLI::App& command, const std::string& name, const std::string& type,
                      std::function<Result<void>(const std::string&)> add, const std::string& help)
{
    const auto take = [name, add = std::move(add)](const std::string& text) {
        if (const Result<void> added = add(text); !added)
            throw CLI::ValidationError(name, printable(added.error().message));
    };
    command.add_option_function<std::string>(name, take, help + "; may be repeated")
        ->trigger_on_parse()
        ->type_name(type);
}

/// A shell leaves the `~` of `--output=~/x` as it is.
void expandHome(std::string& path)
{
    if (const std::string home = environmentVariable("HOME"); !home.empty() && (path == "~" || path.starts_with("~/")))
        path.replace(0, 1, home);
}

} // namespace

CLI::Validator anyPlace()
{
    const auto fault = [](std::string& text) {
        expandHome(text);
        const Result<void> checked = Location::check(text);
        return checked ? std::string() : checked.error().message;
    };
    return {fault, ""};
}

CLI::Validator localPlace()
{
    const auto fault = [](std::string& text) {
        expandHome(text);
        return isUrl(text) ? "'" + excerpt(text) + "' is an address, and this takes a path on this machine" : "";
    };
    return {fault, ""};
}

CLI::Validator oneOf(const std::vector<std::string>& choices)
{
    return CLI::IsMember(choices, CLI::ignore_case).description("");
}

CLI::Validator typedWholeNumber()
{
    const auto fault = [](std::string& text) -> std::string {
        const std::optional<Step> number = parseTypedStep(text);
        if (!number)
            return "'" + excerpt(text) + "' is not a whole number";
        text = std::to_string(*number);
        return {};
    };
    return {fault, ""};
}

CLI::Option* addListOption(CLI::App& command, const std::string& names, std::vector<std::string>& values,
                           const std::string& help)
{
    // Taken one by one, since CLI11 would read a glob such as `[ab]` as a list.
    return command
        .add_option_function<std::string>(
            names, [&values](const std::string& value) { values.push_back(value); }, help)
        ->trigger_on_parse()
        ->type_name("GLOB");
}

void addPatternOption(CLI::App& command, std::vector<std::string>& patterns)
{
    const auto add = [&patterns](const std::string& text) {
        patterns.push_back(text);
        return checkPatterns(patterns);
    };
    addCheckedOption(command, "--pattern", "REGEX", add,
                     "Read log lines that match: named groups are metrics, and step is the step");
}

void addQuestionOptions(CLI::App& command, Request& request)
{
    addPatternOption(command, request.reading.patterns);
    command
        .add_option("--step-from", request.reading.choices.general.stepFrom,
                    "The column, key or counter that is the step, in each file that has it")
        ->type_name("NAME|position");
    command
        .add_option("--split-by", request.reading.choices.general.splitBy,
                    "The column or key whose values are separate runs, in each file that has it")
        ->type_name("COLUMN");
    addCheckedOption(command, "--alias", "NAME=OTHER|...", std::bind_front(&Request::addAlias, &request),
                     "Give metrics one name, as in 'loss=lm loss|train/loss'");
    addCheckedOption(command, "--derive", "NAME=EXPRESSION", std::bind_front(&Request::addDerived, &request),
                     "Add a metric, as in 'ppl=exp(train/loss)'");
    addListOption(command, "--where", request.filters,
                  "Keep the runs for which it is true, as in 'lr < 1e-3 and state = finished'")
        ->type_name("QUERY");
}

void addAlertOption(CLI::App& command, Request& request)
{
    addCheckedOption(command, "--alert", "NAME=CONDITION", std::bind_front(&Request::addAlert, &request),
                     "Fire when a condition becomes true, as in 'high=train/loss > 10'");
}

std::vector<std::string> wordsFor(const Request& request)
{
    std::vector<std::string> words;
    for (const Definition& definition : request.derived)
        words.push_back("--derive=" + definition.text());
    for (const std::string& filter : request.filters)
        words.push_back("--where=" + filter);
    for (const std::string& pattern : request.reading.patterns)
        words.push_back("--pattern=" + pattern);
    if (const std::string& name = request.reading.choices.general.stepFrom; !name.empty())
        words.push_back("--step-from=" + name);
    if (const std::string& name = request.reading.choices.general.splitBy; !name.empty())
        words.push_back("--split-by=" + name);
    for (const Alias& alias : request.aliases)
        words.push_back("--alias=" + alias.text());
    return words;
}

CLI::Option* addStepOption(CLI::App& command, const std::string& names, std::optional<Step>& step,
                           const std::string& help)
{
    const auto take = [&step, names](const std::string& text) {
        step = parseTypedStep(text);
        if (!step)
            throw CLI::ValidationError(names, "'" + text + "' is not a whole number of steps");
    };
    return command.add_option_function<std::string>(names, take, help)->type_name("STEP");
}

CLI::Option* addDurationOption(CLI::App& command, const std::string& names, std::optional<double>& seconds,
                               const std::string& help)
{
    const auto take = [&seconds, names](const std::string& text) {
        seconds = parseDuration(text);
        if (!seconds || !std::isfinite(*seconds) || *seconds < 0)
            throw CLI::ValidationError(names,
                                       "use seconds from 0 up, or a time such as 5m; not '" + excerpt(text) + "'");
    };
    return command.add_option_function<std::string>(names, take, help);
}

CLI::Option* addChoiceOption(CLI::App& command, const std::string& option, std::span<const std::string_view> names,
                             std::function<void(std::size_t)> take, const std::string& help)
{
    const std::vector<std::string> choices(names.begin(), names.end());
    const auto choose = [choices, take = std::move(take)](const std::string& text) {
        take(static_cast<std::size_t>(std::ranges::find(choices, text) - choices.begin()));
    };
    return command.add_option_function<std::string>(option, choose, help)
        ->transform(oneOf(choices))
        ->type_name(joined(choices, "|"));
}

void addGroupOption(CLI::App& command, std::optional<std::string>& keys)
{
    const auto take = [&keys](const std::string& text) { keys = keys ? *keys + "," + text : text; };
    command
        .add_option_function<std::string>(
            "--group-by", take, "Config keys, group, 'all but the seed', or a pattern of names such as '*-seed*'")
        ->trigger_on_parse()
        ->type_name("KEY[,KEY]...");
}

void addRankOptions(CLI::App& command, const std::string& metricOption, RankRequest& request)
{
    command
        .add_option(
            metricOption, request.metric,
            "The metric or final value to rank by; by default a reward, or else the validation or training loss")
        ->type_name("METRIC");
    addJudgingOptions(command, request);
}

void addBudgetAxisOption(CLI::App& command, RankRequest& request)
{
    command.add_option("--x", request.axis, "What the budget counts: step, elapsed, or a rising metric")
        ->type_name("METRIC");
}

void addJudgingOptions(CLI::App& command, RankRequest& request)
{
    const auto takeCount = [&request](const std::string& text) {
        const Step count = parseTypedStep(text).value_or(0);
        if (count < 1)
            throw CLI::ValidationError("--last", "use a whole number from 1 up, not '" + excerpt(text) + "'");
        request.last = count;
    };
    command
        .add_option("--at", request.at,
                    "The budget, or each run's own end; by default the furthest that all runs reached, apart from "
                    "failed and short ones")
        ->type_name("X|end");
    CLI::Option* const last =
        command
            .add_option_function<std::string>("--last", takeCount,
                                              "Judge a run by the mean of its last N points within the budget; by "
                                              "default a tenth of them, and 100 at most")
            ->type_name("N");
    command.add_flag("--best", request.takesBest, "Judge a run by its best point within the budget")->excludes(last);
    CLI::Option* const highest = command.add_flag_callback(
        "--max", [&request] { request.highestFirst = true; }, "Higher is better");
    command
        .add_flag_callback(
            "--min", [&request] { request.highestFirst = false; }, "Lower is better")
        ->excludes(highest);
}

} // namespace stepwatch::cli
