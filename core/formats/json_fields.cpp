#include "stepwatch/formats/json_fields.h"

#include "stepwatch/base/json_reader.h"
#include "stepwatch/base/json_writer.h"
#include "stepwatch/base/limits.h"
#include "stepwatch/base/numbers.h"
#include "stepwatch/base/text.h"

#include <nlohmann/json.hpp>
#include <simdjson.h>

#include <deque>

namespace stepwatch {

namespace ondemand = simdjson::ondemand;

class JsonFieldReader::State {
public:
    Result<std::span<const JsonField>> read(std::string_view text)
    {
        if (readQuickly(text))
            return m_fields;
        // The careful parser either says what is wrong, or rewrites what only it can read.
        const Result<Json> tree = parseJson(text);
        if (!tree)
            return failure(tree.error());
        if (!tree->is_object())
            return failure("not a JSON object");
        if (!readQuickly(jsonText(*tree, JsonDialect::Python)))
            return failure("its nested names are too long");
        return m_fields;
    }

private:
    bool readQuickly(std::string_view text)
    {
        m_fields.clear();
        m_joinedNames.clear();
        m_joinedBytes = 0;
        m_padded.assign(text);
        m_padded.append(simdjson::SIMDJSON_PADDING, ' ');
        ondemand::document document;
        ondemand::object object;
        const char* rest = nullptr;
        // On-Demand stops silently after the first value; a location that still exists means that more follows.
        return m_parser.iterate(m_padded.data(), text.size(), m_padded.size()).get(document) == simdjson::SUCCESS &&
               document.get_object().get(object) == simdjson::SUCCESS && readObject(object, {}, 1, true) &&
               document.current_location().get(rest) != simdjson::SUCCESS;
    }

    bool readObject(ondemand::object& object, std::string_view prefix, std::size_t depth, bool keep)
    {
        for (auto item : object) {
            ondemand::field field;
            std::string_view name;
            if (std::move(item).get(field) != simdjson::SUCCESS || field.unescaped_key().get(name) != simdjson::SUCCESS)
                return false;
            if (depth > 1 && keep) {
                name = m_joinedNames.emplace_back(std::string(prefix).append("/").append(name));
                m_joinedBytes += name.size();
            }
            if (m_joinedBytes > limits::recordBytes || m_fields.size() > limits::treeValues ||
                !readValue(field.value(), name, depth, keep))
                return false;
        }
        return true;
    }

    /// Walks what it does not keep as well, because On-Demand does not check what it skips.
    bool readValue(ondemand::value& value, std::string_view name, std::size_t depth, bool keep)
    {
        JsonField field{name, value.raw_json_token()};
        const char first = field.text.empty() ? '\0' : field.text.front();
        if (first == '{' || first == '[')
            return depth < limits::nesting && readContainer(value, first, name, depth + 1, keep);
        field.isText = first == '"';
        if (field.isText) {
            if (value.get_string().get(field.text) != simdjson::SUCCESS)
                return false;
        } else if (value.get_double().get(field.number) != simdjson::SUCCESS) {
            const std::string_view word = trimmed(field.text);
            if (!isOneOf(word, {"NaN", "Infinity", "-Infinity"}))
                return isOneOf(word, {"null", "true", "false"});
            field.number = word == "NaN" ? notANumber : word == "Infinity" ? infinity : -infinity;
        }
        if (keep)
            m_fields.push_back(field);
        return true;
    }

    bool readContainer(ondemand::value& value, char bracket, std::string_view name, std::size_t depth, bool keep)
    {
        if (bracket == '{') {
            ondemand::object object;
            return value.get_object().get(object) == simdjson::SUCCESS && readObject(object, name, depth, keep);
        }
        ondemand::array array;
        if (value.get_array().get(array) != simdjson::SUCCESS)
            return false;
        for (auto item : array) {
            ondemand::value element;
            if (item.get(element) != simdjson::SUCCESS || !readValue(element, name, depth, false))
                return false;
        }
        return true;
    }

    ondemand::parser m_parser;
    std::string m_padded;
    std::vector<JsonField> m_fields;
    std::deque<std::string> m_joinedNames;
    std::size_t m_joinedBytes = 0;
};

std::optional<double> JsonField::value() const
{
    return isText ? parseDouble(trimmed(text)) : number;
}

JsonFieldReader::JsonFieldReader() : m_state(std::make_unique<State>()) {}

JsonFieldReader::~JsonFieldReader() = default;

JsonFieldReader& JsonFieldReader::forThisThread()
{
    thread_local JsonFieldReader reader;
    return reader;
}

Result<std::span<const JsonField>> JsonFieldReader::read(std::string_view text)
{
    return m_state->read(text);
}

} // namespace stepwatch
