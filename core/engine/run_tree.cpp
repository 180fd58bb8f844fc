#include "stepwatch/engine/run_tree.h"

#include "stepwatch/base/text/dates.h"
#include "stepwatch/model/metric_names.h"
#include "stepwatch/model/provenance.h"

namespace stepwatch {

std::optional<double> lastValueOf(const Run& run, std::string_view metric)
{
    if (const MetricPtr found = run.find(metric); found && found->outline.count > 0)
        return found->outline.last;
    for (const auto& [name, value] : run.details->finalValues) {
        if (name == metric)
            return value;
    }
    return std::nullopt;
}

/// Goes by a section's newest runs. Classifying names is slow, so a choice stands until those runs have other metrics.
void RunTree::chooseResults(const RunList& list, const RankRule& rule)
{
    constexpr std::size_t mostSampled = 20;
    std::unordered_map<std::string_view, std::vector<RunPtr>> samples;
    for (const ListedRun* const entry : list.newestFirst()) {
        if (std::vector<RunPtr>& sample = samples[entry->name.section]; sample.size() < mostSampled)
            sample.push_back(entry->run);
    }
    for (const auto& [section, runs] : samples) {
        std::size_t names = 0;
        for (const RunPtr& run : runs)
            names = std::max(names, run->metrics.size() + run->details->finalValues.size());
        const auto anyHas = [&sample = runs](const std::string& metric) {
            return std::ranges::any_of(sample,
                                       [&](const RunPtr& run) { return lastValueOf(*run, metric).has_value(); });
        };
        Choice& choice = m_results[std::string(section)];
        if (choice.rule != rule || choice.names != names || !anyHas(choice.metric)) {
            choice = {rule, names, anyHas(rule.metric) ? rule.metric : resultMetric(metricNames(runs))};
            if (choice.metric.empty())
                choice.metric = resultMetric(rankableNames(runs));
        }
        const bool isRuled = rule.metric.empty() || rule.metric == choice.metric;
        // The way in which runs have moved can change as they go on.
        if (choice.better.source >= Direction::Source::Trend)
            choice.better = Direction::of(runs, choice.metric, isRuled ? rule.highestFirst : std::nullopt);
    }
}

std::string RunTree::resultMetricOf(const ListedRun& entry) const
{
    const auto found = m_results.find(entry.name.section);
    return found == m_results.end() ? "" : found->second.metric;
}

/// Finds the best run, and sorts by result if that is the order. Failed runs and those with no result stay last.
void RunTree::rank(RunSection& section, RunOrder order) const
{
    std::vector<std::pair<double, const ListedRun*>> scored;
    double least = infinity;
    for (const ListedRun* const entry : section.runs) {
        const Choice& choice = m_results.at(entry->name.section);
        const double value = lastValueOf(*entry->run, choice.metric).value_or(notANumber);
        const bool counts = std::isfinite(value) && !entry->run->hasFailed();
        const double score = choice.better.isHigher ? -value : value;
        if (counts && score < least && !section.isArchive) {
            least = score;
            section.best = entry;
        }
        scored.emplace_back(!counts ? infinity : order.isReversed ? -score : score, entry);
    }
    if (order.by != RunOrder::By::Result)
        return;
    std::ranges::stable_sort(scored, {}, &decltype(scored)::value_type::first);
    section.runs = transformed(scored, &decltype(scored)::value_type::second);
}

std::vector<RunSection> RunTree::arrange(const RunList& list, const RunSettings& settings, RunOrder order)
{
    chooseResults(list, settings.ranking);
    const bool isNarrowed = !trimmed(settings.filter).empty() || !settings.brushes.empty();
    std::vector<RunSection> sections{{"Archived", true, true}};
    std::unordered_map<std::string_view, std::size_t> placeByTitle;
    for (const ListedRun* const entry : list.newestFirst()) {
        if (!entry->listed)
            continue;
        const std::size_t place =
            entry->archived ? 0 : placeByTitle.try_emplace(entry->name.section, sections.size()).first->second;
        if (place == sections.size())
            sections.push_back({entry->name.section, false, isNarrowed || list.isCurrent(*entry)});
        RunSection& section = sections[place];
        section.newest = section.runs.empty() ? entry : section.newest;
        section.runs.push_back(entry);
    }
    if (sections.front().runs.empty())
        sections.erase(sections.begin());
    else if (sections.back().title.empty())
        sections.back() = {"Runs", false, true, sections.back().runs, sections.back().newest};

    for (RunSection& section : sections) {
        if (order.by == RunOrder::By::Name)
            std::ranges::sort(section.runs, {}, &ListedRun::placeByShortName);
        if (order.by != RunOrder::By::Result && order.isReversed)
            std::ranges::reverse(section.runs);
        if (order.by == RunOrder::By::Result || !section.title.empty())
            rank(section, order);
    }
    if (order.by == RunOrder::By::Name)
        std::ranges::sort(std::ranges::find(sections, false, &RunSection::isArchive), sections.end(), naturalLess,
                          &RunSection::title);
    return sections;
}

std::string startText(const Run& run, double now)
{
    constexpr double halfAYear = 183 * 86'400.0;
    const std::optional<double> time = dateOf(run);
    if (!time || (!startOf(run) && run.state == RunState::Live))
        return run.state == RunState::Live ? "live" : "–";
    const auto isSame = [&](const char* format) { return localTimeText(*time, format) == localTimeText(now, format); };
    const char* const format = isSame("%F")                                        ? "%H:%M"
                               : isSame("%Y") || std::abs(now - *time) < halfAYear ? "%b %d"
                                                                                   : "%b %Y";
    return (startOf(run) ? "" : "~") + localTimeText(*time, format);
}

std::vector<std::vector<QuickFilter>> quickFilters(const RunList& list)
{
    constexpr std::size_t mostSections = 12;
    constexpr std::size_t mostMonths = 24;
    std::vector<QuickFilter> states{{"Live", "state = live"}, {"Failed", "state = failed"}};
    std::vector<QuickFilter> sections;
    std::vector<QuickFilter> months;
    const auto count = [](std::vector<QuickFilter>& filters, std::size_t most, QuickFilter wanted) {
        auto found = std::ranges::find(filters, wanted.title, &QuickFilter::title);
        if (found == filters.end() && filters.size() < most)
            found = filters.insert(found, std::move(wanted));
        if (found != filters.end())
            found->runs += 1;
    };
    for (const ListedRun* const entry : list.newestFirst()) {
        if (entry->archived)
            continue;
        states[0].runs += entry->run->state == RunState::Live ? 1 : 0;
        states[1].runs += entry->run->hasFailed() ? 1 : 0;
        // The filter finds a section by its title only if that is a project or a part of the names.
        if (const std::string& title = entry->name.section;
            !title.empty() && (title == entry->run->details->project || contains(entry->run->name, title + "/")))
            count(sections, mostSections, {title, title});
        if (const std::optional<double> date = dateOf(*entry->run))
            count(months, mostMonths, {localTimeText(*date, "%B %Y"), localTimeText(*date, "started = \"%Y-%m\"")});
    }
    std::erase_if(states, [](const QuickFilter& filter) { return filter.runs == 0; });
    return {states, sections, months};
}

} // namespace stepwatch
