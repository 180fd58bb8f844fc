#include "app/mcp/tool.h"

#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/base/ranges.h"
#include "stepwatch/base/text/numbers.h"
#include "stepwatch/base/text/text.h"

#include <fmt/format.h>

namespace stepwatch::mcp {
namespace {

constexpr std::size_t mostTexts = 256;

bool isShortText(const Json& value)
{
    return value.is_string() && value.get_ref<const std::string&>().size() <= limits::nameBytes;
}

/// What `value` should have been; empty if it is right.
std::string expectationOf(const Parameter& parameter, const Json& value)
{
    using enum Parameter::Type;
    const auto& [name, type, description, isRequired, range, choices] = parameter;
    if (type == Flag)
        return value.is_boolean() ? "" : "true or false";
    if (type == Object)
        return value.is_object() ? "" : "an object";
    if (type == Text && !choices.empty())
        return value.is_string() && std::ranges::count(choices, value.get<std::string>()) > 0
                   ? ""
                   : "one of " + joined(choices, ", ");
    if (type == Text)
        return isShortText(value) ? "" : "a text of at most 4 KiB";
    if (type == Texts)
        return value.is_array() && value.size() <= mostTexts && std::all_of(value.begin(), value.end(), isShortText)
                   ? ""
                   : fmt::format("a list of at most {} texts of at most 4 KiB", mostTexts);
    const double number = value.is_number() ? value.get<double>() : notANumber;
    if (std::isfinite(number) && (type == Number || wholeStep(number)) &&
        (!range || (number >= static_cast<double>(range->first) && number <= static_cast<double>(range->second))))
        return "";
    return (type == Number ? "a number" : "a whole number") +
           (range ? fmt::format(" from {} to {}", range->first, range->second) : "");
}

Json schemaOf(const Parameter& parameter)
{
    constexpr std::array typeNames{"string", "array", "integer", "number", "boolean", "object"};
    Json schema{{"type", typeNames.at(static_cast<std::size_t>(parameter.type))},
                {"description", parameter.description}};
    if (parameter.type == Parameter::Type::Texts)
        schema["items"] = {{"type", "string"}};
    if (parameter.range)
        schema.update({{"minimum", parameter.range->first}, {"maximum", parameter.range->second}});
    if (!parameter.choices.empty())
        schema["enum"] = parameter.choices;
    return schema;
}

/// Changes only the start and the end of each line, since what lies between may quote a user's text.
std::string inToolsWords(std::string_view message, std::span<const Parameter> parameters)
{
    constexpr std::string_view commandHint = "'stepwatch ls' lists the names";
    std::vector<std::string> lines;
    for (const std::string_view original : split(message, '\n')) {
        std::string& line = lines.emplace_back(original);
        if (line.ends_with(commandHint))
            line.replace(line.size() - commandHint.size(), commandHint.size(), "list_runs gives the names");
        if (!line.starts_with("--"))
            continue;
        const std::string option = line.substr(2, line.find_first_of(": ") - 2);
        const auto argument = std::ranges::find_if(parameters, [&](const Parameter& parameter) {
            return parameter.name == option || parameter.name == option + "s";
        });
        if (argument != parameters.end())
            line.replace(0, 2 + option.size(), argument->name);
    }
    return joined(lines, "\n");
}

} // namespace

Parameter Parameter::required() const
{
    Parameter copy = *this;
    copy.isRequired = true;
    return copy;
}

Result<Arguments> Arguments::check(const Json& given, std::span<const Parameter> parameters)
{
    Arguments arguments;
    for (const auto& item : given.items()) {
        const auto parameter = std::ranges::find(parameters, item.key(), &Parameter::name);
        if (parameter == parameters.end())
            return failure(fmt::format("there is no argument '{}'; this tool takes {}", excerpt(item.key()),
                                       joined(transformed(parameters, &Parameter::name), ", ")));
        if (item.value().is_null())
            continue;
        const bool isOneOfAList = parameter->type == Parameter::Type::Texts && item.value().is_string();
        Json value = isOneOfAList ? Json::array({item.value()}) : item.value();
        if (const std::string expected = expectationOf(*parameter, value); !expected.empty())
            return failure(item.key() + ": use " + expected);
        arguments.m_values[item.key()] = std::move(value);
    }
    for (const Parameter& parameter : parameters) {
        if (const Json& value = member(arguments.m_values, parameter.name);
            parameter.isRequired && (value.empty() || value == Json("")))
            return failure(parameter.name + " is required: " + parameter.description);
    }
    return arguments;
}

std::string Arguments::text(std::string_view name) const
{
    return textMember(m_values, name);
}

std::vector<std::string> Arguments::texts(std::string_view name) const
{
    const Json& list = member(m_values, name);
    return list.is_null() ? std::vector<std::string>() : list.get<std::vector<std::string>>();
}

std::optional<std::int64_t> Arguments::integer(std::string_view name) const
{
    return integerMember(m_values, name);
}

std::optional<double> Arguments::number(std::string_view name) const
{
    return numberMember(m_values, name);
}

bool Arguments::flag(std::string_view name) const
{
    return flagMember(m_values, name, false);
}

Json Arguments::object(std::string_view name) const
{
    const Json& value = member(m_values, name);
    return value.is_null() ? Json::object() : value;
}

Result<Reply> Tool::answer(const Arguments& arguments, const std::stop_token& stop) const
{
    Result<Reply> reply = call(arguments, stop);
    if (!reply)
        return failure(inToolsWords(reply.error().message, parameters));
    for (std::string& warning : reply->warnings)
        warning = inToolsWords(warning, parameters);
    return reply;
}

Json Tool::listing() const
{
    Json schema{{"type", "object"}, {"properties", Json::object()}, {"additionalProperties", false}};
    for (const Parameter& parameter : parameters) {
        schema["properties"][parameter.name] = schemaOf(parameter);
        if (parameter.isRequired)
            schema["required"].push_back(parameter.name);
    }
    const bool steers = effect == Effect::Steers;
    return {{"name", name},
            {"description", description},
            {"inputSchema", std::move(schema)},
            {"annotations", {{"readOnlyHint", !steers}, {"destructiveHint", steers}, {"openWorldHint", false}}}};
}

} // namespace stepwatch::mcp
