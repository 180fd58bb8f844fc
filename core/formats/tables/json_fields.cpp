#include "stepwatch/formats/tables/json_fields.h"

#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/base/json/json_writer.h"
#include "stepwatch/base/limits.h"
#include "stepwatch/base/text/numbers.h"
#include "stepwatch/base/text/text.h"
#include "stepwatch/formats/follow/json_number.h"
#include "stepwatch/model/ledger.h"

#include <nlohmann/json.hpp>
#include <simdjson.h>

#include <deque>

namespace stepwatch {

namespace ondemand = simdjson::ondemand;

class JsonFieldReader::State {
public:
    Result<std::span<const JsonField>> read(std::string_view text)
    {
        // Skip the shortcut most of the time for rows that keep differing, as those with a text or a list do.
        if ((m_misses < 4 || m_misses % 64 == 0) && readLikeLast(text)) {
            m_misses = 0;
            return m_fields;
        }
        ++m_misses;
        if (readQuickly(text))
            return m_fields;
        // The slow parser either reports what is wrong, or rewrites what only it can read.
        const Result<Json> tree = parseJson(text);
        if (!tree)
            return failure(tree.error());
        if (!tree->is_object())
            return failure("not a JSON object");
        if (!readQuickly(jsonText(*tree, JsonDialect::Python)))
            return failure("its nested names are too long");
        return m_fields;
    }

    Reading last() const { return {m_text, m_fields}; }

    std::size_t listedNumbers() const { return m_listedNumbers; }

    /// The name of the first list that has numbers.
    std::string_view firstList() const { return m_firstList; }

private:
    /// Where the text that was last parsed has a field's number.
    struct Slot {
        std::size_t field = 0;
        std::string_view written;
    };

    /// The fast path for a row that differs from the last one only in its numbers: the rest is just compared.
    bool readLikeLast(std::string_view text)
    {
        if (m_parsed.empty())
            return false;
        std::string_view rest = m_text = m_alike.assign(text);
        const char* const end = rest.data() + rest.size();
        const char* known = m_parsed.data();
        for (const Slot& slot : m_slots) {
            JsonField& field = m_fields[slot.field];
            const auto length = static_cast<std::size_t>(slot.written.data() - known);
            if (rest.size() < length || !areSameBytes(rest.data(), known, length))
                return false;
            rest.remove_prefix(length);
            const char* const stop = readJsonNumber(rest.data(), end, field.number);
            if (stop == nullptr)
                return false;
            field.text = {rest.data(), stop};
            rest = {stop, end};
            known = slot.written.data() + slot.written.size();
        }
        return rest == std::string_view(known, m_parsed.data() + m_parsed.size());
    }

    bool readQuickly(std::string_view text)
    {
        m_parsed = {};
        m_slots.clear();
        m_fields.clear();
        m_joinedNames.clear();
        m_joinedBytes = m_listedNumbers = 0;
        m_padded.assign(text);
        m_padded.append(simdjson::SIMDJSON_PADDING, ' ');
        ondemand::document document;
        ondemand::object object;
        const char* rest = nullptr;
        // On-Demand stops silently after the first value; a location that still exists means that more follows.
        const bool whole =
            m_parser.iterate(m_padded.data(), text.size(), m_padded.size()).get(document) == simdjson::SUCCESS &&
            document.get_object().get(object) == simdjson::SUCCESS && readObject(object, {}, 1, true) &&
            document.current_location().get(rest) != simdjson::SUCCESS;
        m_text = m_parsed = {m_padded.data(), whole ? text.size() : 0};
        return whole;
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
        std::string_view text = value.raw_json_token();
        const char first = text.empty() ? '\0' : text.front();
        if (first == '{' || first == '[')
            return depth < limits::nesting && readContainer(value, first, name, depth + 1, keep);
        double number = 0;
        if (first == '"') {
            if (value.get_string().get(text) != simdjson::SUCCESS)
                return false;
        } else if (text = trimmed(text);
                   readJsonNumber(text.data(), std::to_address(text.end()), number) != std::to_address(text.end())) {
            if (!isOneOf(text, {"NaN", "Infinity", "-Infinity"}))
                return isOneOf(text, {"null", "true", "false"});
            number = text == "NaN" ? notANumber : text == "Infinity" ? infinity : -infinity;
        } else if (keep) {
            m_slots.emplace_back(m_fields.size(), text);
        }
        if (keep)
            m_fields.emplace_back(name, text, number, first == '"');
        else if (first != '"')
            ++m_listedNumbers;
        return true;
    }

    bool readContainer(ondemand::value& value, char bracket, std::string_view name, std::size_t depth, bool keep)
    {
        if (bracket == '{') {
            ondemand::object object;
            return value.get_object().get(object) == simdjson::SUCCESS && readObject(object, name, depth, keep);
        }
        if (keep && m_listedNumbers == 0)
            m_firstList = name;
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
    std::string_view m_parsed; ///< The text in `m_padded`; empty unless it was a sound object.
    std::vector<Slot> m_slots;
    std::string m_alike;
    std::string_view m_text; ///< Whichever of the two texts above the fields point into.
    std::size_t m_misses = 0;
    std::vector<JsonField> m_fields;
    std::deque<std::string> m_joinedNames;
    std::size_t m_joinedBytes = 0;
    std::size_t m_listedNumbers = 0;
    std::string_view m_firstList;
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

JsonFieldReader::Reading JsonFieldReader::last() const
{
    return m_state->last();
}

bool JsonFieldReader::hasListedNumbers() const
{
    return m_state->listedNumbers() > 0;
}

void JsonFieldReader::countListedNumbers(Tally& tally) const
{
    if (hasListedNumbers())
        tally.leaveOut(numbersInLists, m_state->firstList(), m_state->listedNumbers());
}

Result<std::span<const JsonField>> JsonFieldReader::read(std::string_view text)
{
    return m_state->read(text);
}

} // namespace stepwatch
