#pragma once

#include "stepwatch/base/limits.h"
#include "stepwatch/base/result.h"
#include "stepwatch/base/types.h"

#include <nlohmann/json.hpp>

#include <functional>
#include <optional>
#include <span>
#include <stop_token>

namespace stepwatch::mcp {

/// One argument of a tool. Both its JSON Schema and the check of a call are made from this.
struct Parameter {
    enum class Type { Text, Texts, Integer, Number, Flag, Object };

    std::string name;
    Type type = Type::Text;
    std::string description;
    bool isRequired = false;
    std::optional<std::pair<std::int64_t, std::int64_t>> range = {}; ///< Of a number, inclusive.
    std::vector<std::string> choices = {};                           ///< Of a text.

    Parameter required() const;
};

/// The arguments of one call, known to be of the types that the tool declares. A missing one reads as empty.
class Arguments {
public:
    /// A null counts as missing, and one text as a list of it.
    static Result<Arguments> check(const Json& given, std::span<const Parameter> parameters);

    std::string text(std::string_view name) const;
    std::vector<std::string> texts(std::string_view name) const;
    std::optional<std::int64_t> integer(std::string_view name) const;
    std::optional<double> number(std::string_view name) const;
    bool flag(std::string_view name) const;
    Json object(std::string_view name) const;

private:
    Json m_values = Json::object();
};

/// What a tool found. Any of its texts may come from a run.
struct Reply {
    /// `data` is cut to this size. With the warnings and notes, a reply's text stays below `mostBytes`.
    static constexpr std::size_t mostDataBytes = 18'000;
    static constexpr std::size_t mostBytes = 24'000;

    Json data = Json::object();
    std::vector<std::string> leftOut = {}; ///< What the tool has left out, and how to get it.
    std::vector<std::string> warnings = {};
    std::string png = {};
    bool isError = false;
};

struct Tool {
    enum class Effect {
        Reads,
        Waits, ///< It reads, and may take long.
        Steers,
    };

    std::string name;
    std::string description;
    std::vector<Parameter> parameters;
    /// Runs on a thread of its own, beside other calls.
    std::function<Result<Reply>(const Arguments&, const std::stop_token&)> call;
    Effect effect = Effect::Reads;

    /// Calls it. Errors and warnings name its arguments and other tools, where the engine names options and commands.
    Result<Reply> answer(const Arguments& arguments, const std::stop_token& stop) const;

    /// Its entry in the answer to `tools/list`.
    Json listing() const;
};

} // namespace stepwatch::mcp
