#include "stepwatch/control/steering.h"

#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/base/limits.h"
#include "stepwatch/base/text/numbers.h"
#include "stepwatch/base/text/text.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <array>
#include <cmath>
#include <set>

namespace stepwatch {
namespace {

constexpr std::array<std::string_view, 5> commandStateNames{"pending", "delivered", "done", "refused", "expired"};

bool isCommandName(std::string_view name)
{
    const auto fits = [](char c) { return isLetter(c) || isDigit(c) || contains("_-./", {&c, 1}); };
    return !name.empty() && name.size() <= limits::commandNameBytes && isLetter(name.front()) &&
           std::ranges::all_of(name, fits);
}

std::string exactNumber(double value)
{
    return fmt::format("{}", value);
}

} // namespace

Result<Command> Command::parse(std::string_view text)
{
    const std::size_t sign = text.find('=');
    Command command{std::string(trimmed(text.substr(0, sign)))};
    if (command.name.empty())
        return failure("write an action, such as stop, or KNOB=VALUE, such as lr_scale=0.5");
    if (sign == std::string_view::npos)
        return command;
    const std::string_view number = trimmed(text.substr(sign + 1));
    command.value = parseDouble(number) ? parseDouble(number) : parseTypedNumber(number);
    if (!command.value)
        return failure(fmt::format("{}: '{}' is not a number", excerpt(command.name), excerpt(number)));
    return command;
}

Result<Command> Command::in(const Json& object)
{
    const std::string action = textMember(object, "action");
    const std::string knob = textMember(object, "knob");
    const std::optional<double> value = numberEvenIfQuoted(member(object, "value"));
    if (action.empty() == knob.empty() || knob.empty() == value.has_value())
        return failure("it needs an action, or else a knob and a number as its value");
    return Command{action + knob, value};
}

void Command::addTo(Json& object) const
{
    object[value ? "knob" : "action"] = name;
    if (value)
        object["value"] = *value;
}

std::string Command::text() const
{
    return value ? name + " = " + exactNumber(*value) : name;
}

std::string_view commandStateName(CommandState state)
{
    return commandStateNames.at(static_cast<std::size_t>(state));
}

CommandRecord CommandRecord::in(const Json& object)
{
    const auto* const state = std::ranges::find(commandStateNames, textMember(object, "state"));
    return {textMember(object, "id"),
            Command::in(object).value_or(Command()),
            textMember(object, "by"),
            state == commandStateNames.end() ? CommandState::Pending
                                             : static_cast<CommandState>(state - commandStateNames.begin()),
            integerMember(object, "step"),
            textMember(object, "reason")};
}

Json CommandRecord::json() const
{
    Json object{{"id", id}};
    command.addTo(object);
    object.update({{"by", by}, {"state", commandStateName(state)}, {"reason", reason}});
    if (step)
        object["step"] = *step;
    return object;
}

std::string CommandRecord::outcome() const
{
    return fmt::format("{}{}{}", commandStateName(state), step ? " at step " + groupedNumber(*step) : "",
                       reason.empty() ? "" : ": " + reason);
}

Steering Steering::in(const Json& object)
{
    Steering steering{textMember(object, "launch"), {}, {}};
    const auto hasRoom = [&] { return steering.actions.size() + steering.knobs.size() < limits::actionsAndKnobs; };
    for (const Json& action : member(object, "actions")) {
        if (action.is_string() && hasRoom())
            steering.actions.push_back(action.get<std::string>());
    }
    for (const Json& knob : member(object, "knobs")) {
        const auto number = [&](std::string_view key) { return numberMember(knob, key).value_or(notANumber); };
        if (hasRoom())
            steering.knobs.push_back({textMember(knob, "name"), number("value"), number("least"), number("most")});
    }
    for (const Json& command : member(object, "commands"))
        steering.commands.push_back(CommandRecord::in(command));
    return steering;
}

Json Steering::json() const
{
    Json object{{"launch", launch}, {"actions", actions}, {"knobs", Json::array()}, {"commands", Json::array()}};
    for (const Knob& item : knobs)
        object["knobs"].push_back(
            {{"name", item.name}, {"value", item.value}, {"least", item.least}, {"most", item.most}});
    for (const CommandRecord& command : commands)
        object["commands"].push_back(command.json());
    return object;
}

const Knob* Steering::knob(std::string_view name) const
{
    const auto found = std::ranges::find(knobs, name, &Knob::name);
    return found == knobs.end() ? nullptr : &*found;
}

const CommandRecord* Steering::record(std::string_view id) const
{
    const auto found = std::ranges::find(commands, id, &CommandRecord::id);
    return found == commands.end() ? nullptr : &*found;
}

Result<void> Steering::checkDeclaration() const
{
    std::vector<std::string> names = actions;
    std::ranges::transform(knobs, std::back_inserter(names), &Knob::name);
    if (names.size() > limits::actionsAndKnobs)
        return failure(fmt::format("actions and knobs: declare at most {}", limits::actionsAndKnobs));
    std::set<std::string_view> seen;
    for (const std::string& name : names) {
        const char* const option = seen.size() < actions.size() ? "actions" : "knobs";
        if (!isCommandName(name))
            return failure(fmt::format("{}: '{}' must be a letter and up to {} more letters, digits or _ - . /", option,
                                       excerpt(name), limits::commandNameBytes - 1));
        if (!seen.insert(name).second)
            return failure(fmt::format("{}: '{}' is declared twice", option, name));
    }
    for (const auto& [name, value, least, most] : knobs) {
        if (!(std::isfinite(least) && std::isfinite(most) && least <= value && value <= most))
            return failure(fmt::format("knobs: '{}' needs finite bounds with its value between them", name));
    }
    return {};
}

Result<void> Steering::check(const Command& command) const
{
    if (!isDeclared())
        return failure("the trainer has declared no actions and no knobs");
    const bool isAction = std::ranges::find(actions, command.name) != actions.end();
    const Knob* const turned = knob(command.name);
    if (isAction && command.value)
        return failure(command.name + " is an action, and takes no value");
    if (turned != nullptr && !(command.value >= turned->least && command.value <= turned->most))
        return failure(fmt::format("{} takes a value from {} to {}", turned->name, exactNumber(turned->least),
                                   exactNumber(turned->most)));
    if (isAction || turned != nullptr)
        return {};
    std::vector<std::string> offered = actions;
    for (const Knob& other : knobs)
        offered.push_back(other.name + "=VALUE");
    return failure(
        fmt::format("the trainer has not declared '{}'; it takes {}", excerpt(command.name), joined(offered, ", ")));
}

} // namespace stepwatch
