#include "app/cli/options.h"

#include "stepwatch/base/text/numbers.h"
#include "stepwatch/base/text/text.h"
#include "stepwatch/base/text/unicode.h"
#include "stepwatch/engine/logs/pattern_trial.h"
#include "stepwatch/engine/request.h"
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

} // namespace

CLI::Validator anyPlace()
{
    const auto fault = [](const std::string& text) {
        const Result<void> checked = Location::check(text);
        return checked ? std::string() : checked.error().message;
    };
    return {fault, ""};
}

CLI::Validator localPlace()
{
    const auto fault = [](const std::string& text) {
        return isUrl(text) ? "'" + excerpt(text) + "' is an address, and this takes a path on this machine" : "";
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
    for (const std::string& pattern : request.patterns)
        words.push_back("--pattern=" + pattern);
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

CLI::Option* addAmountOption(CLI::App& command, const std::string& names, std::optional<double>& amount,
                             const std::string& help)
{
    const auto take = [&amount, names](const std::string& text) {
        amount = parseTypedNumber(text);
        if (!amount || !std::isfinite(*amount) || *amount < 0)
            throw CLI::ValidationError(names, "use a number from 0 up, not '" + text + "'");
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
        ->check(CLI::IsMember(choices).description(""))
        ->type_name(joined(choices, "|"));
}

void addGroupOption(CLI::App& command, std::optional<std::string>& keys)
{
    const auto take = [&keys](const std::string& text) { keys = keys ? *keys + "," + text : text; };
    command
        .add_option_function<std::string>("--group-by", take,
                                          "Config keys, 'all but the seed', or a pattern of names such as '*-seed*'")
        ->trigger_on_parse()
        ->type_name("KEY[,KEY]...");
}

} // namespace stepwatch::cli
