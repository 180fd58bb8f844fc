#include "stepwatch/engine/run_names.h"

#include "stepwatch/analysis/sweep/config_columns.h"
#include "stepwatch/base/text/unicode.h"
#include "stepwatch/plot/short_labels.h"

#include <unordered_set>

namespace stepwatch {
namespace {

/// About as many characters as the list has room for.
constexpr std::size_t roomForName = 20;

/// Whether a word is a number, a hash, or what tools call any run and its folders.
bool isGenericWord(std::string_view word)
{
    if (word.size() >= 8 && word.find_first_not_of("0123456789abcdef") == std::string_view::npos)
        return true;
    std::string letters(word);
    std::erase_if(letters, isDigit);
    return isOneOf(letters, {"",        "version", "run",     "runs",    "exp",        "experiment",  "experiments",
                             "trial",   "job",     "slurm",   "out",     "output",     "outputs",     "multirun",
                             "log",     "logs",    "results", "metrics", "events",     "lightning",   "tensorboard",
                             "tb",      "csv",     "jsonl",   "wandb",   "mlruns",     "checkpoints", "uncategorized",
                             "default", "t",       "v",       "swanlog", "huggingface"});
}

/// Whether a name, or a part of a path, could be that of any run.
bool isGenericName(std::string_view name)
{
    std::string text = lowerCase(name);
    // SummaryWriter's default is like `Mar14_10-00-00_host`, and W&B's like `offline-run-20260314_100000-x1y2z3ab`.
    const bool isStamp = text.size() >= 14 && isLetter(text[0]) && text[5] == '_' && text[8] == '-' &&
                         text[11] == '-' && isDigit(text[4]) && isDigit(text[13]);
    if (isStamp || text.starts_with("offline-run-") || (text.starts_with("run-20") && text.size() == 28))
        return true;
    std::ranges::replace_if(
        text, [](char c) { return c == '_' || c == '-' || c == '.' || c == ':'; }, ' ');
    return std::ranges::all_of(split(text, ' '), isGenericWord);
}

/// The two words of a name that a tracker may have made up, such as `fluent-sun-12`; empty for any other name.
std::string_view madeUpWordsOf(const Run& run)
{
    const std::string_view name = run.details->ownName;
    const std::string_view words = name.substr(0, name.rfind('-'));
    const bool fits = std::ranges::count(words, '-') == 1 && parseInteger(name.substr(words.size() + 1)) &&
                      std::ranges::all_of(words, [](char c) { return c == '-' || (c >= 'a' && c <= 'z'); });
    return fits ? words : std::string_view();
}

/// The outermost folder between the run and its root that has a name of its own; empty if there is none.
std::string_view namedFolderOf(const Run& run)
{
    std::string_view below = run.path;
    for (const std::string_view part : split(skipPrefix(below, run.root) ? folderOf(below) : "", '/')) {
        if (!isGenericName(part))
            return part;
    }
    return {};
}

std::string_view titleOfRoot(const Run& run, bool hasSeveralRoots)
{
    const std::string_view folder = run.path == run.root ? folderOf(run.root) : run.root;
    const bool takesParent = hasSeveralRoots && isGenericName(fileNameOf(folder));
    const std::string_view title = fileNameOf(takesParent ? folderOf(folder) : folder);
    return title.empty() ? "runs" : title;
}

/// The places of the runs in each section, by its title. A folder with one run is no section.
std::map<std::string_view, std::vector<std::size_t>> runsBySection(std::span<const Subject> subjects)
{
    std::vector<std::string_view> titles;
    std::unordered_map<std::string_view, std::size_t> sizes;
    bool hasSeveralRoots = false;
    for (const auto& [run, config] : subjects) {
        const std::string& project = run->details->project;
        sizes[titles.emplace_back(isGenericName(project) ? namedFolderOf(*run) : project)] += 1;
        hasSeveralRoots = hasSeveralRoots || run->root != subjects.front().run->root;
    }
    std::map<std::string_view, std::vector<std::size_t>> sections;
    for (std::size_t i = 0; i < subjects.size(); ++i) {
        const Run& run = *subjects[i].run;
        const bool isLoose = titles[i].empty() || (sizes[titles[i]] == 1 && titles[i] != run.details->project);
        sections[isLoose ? titleOfRoot(run, hasSeveralRoots) : titles[i]].push_back(i);
    }
    if (sections.size() == 1 || sections.size() == subjects.size()) {
        sections.clear();
        for (std::size_t i = 0; i < subjects.size(); ++i)
            sections[""].push_back(i);
    }
    return sections;
}

/// Removes the folders with which all the names start, and those with which they end.
void dropSharedFolders(std::vector<std::string_view>& names)
{
    for (std::size_t end = 0; (end = names[0].find('/')) != std::string_view::npos;) {
        const std::string_view first = names[0].substr(0, end + 1);
        if (!std::ranges::all_of(names, [&](std::string_view name) { return name.starts_with(first); }))
            break;
        for (std::string_view& name : names)
            name.remove_prefix(first.size());
    }
    for (std::size_t start = 0; (start = names[0].rfind('/')) != std::string_view::npos;) {
        const std::string_view last = names[0].substr(start);
        if (!std::ranges::all_of(names, [&](std::string_view name) { return name.ends_with(last); }))
            break;
        for (std::string_view& name : names)
            name.remove_suffix(last.size());
    }
}

/// A config key that goes into names.
struct NamingKey {
    std::string key;
    std::optional<ConfigValue> usual = {}; ///< A value that most runs have, and that names therefore leave out.
    bool isSeed = false;
    std::string shortKey = {};
    std::string initials = {};
};

/// How many runs have the column's most common level, and that level.
std::pair<std::size_t, std::size_t> commonestLevel(const ConfigColumn& column)
{
    std::vector<std::size_t> counts(column.levels.size() + 1);
    for (const std::size_t level : column.levelOf)
        counts[level] += 1;
    const auto most = std::ranges::max_element(counts);
    return {*most, static_cast<std::size_t>(most - counts.begin())};
}

void addInitials(std::vector<NamingKey>& keys)
{
    const std::vector<std::string> ends = shortKeys(transformed(keys, &NamingKey::key));
    const std::vector<std::string> initials = transformed(ends, [](const std::string& end) {
        std::string letters;
        for (std::size_t i = 0; i < end.size(); ++i)
            letters.append(isLetter(end[i]) && (i == 0 || end[i - 1] == '_' || end[i - 1] == '.') ? 1 : 0, end[i]);
        return end.size() <= 3 || letters.empty() ? end : letters;
    });
    for (std::size_t i = 0; i < keys.size(); ++i) {
        keys[i].shortKey = ends[i];
        keys[i].initials = std::ranges::count(initials, initials[i]) == 1 ? initials[i] : ends[i];
    }
}

/// The settings that tell the runs apart, and then the seed. Those that divide the runs most evenly come first, and one
/// that divides them no further is left out.
std::vector<NamingKey> namingKeys(std::vector<Subject> subjects)
{
    // A sample bounds the cost. It goes by a hash, since a regular stride could fall in step with a grid search.
    const std::size_t share = 1 + subjects.size() / 500;
    std::erase_if(subjects, [&](const Subject& one) {
        return one.config->empty() || stableHash(one.run->name) / 64 % share != 0;
    });
    std::vector<ConfigColumn> columns = differingColumns(subjects);
    // A key that only some runs have, all with one value, mostly shows which tool wrote the config.
    std::erase_if(columns, [](const ConfigColumn& column) { return column.levels.size() < 2; });
    std::multimap<std::size_t, const ConfigColumn*> settings;
    for (const ConfigColumn& column : columns) {
        if (column.role == ConfigColumn::Role::Setting)
            settings.emplace(commonestLevel(column).first, &column);
    }
    std::vector<NamingKey> keys;
    std::vector<std::size_t> classOf(subjects.size());
    std::size_t classes = 1;
    for (auto item = settings.begin(); item != settings.end() && classes < subjects.size(); ++item) {
        const ConfigColumn& column = *item->second;
        std::map<std::pair<std::size_t, std::size_t>, std::size_t> finer;
        for (std::size_t run = 0; run < subjects.size(); ++run)
            classOf[run] = finer.try_emplace({classOf[run], column.levelOf[run]}, finer.size()).first->second;
        if (finer.size() == classes)
            continue;
        classes = finer.size();
        const auto [count, level] = commonestLevel(column);
        const bool hasUsual = !keys.empty() && 4 * count >= 3 * subjects.size() && level < column.levels.size();
        keys.push_back({column.key, hasUsual ? std::optional(column.levels[level]) : std::nullopt});
    }
    if (const auto seed = std::ranges::find(columns, ConfigColumn::Role::Seed, &ConfigColumn::role);
        seed != columns.end())
        keys.push_back({.key = seed->key, .isSeed = true});
    addInitials(keys);
    return keys;
}

DisplayName nameByConfig(const FlatConfig& config, std::span<const NamingKey> keys)
{
    constexpr std::size_t mostSettings = 4;
    DisplayName name;
    std::size_t settings = 0;
    for (const NamingKey& key : keys) {
        const auto found = config.find(key.key);
        if (found == config.end() || found->second == key.usual || (!key.isSeed && settings == mostSettings))
            continue;
        const ConfigValue& value = found->second;
        const bool isLongFraction = value.number && value.text.size() > 6 && contains(value.text, ".");
        const std::string text = isLongFraction ? shortNumber(*value.number, 3) : excerpt(fileNameOf(value.text));
        const bool speaksForItself = text.size() > 2 && isLetter(text[0]) &&
                                     !isOneOf(lowerCase(text), {"true", "false", "none", "null", "yes", "off", "auto"});
        const std::string space = settings == 0 ? "" : " ";
        settings += 1;
        name.shortName += space + (speaksForItself ? "" : key.shortKey + "=") + text;
        name.abbreviated += space + (speaksForItself ? "" : key.isSeed ? "s" : key.initials + "=") + text;
    }
    return name;
}

/// Replaces the names that say nothing by the config. Runs that the config does not tell apart keep theirs beside it.
void nameByConfigs(std::span<const Subject> subjects, std::span<const std::string_view> rests,
                   std::span<DisplayName> names)
{
    // One name like `resnet-base-50` is a person's. Many with different words are a tracker's.
    std::unordered_set<std::string_view> madeUp;
    for (const Subject& subject : subjects)
        madeUp.insert(madeUpWordsOf(*subject.run));
    std::optional<std::vector<NamingKey>> keys;
    TextMap<std::vector<std::size_t>> placesByName;
    for (std::size_t i = 0; i < subjects.size(); ++i) {
        const Run& run = *subjects[i].run;
        const auto saysNothing = [&](std::string_view part) {
            return part == run.details->trackerId || isGenericName(part) ||
                   (madeUp.size() >= 5 && part == run.details->ownName && !madeUpWordsOf(run).empty());
        };
        if (subjects[i].config->empty() || !std::ranges::all_of(split(rests[i], '/'), saysNothing))
            continue;
        if (!keys)
            keys = namingKeys({subjects.begin(), subjects.end()});
        if (DisplayName name = nameByConfig(*subjects[i].config, *keys); !name.shortName.empty()) {
            placesByName[name.shortName].push_back(i);
            names[i] = std::move(name);
        }
    }
    for (const auto& [name, places] : placesByName) {
        for (const std::size_t i : std::span(places).first(places.size() > 1 ? places.size() : 0)) {
            names[i].shortName += " (" + std::string(rests[i]) + ")";
            names[i].abbreviated += " (" + std::string(rests[i]) + ")";
        }
    }
}

std::vector<DisplayName> namesInSection(std::string_view title, std::span<const Subject> subjects)
{
    std::vector<std::string_view> rests;
    for (const Subject& subject : subjects) {
        std::string_view rest = subject.run->name;
        rests.push_back(skipPrefix(rest, title) && skipPrefix(rest, "/") ? rest : subject.run->name);
    }
    if (rests.size() > 1)
        dropSharedFolders(rests);
    std::vector<std::string> texts(rests.begin(), rests.end());
    if (std::ranges::any_of(texts, [](const std::string& text) { return text.size() > roomForName; }))
        texts = differingWords(texts, true);
    std::vector<DisplayName> names = transformed(texts, [](const std::string& text) {
        return DisplayName{{}, text, text};
    });
    nameByConfigs(subjects, rests, names);
    if (std::ranges::all_of(names, [](const DisplayName& name) { return name.shortName.size() <= roomForName; })) {
        for (DisplayName& name : names)
            name.abbreviated = name.shortName;
    }
    return names;
}

} // namespace

std::vector<DisplayName> displayNames(std::span<const Subject> subjects, const Notebook& notes)
{
    std::vector<DisplayName> names(subjects.size());
    for (const auto& [title, places] : runsBySection(subjects)) {
        std::vector<std::size_t> unnamed;
        for (const std::size_t place : places) {
            const Run& run = *subjects[place].run;
            if (const auto noted = notes.find(run.id); noted == notes.end() || noted->second.name.empty())
                unnamed.push_back(place);
            else
                names[place] = {{}, run.name, run.name};
        }
        std::vector<DisplayName> own =
            namesInSection(title, transformed(unnamed, [&](std::size_t place) { return subjects[place]; }));
        for (std::size_t i = 0; i < unnamed.size(); ++i)
            names[unnamed[i]] = std::move(own[i]);
        const std::string section = asUtf8(title);
        for (const std::size_t place : places)
            names[place].section = section;
    }
    return names;
}

} // namespace stepwatch
