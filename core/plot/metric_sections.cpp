#include "stepwatch/plot/metric_sections.h"

#include "stepwatch/analysis/metric_roles.h"
#include "stepwatch/query/families.h"
#include "stepwatch/query/run_filter.h"

namespace stepwatch {

namespace {

std::string sectionTitleFor(const std::string& name, const char* withoutPrefix = "metrics")
{
    const std::size_t slash = name.find('/');
    return slash == std::string::npos || slash == 0 ? withoutPrefix : name.substr(0, slash);
}

/// Most families are a section each, and a column of lone cards would waste the grid.
void gatherLoneMaps(std::vector<MetricSection>& sections)
{
    const auto isLoneMap = [](const MetricSection& section) {
        return section.charts.size() == 1 && Chart::unedited(section.charts.front()).kind == Chart::Kind::LayerMap;
    };
    if (std::ranges::count_if(sections, isLoneMap) < 2)
        return;
    MetricSection gathered{"by layer", {}};
    for (const MetricSection& section : sections) {
        if (isLoneMap(section))
            gathered.charts.push_back(section.charts.front());
    }
    std::ranges::stable_partition(gathered.charts, isLossOrGradientNorm);
    *std::ranges::find_if(sections, isLoneMap) = std::move(gathered);
    std::erase_if(sections, isLoneMap);
}

} // namespace

std::vector<MetricSection> sectionsOf(std::span<const std::string> names, std::string_view filter,
                                      const std::set<std::string>& unfolded)
{
    std::vector<bool> passes(names.size());
    for (std::size_t i = 0; i < names.size(); ++i)
        passes[i] = filter.empty() || metricFilterMatches(filter, names[i]);
    const auto loss = static_cast<std::size_t>(std::ranges::find(names, trainingLoss(names)) - names.begin());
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
    TextMap<std::size_t> places;
    const auto add = [&](std::size_t index, std::string chart) {
        const auto [place, isNew] = places.try_emplace(sectionTitleFor(names[index]), sections.size());
        if (isNew)
            sections.push_back({place->first, {}});
        sections[place->second].charts.push_back(std::move(chart));
    };
    if (loss < names.size() && passes[loss])
        add(loss, Chart::idFor({names[loss]}));
    const std::size_t leading = sections.size();
    for (std::size_t i = 0; i < names.size(); ++i) {
        if (const auto map = mapsByFirstMember.find(i); map != mapsByFirstMember.end())
            add(i, map->second);
        if (passes[i] && i != loss)
            add(i, Chart::idFor({names[i]}));
    }
    const std::string lossId = leading > 0 ? sections.front().charts.front() : "";
    for (MetricSection& section : sections)
        std::ranges::stable_partition(
            section.charts, [&](const std::string& id) { return id == lossId || std::ranges::count(id, '/') <= 1; });
    // What explains the loss comes next.
    std::stable_partition(sections.begin() + static_cast<std::ptrdiff_t>(leading), sections.end(),
                          [](const MetricSection& section) {
                              return isOneOf(section.title, {"train", "optim"});
                          });
    gatherLoneMaps(sections);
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
