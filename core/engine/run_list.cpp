#include "stepwatch/engine/run_list.h"

#include "stepwatch/analysis/config_differences.h"
#include "stepwatch/analysis/progress.h"
#include "stepwatch/base/os/clock.h"

#include <algorithm>

namespace stepwatch {
namespace {

void takeRunSnapshot(ListedRun& entry, const RunPtr& run)
{
    if (run)
        entry.config = Subject{entry.run, entry.config}.movedOnTo(run).config;
    if (run && (!entry.run || entry.run->incidents != run->incidents))
        entry.episodes = std::make_shared<const std::vector<Episode>>(episodesOf(*run, *run->incidents));
    if (run && !entry.firstSeen && !run->loading && run->lastStep)
        entry.firstSeen = {Clock::system().steady(), *run->lastStep};
    if (run && run->times)
        entry.startedAt = run->times->first;
    else if (run && entry.startedAt == 0 && run->state == RunState::Live)
        entry.startedAt = Clock::system().wall();
    entry.run = run;
}

} // namespace

std::string ListedRun::progress() const
{
    if (!firstSeen || run->lastStep <= firstSeen->second)
        return progressText(*run);
    const double steps = static_cast<double>(run->lastStep.value_or(0)) - static_cast<double>(firstSeen->second);
    return progressText(*run, (Clock::system().steady() - firstSeen->first) / steps);
}

bool RunList::update(const RunSnapshots& snapshots)
{
    bool regrouped = false;
    for (const auto& [id, run] : snapshots) {
        const auto place = m_placeById.find(id);
        if (place == m_placeById.end() && !run)
            continue;
        ListedRun& entry = place == m_placeById.end() ? m_entries.emplace_back() : m_entries[place->second];
        regrouped = regrouped || !run || !entry.run || entry.run->name != run->name;
        const std::shared_ptr<const FlatConfig> config = entry.config;
        takeRunSnapshot(entry, run);
        if (regrouped || entry.config != config)
            m_groupedBy.reset();
    }
    if (regrouped)
        sortByName();
    return regrouped;
}

void RunList::sortByName()
{
    std::erase_if(m_entries, [](const ListedRun& entry) { return !entry.run; });
    std::ranges::sort(m_entries, naturalLess,
                      [](const ListedRun& entry) -> const std::string& { return entry.run->name; });
    m_placeById.clear();
    for (const ListedRun& entry : m_entries)
        m_placeById.emplace(entry.run->id, m_placeById.size());
}

void RunList::categorise(const std::string& keys)
{
    if (std::exchange(m_groupedBy, keys) == keys)
        return;
    m_grouping = keys.empty() || m_entries.empty() ? Grouping() : Grouping::of(keys, subjects());
    for (std::size_t place = 0; m_grouping && place < m_grouping->groups.size(); ++place) {
        // Old moments of live runs are not worth holding on to.
        for (const RunPtr& member : std::exchange(m_grouping->groups[place].members, {}))
            m_entries[m_placeById.at(member->id)].category = place;
    }
}

void RunList::applyBrushes(const ViewSettings& view)
{
    for (const Brush& brush : view.runs.brushes) {
        std::vector<const RankedRun*> results(brush.key.empty() ? m_entries.size() : 0);
        if (brush.key.empty()) {
            const std::vector<RunPtr> runs = transformed(subjects(&ListedRun::passesFilter), &Subject::run);
            if (runs != m_results.runs || view.runs.ranking != m_results.rule || view.plot.xAxis != m_results.axis)
                m_results = {runs, view.runs.ranking, view.plot.xAxis,
                             rankRuns(runs, view.runs.ranking, view.plot.xAxis)};
            for (const RankedRun& ranked : m_results.ranking.runs)
                results[m_placeById.at(ranked.run->id)] = &ranked;
        }
        for (std::size_t i = 0; i < m_entries.size(); ++i) {
            ListedRun& entry = m_entries[i];
            entry.listed = entry.listed && (brush.key.empty() ? brush.keeps(results[i]) : brush.keeps(*entry.config));
        }
    }
}

std::vector<ShownRun> RunList::show(const ViewSettings& view, const RunChoices& choices, const Notebook& notes,
                                    const std::set<std::string>* kept)
{
    for (ListedRun& entry : m_entries) {
        const auto noted = notes.find(entry.run->id);
        entry.hidden = noted != notes.end() && noted->second.hidden;
        entry.passesFilter =
            (kept == nullptr || kept->contains(entry.run->id)) && (!entry.hidden || view.runs.showsHidden);
        entry.listed = entry.passesFilter;
    }
    applyBrushes(view);
    categorise(view.runs.groupBy.empty() ? view.runs.colourBy : view.runs.groupBy);
    const bool hasCategories = m_grouping && !m_grouping->groups.empty();
    std::vector<ShownRun> shown;
    for (ListedRun& entry : m_entries) {
        const RunChoice choice = choices.of(entry.run->id);
        entry.colour = choice.colour;
        if (entry.listed && choice.ticked)
            shown.push_back({.run = entry.run,
                             .colour = entry.colour,
                             .category = hasCategories ? m_grouping->groups[entry.category].label : "",
                             .isGrouped = hasCategories && !view.runs.groupBy.empty(),
                             .categoryPlace = hasCategories ? entry.category : 0});
    }
    if (hasCategories)
        makeCategoryColoursDistinct(shown);
    else
        makeColoursDistinct(shown);
    return shown;
}

void RunList::makeColoursDistinct(std::span<ShownRun> shown)
{
    // A person may well give one colour to several runs.
    std::vector<Colour> chosen;
    std::vector<Colour> automatic;
    for (const ShownRun& run : shown)
        (isInPalette(run.colour) ? automatic : chosen).push_back(run.colour);
    makeDistinct(automatic, chosen);
    auto next = automatic.begin();
    for (ShownRun& run : shown) {
        if (isInPalette(run.colour))
            run.colour = m_entries[m_placeById.at(run.run->id)].colour = *next++;
    }
}

void RunList::makeCategoryColoursDistinct(std::span<ShownRun> shown)
{
    std::set<std::size_t> places;
    for (const ShownRun& run : shown)
        places.insert(run.categoryPlace);
    std::vector<Colour> distinct = transformed(places, nthColour);
    makeDistinct(distinct);
    std::vector<Colour> byCategory;
    while (byCategory.size() < m_grouping->groups.size())
        byCategory.push_back(nthColour(byCategory.size()));
    auto next = distinct.begin();
    for (const std::size_t place : places) {
        const Colour colour = *next++;
        // A category that is not shown, and had this colour, gets the one that has become free.
        if (const Colour old = byCategory[place]; old != colour) {
            for (std::size_t other = 0; other < byCategory.size(); ++other) {
                if (byCategory[other] == colour && !places.contains(other))
                    byCategory[other] = old;
            }
        }
        byCategory[place] = colour;
    }
    for (ListedRun& entry : m_entries)
        entry.colour = byCategory[entry.category];
    for (ShownRun& run : shown)
        run.colour = byCategory[run.categoryPlace];
}

const ListedRun* RunList::newest() const
{
    const ListedRun* newest = nullptr;
    for (const ListedRun& entry : m_entries) {
        if (!entry.hidden && (newest == nullptr || entry.startedAt >= newest->startedAt))
            newest = &entry;
    }
    return newest;
}

std::vector<Subject> RunList::subjects(bool ListedRun::*which) const
{
    std::vector<Subject> subjects;
    subjects.reserve(m_entries.size());
    for (const ListedRun& entry : m_entries) {
        if (which == nullptr || entry.*which)
            subjects.push_back({entry.run, entry.config});
    }
    return subjects;
}

std::vector<Subject> RunList::subjectsOf(std::span<const ShownRun> shown) const
{
    return transformed(shown, [this](const ShownRun& one) { return Subject{one.run, find(one.run->id)->config}; });
}

RunColours RunList::colours() const
{
    RunColours colours;
    for (const ListedRun& entry : m_entries)
        colours[entry.run->id] = entry.colour;
    return colours;
}

const ListedRun* RunList::find(const std::string& id) const
{
    const auto place = m_placeById.find(id);
    return place == m_placeById.end() ? nullptr : &m_entries[place->second];
}

std::vector<std::string> RunList::differingKeys() const
{
    std::vector<const FlatConfig*> configs;
    for (const ListedRun& entry : m_entries) {
        if (entry.listed && !entry.config->empty())
            configs.push_back(entry.config.get());
    }
    return stepwatch::differingKeys(configs);
}

} // namespace stepwatch
