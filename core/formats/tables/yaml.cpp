#include "stepwatch/formats/tables/yaml.h"

#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/base/limits.h"
#include "stepwatch/base/text/numbers.h"
#include "stepwatch/base/text/text.h"
#include "stepwatch/base/text/unicode.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <yaml-cpp/yaml.h>

namespace stepwatch {
namespace {

Json yamlScalar(const YAML::Node& node)
{
    const std::string& text = node.Scalar();
    if (node.Tag() == "!" || node.Tag().ends_with(":str"))
        return asUtf8(text);
    const std::string lower = lowerCase(text);
    if (lower == "true" || lower == "false")
        return lower == "true";
    if (const auto integer = parseInteger(text))
        return *integer;
    if (isOneOf(lower, {".inf", "-.inf", ".nan"}))
        return lower == ".nan" ? notANumber : lower == ".inf" ? infinity : -infinity;
    const auto number = parseDouble(text);
    return number && std::isfinite(*number) ? Json(*number) : Json(asUtf8(text));
}

class YamlConverter {
public:
    Json convert(const YAML::Node& node, std::size_t depth)
    {
        m_spent += 16 + (node.IsScalar() ? node.Scalar().size() : 0);
        if (depth > limits::nesting)
            throw YAML::Exception(node.Mark(),
                                  fmt::format("nested more than {} deep, which is the limit", limits::nesting));
        if (m_spent > limits::configBytes)
            throw YAML::Exception(node.Mark(), fmt::format("its aliases expand to more than {} MiB, which is the limit",
                                                           limits::configBytes / limits::mebibyte));
        if (node.IsMap())
            return convertMap(node, depth);
        if (!node.IsSequence())
            return node.IsScalar() ? yamlScalar(node) : Json();
        Json list = Json::array();
        for (const auto& item : node)
            list.push_back(convert(item, depth + 1));
        return list;
    }

private:
    Json convertMap(const YAML::Node& node, std::size_t depth)
    {
        std::vector<std::pair<std::string, Json>> members;
        TextMap<std::size_t> places;
        const auto put = [&](const std::string& key, Json value, bool overrides) {
            m_spent += key.size();
            if (const auto [place, isNew] = places.try_emplace(key, members.size()); isNew)
                members.emplace_back(key, std::move(value));
            else if (overrides)
                members[place->second].second = std::move(value);
        };
        for (const auto& pair : node) {
            const std::string key = asUtf8(pair.first.Scalar());
            Json value = convert(pair.second, depth + 1);
            const bool merges =
                key == "<<" && value.is_structured() &&
                (value.is_object() || std::all_of(value.begin(), value.end(), std::mem_fn(&Json::is_object)));
            if (!merges) {
                put(key, std::move(value), true);
                continue;
            }
            if (value.is_object())
                value = Json::array({std::move(value)});
            for (Json& parent : value) {
                for (auto& [inheritedKey, inherited] : parent.get_ref<Json::object_t&>())
                    put(inheritedKey, std::move(inherited), false);
            }
        }
        Json object = Json::object();
        object.get_ref<Json::object_t&>().reserve(members.size());
        for (auto& [key, value] : members)
            appendMember(object, std::move(key), std::move(value));
        return object;
    }

    std::size_t m_spent = 0;
};

} // namespace

Result<Json> parseYaml(const std::string& text)
{
    // yaml-cpp does not take a lone carriage return for a line end, though YAML does.
    std::string lines = text;
    for (std::size_t at = lines.find('\r'); at != std::string::npos; at = lines.find('\r', at + 1))
        lines[at] = lines[at + 1] == '\n' ? '\r' : '\n';
    try {
        return Result<Json>(tl::in_place, YamlConverter().convert(YAML::Load(lines), 1));
    } catch (const YAML::Exception& error) {
        const std::string cause = error.msg == "bad file" ? "nested too deep" : printable(asUtf8(error.msg));
        return failure(fmt::format("line {}, column {}: {}", error.mark.line + 1, error.mark.column + 1, cause));
    }
}

} // namespace stepwatch
