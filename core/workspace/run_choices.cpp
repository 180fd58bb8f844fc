#include "stepwatch/workspace/run_choices.h"

#include <algorithm>

namespace stepwatch {
namespace {

/// More curves than this are a tangle, so further runs start unticked.
constexpr std::size_t mostTickedAtFirst = 12;

/// The ids under which a saved workspace may know this run, from when its files were grouped otherwise: before a
/// neighbour was recognised as a run, or before twins and helper folders were joined to it.
std::vector<std::string> formerIdsOf(const Run& run)
{
    std::vector<std::string> ids;
    for (const SourceFile& source : *run.sources) {
        ids.push_back(source.path + "#");
        // Where a log and a table share a folder, the log is the one that may have gone unrecognised.
        if (source.format != "console" && source.format != "pattern")
            ids.emplace_back(folderOf(source.path));
    }
    return ids;
}

} // namespace

RunChoice RunChoices::of(const std::string& id) const
{
    const auto known = m_choices.find(id);
    return known == m_choices.end() ? RunChoice() : known->second;
}

void RunChoices::set(const std::string& id, RunChoice choice)
{
    m_choices[id] = choice;
    m_provisionalIds.erase(id);
}

std::optional<std::string> RunChoices::inherit(const Run& run)
{
    std::string oldId = run.identity == 0 ? "" : std::exchange(m_idByIdentity[run.identity], run.id);
    m_unclaimedIds.erase(run.id);
    if (oldId.empty() && !m_unclaimedIds.empty() && !m_choices.contains(run.id)) {
        const std::vector<std::string> former = formerIdsOf(run);
        const auto known =
            std::ranges::find_if(former, [&](const std::string& id) { return m_unclaimedIds.contains(id); });
        if (known != former.end())
            oldId = m_unclaimedIds.extract(*known).value();
    }
    if (oldId == run.id || !m_choices.contains(oldId))
        return std::nullopt;
    set(run.id, of(oldId));
    return oldId;
}

void RunChoices::chooseForNew(std::span<const RunPtr> runs)
{
    for (const std::string& id : std::exchange(m_provisionalIds, {}))
        m_choices.erase(id);
    std::map<Colour, std::size_t> uses;
    std::map<std::string_view, std::size_t> tickedByRoot;
    const auto count = [&](const Run& run) {
        const RunChoice choice = of(run.id);
        uses[choice.colour] += 1;
        tickedByRoot[run.root] += choice.ticked ? 1 : 0;
    };
    for (const RunPtr& run : runs) {
        if (m_choices.contains(run->id))
            count(*run);
    }
    for (const RunPtr& run : runs) {
        if (m_choices.contains(run->id))
            continue;
        const Colour colour =
            *std::ranges::min_element(runPalette(), {}, [&](Colour candidate) { return uses[candidate]; });
        set(run->id, {tickedByRoot[run->root] < mostTickedAtFirst, colour});
        m_provisionalIds.insert(run->id);
        count(*run);
    }
}

} // namespace stepwatch
