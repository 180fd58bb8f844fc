#include "stepwatch/workspace/grid_sections.h"

#include "stepwatch/model/families.h"
#include "stepwatch/plot/system_charts.h"
#include "stepwatch/query/run_filter.h"

namespace stepwatch {
namespace {

std::vector<std::string> trainingMetricsAmong(std::span<const std::string> names, const ViewSettings& view)
{
    std::vector<std::string> logged;
    std::ranges::remove_copy_if(names, std::back_inserter(logged), isSampleName);
    for (const Definition& definition : view.definitions())
        std::erase(logged, definition.name);
    return logged;
}

/// Moves each chart to the section that it was dragged to, if that section is shown.
void moveBetweenSections(std::vector<MetricSection>& sections, const GridSettings& grid)
{
    TextMap<MetricSection*> homes;
    for (MetricSection& section : sections) {
        if (const auto order = grid.order.find(section.title); order != grid.order.end()) {
            for (const std::string& id : order->second)
                homes[id] = &section;
        }
    }
    for (MetricSection& section : sections) {
        std::erase_if(section.charts, [&](const std::string& id) {
            const auto home = homes.find(id);
            const bool leaves = home != homes.end() && home->second != &section;
            if (leaves)
                home->second->charts.push_back(id);
            return leaves;
        });
    }
    std::erase_if(sections, [](const MetricSection& section) { return section.charts.empty(); });
}

/// Sorts `charts` by `order`. Charts that are not in `order` come last.
void arrange(std::vector<std::string>& charts, const std::vector<std::string>& order)
{
    TextMap<std::size_t> places;
    for (const std::string& id : order)
        places.emplace(id, places.size());
    std::ranges::stable_sort(
        charts, {}, [&](const std::string& id) { return places.contains(id) ? places.at(id) : places.size(); });
}

} // namespace

std::set<std::string> arrangedCharts(const ViewSettings& view)
{
    std::set<std::string> ids;
    for (const auto& [id, chart] : view.editedCharts)
        ids.insert(id);
    for (const auto& [title, order] : view.grid.order)
        ids.insert(order.begin(), order.end());
    return ids;
}

std::vector<MetricSection> gridSectionsOf(std::span<const std::string> names, const ViewSettings& view,
                                          std::span<const MediaName> media, std::span<const RunPtr> runs)
{
    if (names.empty() && media.empty())
        return {};
    std::vector<MetricSection> sections = sectionsOf(trainingMetricsAmong(names, view), view.metricFilter,
                                                     view.grid.unfolded, arrangedCharts(view), runs);
    addMediaCards(media, view.metricFilter, sections);
    if (const auto charts = systemChartsOf(names, view.metricFilter, view.grid.unfolded); !charts.empty()) {
        // A prefix with the same title would share the section's key in a workspace, so the two are merged.
        const auto namesake = std::ranges::find(sections, systemSection, &MetricSection::title);
        MetricSection& section = namesake != sections.end()
                                     ? *namesake
                                     : sections.emplace_back(MetricSection{std::string(systemSection), {}});
        section.charts.insert(section.charts.end(), charts.begin(), charts.end());
    }
    MetricSection custom{std::string(customSection), {}};
    for (const auto& [id, chart] : view.editedCharts) {
        if (chart.isCustom() && !view.isPinned(id))
            custom.charts.push_back(id);
    }
    if (!custom.charts.empty())
        sections.insert(sections.begin(), std::move(custom));
    moveBetweenSections(sections, view.grid);
    for (MetricSection& section : sections) {
        if (const auto order = view.grid.order.find(section.title); order != view.grid.order.end())
            arrange(section.charts, order->second);
    }
    if (!view.grid.pinned.empty())
        sections.insert(sections.begin(), {std::string(pinnedSection), view.grid.pinned});
    return sections;
}

std::string chartShowing(const std::string& metric, std::span<const std::string> names, const ViewSettings& view,
                         std::span<const RunPtr> runs)
{
    const auto definesIt = [&](const MetricChoice& curve) {
        return curve.pattern == metric && !curve.expression.empty();
    };
    for (const auto& [id, chart] : view.editedCharts) {
        if (std::ranges::any_of(chart.curves, definesIt))
            return id;
    }
    if (const std::optional<SampleName> sample = SampleName::of(metric)) {
        std::string shown = Chart::idFor({metric});
        // A metric's own chart follows its map, and a limit is on the chart of what it limits.
        for (const std::string& id : systemChartsOf(names, view.metricFilter, view.grid.unfolded)) {
            const Chart chart = Chart::unedited(id);
            const SampleName other = SampleName::of(chart.curves.front().pattern).value();
            const bool hasQuantity =
                other.quantity == sample->quantity ||
                (other.quantity->kind == sample->quantity->kind && other.quantity->limit == sample->quantity->name);
            shown = hasQuantity && (other.number < 0 || other.number == sample->number) ? id : shown;
        }
        return shown;
    }
    for (const Family& family : familiesAmong(names)) {
        const auto isIt = [&](std::size_t member) { return names[member] == metric; };
        const auto passes = [&](std::size_t member) { return metricFilterMatches(view.metricFilter, names[member]); };
        if (std::ranges::any_of(family.members, isIt) && !view.grid.unfolded.contains(family.pattern()) &&
            std::ranges::all_of(family.members, passes))
            return Chart::idFor({family.pattern(), MetricChoice::Kind::Family});
    }
    std::vector<std::string> passing = trainingMetricsAmong(names, view);
    std::erase_if(passing, [&](const std::string& name) { return !metricFilterMatches(view.metricFilter, name); });
    const TextMap<std::string> shared = sharedChartsOf(passing, arrangedCharts(view), runs);
    return shared.contains(metric) ? shared.at(metric) : Chart::idFor({metric});
}

} // namespace stepwatch
