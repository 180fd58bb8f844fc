#include "stepwatch/workspace/run_choices.h"

#include <algorithm>

namespace stepwatch {
namespace {

/// More curves than this are a tangle, so further runs start unticked.
constexpr std::size_t mostTickedAtFirst = 12;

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

void RunChoices::followRename(const std::string& oldId, const std::string& newId)
{
    if (const auto choice = m_choices.extract(oldId))
        set(newId, choice.mapped());
}

void RunChoices::followJoin(const std::string& part, const std::string& lead)
{
    const auto isSettled = [this](const std::string& id) {
        return m_choices.contains(id) && !m_provisionalIds.contains(id);
    };
    const auto isCustom = [](Colour colour) { return std::ranges::count(runPalette(), colour) == 0; };
    if (!isSettled(part))
        return;
    const RunChoice theirs = of(part);
    RunChoice ours = isSettled(lead) ? of(lead) : theirs;
    if (!isCustom(ours.colour) && (isCustom(theirs.colour) || (theirs.ticked && !ours.ticked)))
        ours.colour = theirs.colour;
    ours.ticked = ours.ticked || theirs.ticked;
    set(lead, ours);
    // Nothing is left that could overrule a later choice for the joined run.
    set(part, {false, isCustom(theirs.colour) ? nthColour(0) : theirs.colour});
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
