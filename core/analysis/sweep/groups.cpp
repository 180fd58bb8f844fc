#include "stepwatch/analysis/sweep/groups.h"

#include "stepwatch/base/text/glob.h"
#include "stepwatch/model/provenance.h"
#include "stepwatch/query/names.h"

#include <fmt/format.h>

namespace stepwatch {
namespace {

/// Names the keys that the group has. Of many, it names the first few that have another value in some other run.
std::string labelOfGroup(const Group& group, std::span<const ConfigColumn* const> columns,
                         std::span<const std::string> names)
{
    constexpr std::size_t mostKeys = 8;
    const auto held = static_cast<std::size_t>(
        std::ranges::count_if(group.values, [](const auto& value) { return value.has_value(); }));
    if (held == 0)
        return names.empty()       ? "all runs"
               : names.size() == 1 ? "no " + names.front()
                                   : fmt::format("none of the {} keys", names.size());
    std::vector<std::string> parts;
    for (std::size_t i = 0; i < columns.size() && parts.size() < mostKeys; ++i) {
        if (const auto& value = group.values[i]; value && (held <= mostKeys || columns[i]->levels.size() > 1))
            parts.push_back(names[i] + " = " + value->text);
    }
    if (parts.size() < held)
        parts.push_back(counted(held - parts.size(), parts.empty() ? "key" : "more key"));
    return joined(parts, ", ");
}

/// Tells groups with the same label apart by a member's name.
void makeLabelsDistinct(std::vector<Group>& groups)
{
    std::map<std::string, std::size_t> uses;
    for (const Group& group : groups)
        uses[group.label] += 1;
    for (Group& group : groups) {
        if (uses[group.label] > 1)
            group.label += " as in " + group.members.front()->name;
    }
}

Grouping groupByColumns(std::span<const ConfigColumn* const> columns, std::span<const Subject> subjects)
{
    std::map<std::vector<std::size_t>, std::vector<std::size_t>> runsByLevels;
    for (std::size_t run = 0; run < subjects.size(); ++run) {
        runsByLevels[transformed(columns, [run](const ConfigColumn* column) { return column->levelOf[run]; })]
            .push_back(run);
    }
    Grouping grouping{transformed(columns, &ConfigColumn::key), {}};
    const std::vector<std::string> names = shortKeys(grouping.keys);
    for (const auto& [levels, runs] : runsByLevels) {
        Group& group = grouping.groups.emplace_back();
        for (const ConfigColumn* const column : columns) {
            const ConfigValue* const value = column->valueOf(runs.front());
            group.values.push_back(value == nullptr ? std::nullopt : std::optional(*value));
        }
        group.label = labelOfGroup(group, columns, names);
        for (const std::size_t run : runs)
            group.members.push_back(subjects[run].run);
    }
    makeLabelsDistinct(grouping.groups);
    return grouping;
}

/// Runs that repeat one setting have every key that differs, and distinct seeds. Names the first two pooled runs for
/// which that does not hold; empty if there are none.
std::string doubtAboutPooling(std::span<const ConfigColumn> columns, std::span<const Subject> subjects)
{
    using Levels = std::vector<std::size_t>;
    std::map<Levels, std::map<Levels, std::size_t>> runBySettingsAndSeeds;
    for (std::size_t run = 0; run < subjects.size(); ++run) {
        Levels settings;
        Levels seeds;
        const ConfigColumn* lacked = nullptr;
        for (const ConfigColumn& column : columns) {
            if (column.role == ConfigColumn::Role::Label)
                continue;
            (column.role == ConfigColumn::Role::Seed ? seeds : settings).push_back(column.levelOf[run]);
            lacked = column.valueOf(run) == nullptr ? &column : lacked;
        }
        std::map<Levels, std::size_t>& pooled = runBySettingsAndSeeds[settings];
        const auto [twin, isNew] = pooled.try_emplace(seeds, run);
        if (isNew && (lacked == nullptr || pooled.size() == 1))
            continue;
        const auto other = !isNew ? twin : twin == pooled.begin() ? std::next(twin) : pooled.begin();
        const std::string& name = subjects[run].run->name;
        return fmt::format("'{}' pools {} and {}, though {}. They may differ in a setting that their configs lack.",
                           allButTheSeed, subjects[other->second].run->name, name,
                           lacked != nullptr ? name + " has no '" + excerpt(lacked->key) + "'"
                                             : "no seed tells them apart");
    }
    return {};
}

std::optional<std::string> sharedPartOf(std::string_view pattern, std::string_view name)
{
    const std::size_t star = pattern.find('*');
    for (std::size_t end = star; name.starts_with(pattern.substr(0, star)) && end <= name.size(); ++end) {
        if (globMatches(pattern.substr(star + 1), name.substr(end)))
            return std::string(name.substr(0, end));
    }
    return std::nullopt;
}

Result<Grouping> groupByName(std::string_view pattern, std::span<const Subject> subjects)
{
    std::map<std::string, std::vector<RunPtr>, decltype(&naturalLess)> runsByPart(naturalLess);
    bool matchesAny = false;
    for (const Subject& subject : subjects) {
        const std::optional<std::string> part = sharedPartOf(pattern, subject.run->name);
        matchesAny = matchesAny || part;
        runsByPart[part.value_or(subject.run->name)].push_back(subject.run);
    }
    if (!matchesAny)
        return failure("no run's name matches '" + excerpt(pattern) + "'");
    Grouping grouping{{"name"}, {}};
    for (auto& [part, runs] : runsByPart)
        grouping.groups.push_back({part, {ConfigValue{part, {}}}, std::move(runs)});
    return grouping;
}

} // namespace

Result<Grouping> Grouping::of(std::string_view text, std::span<const Subject> subjects)
{
    if (trimmed(text) == allButTheSeed) {
        const std::vector<ConfigColumn> differing = differingColumns(subjects);
        Grouping grouping = bySettings(differing, subjects);
        grouping.warning = doubtAboutPooling(differing, subjects);
        return grouping;
    }
    if (contains(text, "*"))
        return groupByName(text, subjects);
    // A key may have a comma in it.
    std::vector columns{ConfigColumn::of(text, subjects)};
    if (columns.front().levels.empty()) {
        columns.clear();
        for (const std::string_view part : split(text, ',')) {
            std::string_view key = trimmed(part);
            ConfigColumn column = ConfigColumn::of(key, subjects);
            if (column.levels.empty() && skipPrefix(key, "config."))
                column = ConfigColumn::of(key, subjects);
            std::string_view field = trimmed(part);
            skipPrefix(field, "run.");
            if (column.levels.empty() && isRunField(field) && field != "tag") {
                column = ConfigColumn::ofRunField(field, subjects);
                if (column.levels.empty())
                    return failure("no run has the config key '" + excerpt(key) + "', or recorded its own");
            }
            if (column.levels.empty()) {
                const auto meant = nearestName(key, configKeysOf(subjects));
                return failure("no run has the config key '" + excerpt(key) + "'" +
                               (meant ? "; did you mean '" + *meant + "'?" : ""));
            }
            if (std::ranges::find(columns, column.key, &ConfigColumn::key) == columns.end())
                columns.push_back(std::move(column));
        }
    }
    return groupByColumns(transformed(columns, [](const ConfigColumn& column) { return &column; }), subjects);
}

Grouping Grouping::bySettings(std::span<const ConfigColumn> columns, std::span<const Subject> subjects)
{
    std::vector<const ConfigColumn*> settings;
    for (const ConfigColumn& column : columns) {
        if (column.role == ConfigColumn::Role::Setting)
            settings.push_back(&column);
    }
    return groupByColumns(settings, subjects);
}

} // namespace stepwatch
