#include "stepwatch/plot/metric_sections.h"

#include "stepwatch/model/families.h"
#include "stepwatch/model/metric_filter.h"
#include "stepwatch/model/metric_names.h"
#include "stepwatch/model/system_metrics.h"

namespace stepwatch {

namespace {

std::string sectionTitleFor(const std::string& name, const char* withoutPrefix = "metrics")
{
    const std::size_t slash = name.find('/');
    return slash == std::string::npos || slash == 0 ? withoutPrefix : name.substr(0, slash);
}

bool isLayerMap(const std::string& chart)
{
    return Chart::unedited(chart).kind == Chart::Kind::LayerMap;
}

/// A column of single cards would waste the grid, so those that `qualify` share one section, in the place of the first.
template <typename Test>
void gatherLoneCharts(std::vector<MetricSection>& sections, const char* title, const Test& qualify)
{
    const auto isLone = [&](const MetricSection& section) {
        return section.charts.size() == 1 && section.title != title && section.title != overviewSection &&
               qualify(section.charts.front());
    };
    if (std::ranges::count_if(sections, isLone) < 2)
        return;
    MetricSection gathered{title, {}};
    for (const MetricSection& section : sections) {
        if (isLone(section))
            gathered.charts.push_back(section.charts.front());
    }
    std::ranges::stable_partition(gathered.charts, isLossOrGradientNorm);
    if (const auto namesake = std::ranges::find(sections, title, &MetricSection::title); namesake != sections.end())
        namesake->charts.insert(namesake->charts.end(), gathered.charts.begin(), gathered.charts.end());
    else
        *std::ranges::find_if(sections, isLone) = std::move(gathered);
    std::erase_if(sections, isLone);
}

/// Moves the leading metrics, and the first map of losses or gradient norms, into a section before the others.
void gatherOverview(std::vector<MetricSection>& sections, std::span<const std::string> leading)
{
    std::vector<std::string> wanted;
    for (const std::string& name : leading)
        wanted.push_back(Chart::idFor({name}));
    std::size_t charts = 0;
    for (const MetricSection& section : sections) {
        charts += section.charts.size();
        for (const std::string& chart : section.charts) {
            if (wanted.size() == leading.size() && isLossOrGradientNorm(chart) && isLayerMap(chart))
                wanted.push_back(chart);
        }
    }
    if (sections.size() == 1 && charts <= 9)
        return;
    MetricSection overview{std::string(overviewSection), {}};
    for (const std::string& chart : wanted) {
        if (std::ranges::any_of(sections,
                                [&](MetricSection& section) { return std::erase(section.charts, chart) > 0; }))
            overview.charts.push_back(chart);
    }
    // A prefix with the overview's title would share that section's key in a workspace, so the two are merged.
    if (const auto namesake = std::ranges::find(sections, overview.title, &MetricSection::title);
        namesake != sections.end())
        std::ranges::move(std::exchange(namesake->charts, {}), std::back_inserter(overview.charts));
    sections.insert(sections.begin(), std::move(overview));
    std::erase_if(sections, [](const MetricSection& section) { return section.charts.empty(); });
}

} // namespace

std::vector<std::size_t> gridOrderOf(std::span<const std::string> names, std::span<const std::string> leading)
{
    TextMap<std::size_t> sectionRanks;
    const auto rankOf = [&](std::string title) {
        return sectionRanks.try_emplace(std::move(title), sectionRanks.size()).first->second;
    };
    for (const std::string& name : leading)
        rankOf(sectionTitleFor(name));
    // The sections that explain the loss come next.
    for (const char* const title : {"train", "optim"})
        rankOf(title);
    std::vector<std::tuple<std::size_t, std::ptrdiff_t, bool, std::size_t>> keys;
    keys.reserve(names.size());
    for (const std::string& name : names)
        keys.emplace_back(isSampleName(name) ? std::numeric_limits<std::size_t>::max() : rankOf(sectionTitleFor(name)),
                          std::ranges::find(leading, name) - leading.begin(), std::ranges::count(name, '/') > 1,
                          keys.size());
    std::ranges::sort(keys);
    return transformed(keys, [](const auto& key) { return std::get<3>(key); });
}

std::vector<MetricSection> sectionsOf(std::span<const std::string> names, std::string_view filter,
                                      const std::set<std::string>& unfolded)
{
    std::vector<bool> passes(names.size());
    for (std::size_t i = 0; i < names.size(); ++i)
        passes[i] = filter.empty() || metricFilterMatches(filter, names[i]);
    std::map<std::size_t, std::string> mapsByFirstMember;
    for (const Family& family : familiesAmong(names)) {
        if (!std::ranges::all_of(family.members, [&](std::size_t member) { return passes[member]; }))
            continue;
        mapsByFirstMember[family.members.front()] = Chart::idFor({family.pattern(), MetricChoice::Kind::Family});
        for (const std::size_t member :
             std::span(family.members).first(unfolded.contains(family.pattern()) ? 0 : family.members.size()))
            passes[member] = false;
    }

    std::vector<MetricSection> sections;
    const auto add = [&](std::size_t index, std::string chart) {
        if (std::string title = sectionTitleFor(names[index]); sections.empty() || sections.back().title != title)
            sections.push_back({std::move(title), {}});
        sections.back().charts.push_back(std::move(chart));
    };
    const std::vector<std::string> leading = overviewMetrics(names);
    for (const std::size_t i : gridOrderOf(names, leading)) {
        if (const auto map = mapsByFirstMember.find(i); map != mapsByFirstMember.end())
            add(i, map->second);
        if (passes[i])
            add(i, Chart::idFor({names[i]}));
    }
    gatherOverview(sections, leading);
    gatherLoneCharts(sections, "by layer", isLayerMap);
    gatherLoneCharts(sections, "other", std::not_fn(isLayerMap));
    return sections;
}

void addMediaCards(std::span<const MediaName> media, std::string_view filter, std::vector<MetricSection>& sections)
{
    TextMap<std::size_t> places;
    for (const MetricSection& section : sections)
        places.emplace(section.title, places.size());
    // Histograms come by the hundred, and would bury the samples.
    for (const bool wantsHistograms : {false, true}) {
        for (const MediaName& name : media) {
            if ((name.kind == MediaKind::Histogram) != wantsHistograms || !metricFilterMatches(filter, name.name))
                continue;
            const auto [place, isNew] = places.try_emplace(sectionTitleFor(name.name, "media"), sections.size());
            if (isNew)
                sections.push_back({place->first, {}});
            sections[place->second].charts.push_back(Chart::idFor(MetricChoice::of(name)));
        }
    }
}

} // namespace stepwatch
