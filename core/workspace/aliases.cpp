#include "stepwatch/workspace/aliases.h"

#include "stepwatch/base/text/unicode.h"

namespace stepwatch {
namespace {

constexpr std::string_view aliasPunctuation = "=|\\";

std::string escapedInAlias(std::string_view name)
{
    std::string text;
    for (const char c : name)
        text.append(contains(aliasPunctuation, {&c, 1}) ? "\\" : "").push_back(c);
    return text;
}

/// The first of the alias's other names for which `has` is true, unless it is true for the alias's own.
const std::string* nameToReplace(const Alias& alias, const std::function<bool(const std::string&)>& has)
{
    const auto found = std::ranges::find_if(alias.others, has);
    return found == alias.others.end() || has(alias.name) ? nullptr : &*found;
}

} // namespace

Result<Alias> Alias::parse(std::string_view text)
{
    std::vector<std::string> names(1);
    for (std::size_t i = 0; i < text.size(); ++i) {
        if (text[i] == '\\' && i + 1 < text.size() && contains(aliasPunctuation, text.substr(i + 1, 1)))
            names.back() += text[++i];
        else if (text[i] == (names.size() == 1 ? '=' : '|'))
            names.emplace_back();
        else
            names.back() += text[i];
    }
    for (std::string& name : names)
        name = asUtf8(trimmed(name));
    if (names.size() < 2 || std::ranges::any_of(names, &std::string::empty))
        return failure("'" + excerpt(text) + "': write NAME=OTHER|OTHER, as in 'loss=lm loss|train/loss'");
    return Alias{names.front(), {names.begin() + 1, names.end()}};
}

std::string Alias::text() const
{
    std::vector<std::string> escaped;
    std::ranges::transform(others, std::back_inserter(escaped), escapedInAlias);
    return escapedInAlias(name) + "=" + joined(escaped, "|");
}

void setAlias(std::vector<Alias>& aliases, Alias alias)
{
    std::erase_if(aliases, [&](const Alias& known) { return known.name == alias.name; });
    aliases.push_back(std::move(alias));
}

RunPtr Aliaser::update(const RunPtr& run, std::span<const Alias> aliases)
{
    auto before = std::exchange(m_renamed, {});
    std::shared_ptr<Run> edited;
    const auto current = [&]() -> const Run& { return edited ? *edited : *run; };
    const auto edit = [&]() -> Run& { return *(edited = edited ? edited : std::make_shared<Run>(*run)); };
    const auto hasFinalValue = [&](const std::string& name) {
        return std::ranges::any_of(current().details->finalValues,
                                   [&](const auto& item) { return item.first == name; });
    };
    for (const Alias& alias : aliases) {
        const auto hasCurve = [&](const std::string& name) {
            return (name == alias.name ? current().findExactly(name) : current().find(name)) != nullptr;
        };
        // A run that logs the alias's name keeps its final values' names too, since they may mean something else.
        if (hasCurve(alias.name))
            continue;
        if (const std::string* const other = nameToReplace(alias, hasCurve)) {
            auto& [logged, renamed] = m_renamed[alias.name] = before[alias.name];
            if (const MetricPtr metric = current().find(*other); metric != logged) {
                MetricHistory copy = *metric;
                copy.name = alias.name;
                logged = metric;
                renamed = std::make_shared<const MetricHistory>(std::move(copy));
            }
            std::ranges::replace(edit().metrics, logged, renamed);
            std::ranges::sort(edit().metrics, {}, &MetricHistory::name);
        }
        if (const std::string* const other = nameToReplace(alias, hasFinalValue)) {
            RunDetails details = *current().details;
            for (auto& [name, value] : details.finalValues)
                name = name == *other ? alias.name : name;
            edit().details = std::make_shared<const RunDetails>(std::move(details));
        }
    }
    return edited ? edited : run;
}

} // namespace stepwatch
