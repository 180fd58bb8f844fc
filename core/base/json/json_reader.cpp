#include "stepwatch/base/json/json_reader.h"

#include "stepwatch/base/limits.h"
#include "stepwatch/base/text/numbers.h"
#include "stepwatch/base/text/text.h"
#include "stepwatch/base/text/unicode.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <deque>

namespace stepwatch {
namespace {

/// A copy of Python's JSON made strict without moving a byte, so that nlohmann's error positions stay correct. Each
/// non-finite number becomes a padded `0.0`, and is recorded by its index among the numbers.
class StrictCopy {
public:
    explicit StrictCopy(std::string_view python) : text(asUtf8(python))
    {
        for (std::size_t at = 0; at < text.size();) {
            if (text[at] == '"')
                at = passString(at + 1);
            else if (isDigit(text[at]) || isLetter(text[at]) || text[at] == '-')
                at = passWord(at);
            else
                ++at;
        }
    }

    std::string text;
    std::deque<std::pair<std::size_t, double>> nonFinite;

private:
    bool isEscapedSurrogate(std::size_t at, std::string_view secondDigits) const
    {
        return at + 6 <= text.size() && text.compare(at, 2, "\\u") == 0 &&
               (text[at + 2] == 'd' || text[at + 2] == 'D') &&
               secondDigits.find(text[at + 3]) != std::string_view::npos;
    }

    std::size_t passString(std::size_t at)
    {
        while (at < text.size() && text[at] != '"') {
            if (text[at] != '\\') {
                ++at;
            } else if (isEscapedSurrogate(at, "89abAB") && isEscapedSurrogate(at + 6, "cdefCDEF")) {
                at += 12;
            } else {
                // Python writes half a surrogate pair without complaint.
                if (isEscapedSurrogate(at, "89abcdefABCDEF"))
                    text.replace(at + 2, 4, "fffd");
                at += 2;
            }
        }
        return at + 1;
    }

    std::size_t passWord(std::size_t start)
    {
        const std::size_t end = std::min(text.find_first_of(" \t\r\n,:[]{}\"", start), text.size());
        const std::string_view word = std::string_view(text).substr(start, end - start);
        if (isLetter(word.front()) && !isOneOf(word, {"NaN", "Infinity"}))
            return end;
        if (word.size() > 300 || word.find_first_of("NIeE") != std::string_view::npos) {
            const auto value = parseDouble(word);
            if (value && !std::isfinite(*value)) {
                nonFinite.emplace_back(m_numbers, *value);
                text.replace(start, word.size(), fmt::format("{:<{}}", "0.0", word.size()));
            }
        }
        ++m_numbers;
        return end;
    }

    std::size_t m_numbers = 0;
};

/// Builds the tree within the limits, and in linear time however many keys an object has.
class TreeBuilder : public nlohmann::json_sax<Json> {
public:
    TreeBuilder(StrictCopy& source, Json& root) : m_source(source), m_root(root) {}

    Error error;

    bool null() override { return put(nullptr); }

    bool boolean(bool value) override { return put(value); }

    bool number_integer(number_integer_t value) override { return putNumber(value); }

    bool number_unsigned(number_unsigned_t value) override { return putNumber(value); }

    bool number_float(number_float_t value, const string_t&) override { return putNumber(value); }

    bool string(string_t& value) override { return put(std::move(value)); }

    bool binary(binary_t&) override { return false; }

    bool start_object(std::size_t) override { return open(Json::object()); }

    bool start_array(std::size_t) override { return open(Json::array()); }

    bool end_array() override
    {
        m_open.pop_back();
        return true;
    }

    bool key(string_t& name) override
    {
        m_open.back().members.emplace_back(std::move(name), nullptr);
        return true;
    }

    bool end_object() override
    {
        // Members wait in a plain vector because the object's own one copies whole subtrees when it grows.
        auto& members = m_open.back().members;
        Json& object = *m_open.back().value;
        object.get_ref<Json::object_t&>().reserve(members.size());
        std::unordered_map<std::string_view, Json*> known;
        for (auto& [name, value] : members) {
            if (const auto [slot, isNew] = known.try_emplace(name); isNew)
                slot->second = &appendMember(object, name, std::move(value));
            else
                *slot->second = std::move(value);
        }
        return end_array();
    }

    bool parse_error(std::size_t position, const std::string&, const Json::exception& exception) override
    {
        const std::string_view before = std::string_view(m_source.text).substr(0, position - 1);
        std::string_view cause = exception.what();
        if (const std::size_t dash = cause.find(" - "); dash != std::string_view::npos)
            cause.remove_prefix(dash + 3);
        cause = cause.substr(0, cause.find("; last read"));
        if (position > m_source.text.size())
            cause = "the JSON is cut short";
        const auto line = std::ranges::count(before, '\n') + 1;
        const std::size_t column = before.size() - (before.rfind('\n') + 1) + 1;
        error = {asUtf8(fmt::format("column {}: {}", column, cause)), Error::Code::AtColumn};
        if (contains(m_source.text, "\n"))
            error = {fmt::format("line {}, {}", line, error.message)};
        return false;
    }

private:
    struct Container {
        Json* value;
        std::vector<std::pair<std::string, Json>> members;
    };

    Json& nextSlot()
    {
        if (m_open.empty())
            return m_root;
        Container& parent = m_open.back();
        return parent.value->is_array() ? parent.value->emplace_back() : parent.members.back().second;
    }

    bool put(Json value)
    {
        if (++m_values > limits::treeValues) {
            error.message =
                fmt::format("more than {} JSON values, which is the limit", groupedNumber(limits::treeValues));
            return false;
        }
        m_last = &(nextSlot() = std::move(value));
        return true;
    }

    bool putNumber(Json value)
    {
        if (!m_source.nonFinite.empty() && m_source.nonFinite.front().first == m_numbers) {
            value = m_source.nonFinite.front().second;
            m_source.nonFinite.pop_front();
        }
        ++m_numbers;
        return put(std::move(value));
    }

    bool open(Json container)
    {
        if (m_open.size() == limits::nesting) {
            error.message = fmt::format("nested more than {} deep, which is the limit", limits::nesting);
            return false;
        }
        if (!put(std::move(container)))
            return false;
        m_open.push_back({m_last, {}});
        return true;
    }

    StrictCopy& m_source;
    Json& m_root;
    Json* m_last = nullptr;
    std::deque<Container> m_open;
    std::size_t m_numbers = 0;
    std::size_t m_values = 0;
};

} // namespace

Result<Json> parseJson(std::string_view text)
{
    // nlohmann would take a zero byte for the end of the text.
    if (const std::size_t zero = text.find('\0'); zero != std::string_view::npos)
        return failure(fmt::format("byte {}: a zero byte, which JSON cannot hold", zero));
    StrictCopy strict(text);
    Json root;
    TreeBuilder builder(strict, root);
    if (!Json::sax_parse(strict.text, &builder))
        return failure(builder.error);
    return Result<Json>(tl::in_place, std::move(root));
}

std::optional<std::size_t> bracketedLength(std::string_view text)
{
    std::size_t depth = 0;
    bool quoted = false;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const char c = text[at];
        if (c == '"')
            quoted = !quoted;
        else if (quoted)
            at += c == '\\' ? 1 : 0;
        else if (c == '{' || c == '[')
            ++depth;
        else if ((c == '}' || c == ']') && depth-- <= 1)
            return at + 1;
    }
    return std::nullopt;
}

std::optional<double> numberEvenIfQuoted(const Json& value)
{
    if (value.is_string())
        return parseDouble(value.get_ref<const std::string&>());
    return value.is_number() ? std::optional(value.get<double>()) : std::nullopt;
}

const Json& member(const Json& object, std::string_view key)
{
    static const Json missing;
    if (!object.is_object())
        return missing;
    const auto found = object.find(key);
    return found == object.end() ? missing : *found;
}

std::optional<std::int64_t> integerMember(const Json& object, std::string_view key)
{
    const Json& value = member(object, key);
    if (value.is_number_unsigned() && value.get<std::uint64_t>() > std::numeric_limits<std::int64_t>::max())
        return std::nullopt;
    if (value.is_number_integer())
        return value.get<std::int64_t>();
    return value.is_number() ? wholeStep(value.get<double>()) : std::nullopt;
}

std::optional<double> numberMember(const Json& object, std::string_view key)
{
    const Json& value = member(object, key);
    return value.is_number() ? std::optional(value.get<double>()) : std::nullopt;
}

std::string textMember(const Json& object, std::string_view key)
{
    const Json& value = member(object, key);
    return value.is_string() ? value.get<std::string>() : std::string();
}

bool flagMember(const Json& object, std::string_view key, bool fallback)
{
    const Json& value = member(object, key);
    return value.is_boolean() ? value.get<bool>() : fallback;
}

Json& appendMember(Json& object, std::string key, Json value)
{
    return object.get_ref<Json::object_t&>().emplace_back(std::move(key), std::move(value)).second;
}

Result<void> checkFormatVersion(const Json& document, std::int64_t supported)
{
    const Json& stated = member(document, "version");
    const auto version = stated.is_null() ? supported : integerMember(document, "version");
    if (!version)
        return failure("version: must be a whole number");
    if (*version > supported)
        return failure(fmt::format("format version {} is newer than this Stepwatch reads ({}); update Stepwatch",
                                   *version, supported));
    return {};
}

} // namespace stepwatch
