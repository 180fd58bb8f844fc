#include "stepwatch/analysis/sweep/config_columns.h"

#include "stepwatch/analysis/config_differences.h"
#include "stepwatch/model/provenance.h"

namespace stepwatch {
namespace {

bool levelLess(const ConfigValue& a, const ConfigValue& b)
{
    if (a.number.has_value() != b.number.has_value())
        return a.number.has_value();
    return a.number != b.number ? a.number < b.number : naturalLess(a.text, b.text);
}

void takeValues(std::span<const ConfigValue* const> values, ConfigColumn& column)
{
    std::unordered_map<std::string_view, std::size_t> levelByText;
    std::vector<ConfigValue> distinct;
    for (const ConfigValue* const value : values) {
        if (value == nullptr || !levelByText.try_emplace(value->text).second)
            continue;
        // A NaN has no place among the numbers.
        if (ConfigValue& level = distinct.emplace_back(*value); !std::isfinite(level.number.value_or(0)))
            level.number.reset();
    }
    std::ranges::sort(distinct, levelLess);
    for (const ConfigValue& value : distinct) {
        if (column.levels.empty() || column.levels.back() != value)
            column.levels.push_back(value);
        levelByText.find(value.text)->second = column.levels.size() - 1;
    }
    for (const ConfigValue* const value : values)
        column.levelOf.push_back(value == nullptr ? column.levels.size() : levelByText[value->text]);
}

std::vector<std::string> wordsOfKey(std::string_view key)
{
    std::vector<std::string> words(1);
    for (const char c : lowerCase(key)) {
        if (isLetter(c))
            words.back() += c;
        else if (!words.back().empty())
            words.emplace_back();
    }
    return words;
}

/// For a key that has another value in every run. A random search has such keys too, and three runs may well try three
/// optimisers, so that alone is not enough.
bool isLabel(const ConfigColumn& column)
{
    constexpr std::size_t tooManyForChance = 8;
    const std::vector<std::string> words = wordsOfKey(column.key);
    const bool isMany = column.levels.size() >= tooManyForChance;
    if (!column.isNumeric())
        return isMany || isOneOf(column.key, {"name", "id"}) || std::ranges::any_of(words, [](const std::string& word) {
                   return isOneOf(word,
                                  {"out",     "output", "outdir",  "save",     "log",       "logs",       "logdir",
                                   "logging", "work",   "workdir", "run",      "exp",       "experiment", "job",
                                   "wandb",   "uuid",   "host",    "hostname", "timestamp", "time",       "date"});
               });
    const auto isWhole = [](const ConfigValue& level) { return wholeStep(level.number.value_or(0)).has_value(); };
    const double span = column.levels.back().number.value_or(0) - column.levels.front().number.value_or(0);
    const bool counts =
        isMany && std::ranges::all_of(column.levels, isWhole) && span < static_cast<double>(column.levels.size());
    return counts ||
           isOneOf(words.back(), {"id", "idx", "index", "trial", "run", "port", "pid", "time", "timestamp", "date"});
}

ConfigColumn::Role roleOf(const ConfigColumn& column)
{
    if (isSeedKey(column.key))
        return ConfigColumn::Role::Seed;
    const auto holders =
        std::ranges::count_if(column.levelOf, [&](std::size_t level) { return level < column.levels.size(); });
    const bool isUnique = holders > 1 && holders == std::ssize(column.levels);
    return isUnique && isLabel(column) ? ConfigColumn::Role::Label : ConfigColumn::Role::Setting;
}

} // namespace

bool isSeedKey(std::string_view key)
{
    return containsAny(lowerCase(key), {"seed", "random_state"});
}

ConfigColumn ConfigColumn::of(std::string_view key, std::span<const Subject> subjects)
{
    ConfigColumn column{std::string(key)};
    std::vector<const ConfigValue*> values;
    for (const Subject& subject : subjects)
        values.push_back(lookUp(*subject.config, key));
    if (const auto first = std::ranges::find_if(values, std::identity()); first != values.end()) {
        for (const auto& [whole, value] : *subjects[static_cast<std::size_t>(first - values.begin())].config)
            column.key = &value == *first ? whole : column.key;
    }
    takeValues(values, column);
    return column;
}

ConfigColumn ConfigColumn::ofRunField(std::string_view field, std::span<const Subject> subjects)
{
    std::vector<ConfigValue> fields(subjects.size());
    std::vector<const ConfigValue*> values;
    for (std::size_t run = 0; run < subjects.size(); ++run) {
        fields[run].text = joined(runFieldTexts(*subjects[run].run, field), "");
        values.push_back(fields[run].text.empty() ? nullptr : &fields[run]);
    }
    ConfigColumn column{std::string(field)};
    takeValues(values, column);
    return column;
}

std::vector<ConfigColumn> differingColumns(std::span<const Subject> subjects)
{
    std::vector<const FlatConfig*> configs;
    for (const Subject& subject : subjects) {
        if (!subject.config->empty())
            configs.push_back(subject.config.get());
    }
    const std::vector<std::string> keys = differingKeys(configs);
    std::unordered_map<std::string_view, std::vector<const ConfigValue*>> valuesByKey;
    for (const std::string& key : keys)
        valuesByKey[key].resize(subjects.size());
    // Each config is read once, since thousands of them do not fit the processor's cache.
    for (std::size_t run = 0; run < subjects.size(); ++run) {
        for (const auto& [key, value] : *subjects[run].config) {
            if (const auto values = valuesByKey.find(key); values != valuesByKey.end())
                values->second[run] = &value;
        }
    }
    std::vector<ConfigColumn> columns;
    for (const std::string& key : keys) {
        ConfigColumn& column = columns.emplace_back(ConfigColumn{key});
        takeValues(valuesByKey.extract(key).mapped(), column);
        column.role = roleOf(column);
    }
    return columns;
}

std::vector<std::string> shortKeys(std::span<const std::string> keys)
{
    const auto endOf = [](std::string_view key) { return key.substr(key.rfind('.') + 1); };
    std::unordered_map<std::string_view, int> uses;
    for (const std::string& key : keys)
        uses[endOf(key)] += 1;
    std::vector<std::string> ends;
    for (const std::string& key : keys) {
        const std::string_view end = endOf(key);
        const bool saysEnough = uses[end] == 1 && !isOneOf(end, {"", "name", "type", "value"}) && !parseInteger(end);
        ends.emplace_back(saysEnough ? end : key);
    }
    return ends;
}

} // namespace stepwatch
