#include "stepwatch/engine/request.h"

#include "stepwatch/analysis/alerts/alert_rules.h"
#include "stepwatch/engine/logs/pattern_trial.h"
#include "stepwatch/formats/format.h"
#include "stepwatch/workspace/kept_views.h"

namespace stepwatch {
namespace {

/// Appends a parsed definition, and fails if `Compiled` then finds fault with any of them, such as a cycle.
template <typename Compiled>
Result<void> addChecked(std::vector<Definition>& all, const Result<Definition>& parsed, std::string_view text)
{
    if (!parsed)
        return failure("'" + excerpt(text) + "': " + parsed.error().message);
    all.push_back(*parsed);
    const Compiled compiled(all);
    if (compiled.faults().empty())
        return {};
    return failure(excerpt(compiled.faults().begin()->first) + ": " + compiled.faults().begin()->second);
}

} // namespace

Result<void> Request::addDerived(std::string_view text)
{
    return addChecked<Derivations>(derived, Definition::parse(text), text);
}

Result<void> Request::addAlias(std::string_view text)
{
    return Alias::parse(text).map([this](Alias alias) { setAlias(aliases, std::move(alias)); });
}

Result<void> Request::addAlert(std::string_view text)
{
    return addChecked<AlertRules>(alerts, AlertRules::parse(text), text);
}

Result<void> Request::takeWorkspace(const std::function<void(std::string_view)>& warn)
{
    const auto isOne = [](const std::string& path) { return isWorkspaceFile(Location::named(path).path()); };
    const auto path = std::ranges::find_if(paths, isOne);
    if (path == paths.end())
        return {};
    if (std::ranges::count_if(paths, isOne) > 1)
        return failure("name one workspace at a time");
    Result<Workspace> saved = loadWorkspace(*path);
    if (!saved)
        return failure(saved.error());
    // A workspace may come from anybody, and connecting hands a host this user's name and keys to try.
    if (const std::vector<std::string> origins = originsOf(saved->roots); !origins.empty() && !connects)
        return failure(*path + " has runs on " + joined(origins, ", ") + "; pass --connect to read them");
    if (saved->roots.empty() && paths.size() == 1)
        return failure(*path + " names no runs");
    paths.insert(paths.erase(path), saved->roots.begin(), saved->roots.end());

    const Result<std::optional<Workspace>> kept = KeptViews::load(KeptViews::ofUser().notesPath());
    if (!kept)
        warn(kept.error().message + "; only the workspace's own notes are shown");
    saved->notes = mergedRecords(kept && *kept ? (*kept)->notes : NoteRecords(), saved->notes);
    workspace = std::move(*saved);
    return checkPatterns(allReadingRules().patterns);
}

ReadingRules Request::allReadingRules() const
{
    ReadingRules rules = workspace ? workspace->reading : ReadingRules();
    rules.add(reading);
    return rules;
}

std::vector<Location> Request::locations() const
{
    return transformed(paths, Location::named);
}

std::string Request::jointFilter() const
{
    return filters.size() <= 1 ? joined(filters, "") : "(" + joined(filters, ") and (") + ")";
}

std::vector<std::string> Request::sourceNames()
{
    std::vector<std::string> names;
    for (const Format& format : allFormats()) {
        if (format.authority != Authority::None)
            names.emplace_back(format.name);
    }
    return names;
}

} // namespace stepwatch
