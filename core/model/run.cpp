#include "stepwatch/model/run.h"

#include "stepwatch/base/text/unicode.h"
#include "stepwatch/model/system_metrics.h"

#include <nlohmann/json.hpp>

#include <array>
#include <set>
#include <unordered_set>

namespace stepwatch {
namespace {

/// Seconds per step over the last points of the last launch that has two. The gap at a resume is not counted.
double recentPace(const Series& series, std::vector<Step> resumes)
{
    std::size_t start = 0;
    std::size_t end = series.size();
    std::ranges::sort(resumes, std::greater());
    for (const Step resume : resumes) {
        // The point at that very step may be of either launch.
        if (const std::size_t after = series.upperBound(resume); after + 2 <= end) {
            start = after;
            break;
        }
        end = std::min(end, series.lowerBound(resume));
    }
    if (end < 2)
        return notANumber;
    const std::size_t recent = std::clamp<std::size_t>(series.size() / 10, 50, 1000);
    const Point from = series.at(end - std::min(end - start, recent));
    const Point to = series.at(end - 1);
    return (to.time - from.time) / (static_cast<double>(to.step) - static_cast<double>(from.step));
}

/// Returns a test for the metrics whose steps are the run's. A metric with a clock of its own is not among them, unless
/// its steps are positions and the run has no other curve to place them by.
auto testForRunSteps(const std::vector<MetricPtr>& metrics)
{
    const bool hasCurve = std::ranges::any_of(metrics, [](const MetricPtr& metric) {
        return !metric->hasOwnClock && !metric->isDerived() && metric->outline.count > 1;
    });
    return [hasCurve](const MetricHistory& metric) {
        return !metric.hasOwnClock || (!hasCurve && metric.indexed && !metric.isSystem());
    };
}

} // namespace

std::string_view runStateName(RunState state)
{
    static constexpr std::array<std::string_view, 5> names{"live", "stalled", "finished", "crashed", "stopped"};
    return names.at(static_cast<std::size_t>(state));
}

MetricPtr Run::find(std::string_view metric) const
{
    if (MetricPtr found = findExactly(metric))
        return found;
    const auto synonym = std::ranges::find_if(synonyms, [&](const auto& names) { return names.first == metric; });
    return synonym == synonyms.end() ? nullptr : findExactly(synonym->second);
}

MetricPtr Run::findExactly(std::string_view metric) const
{
    const auto found = std::ranges::lower_bound(metrics, metric, {},
                                                [](const MetricPtr& item) { return std::string_view(item->name); });
    return found != metrics.end() && (*found)->name == metric ? *found : nullptr;
}

MediaPtr Run::findMedia(const MediaName& wanted) const
{
    const auto found = std::ranges::lower_bound(media, wanted.name, {}, &MediaSeries::name);
    return found != media.end() && (*found)->name == wanted.name && (*found)->kind == wanted.kind ? *found : nullptr;
}

std::span<const MetricPtr> Run::startingWith(std::string_view prefix) const
{
    const auto startOf = [&](const MetricPtr& item) { return std::string_view(item->name).substr(0, prefix.size()); };
    return std::ranges::equal_range(metrics, prefix, {}, startOf);
}

MetricPtr Run::busiestMetric() const
{
    const auto pointsOf = [hasRunSteps = testForRunSteps(metrics)](const MetricPtr& metric) {
        return metric->isDerived() || !hasRunSteps(*metric) ? 0 : metric->outline.count;
    };
    const MetricPtr busiest = metrics.empty() ? nullptr : *std::ranges::max_element(metrics, {}, pointsOf);
    return busiest && busiest->isSystem() ? nullptr : busiest;
}

void Run::completeOutline()
{
    const auto hasRunSteps = testForRunSteps(metrics);
    const MetricPtr* timed = nullptr;
    for (const MetricPtr& metric : metrics) {
        const MetricOutline& outline = metric->outline;
        points += metric->isSystem() ? 0 : outline.count;
        if (!hasRunSteps(*metric))
            continue;
        stepsEver.include(outline.stepsEver);
        if (outline.count > 0)
            lastStep = std::max(lastStep, std::optional(outline.steps.last));
        if (outline.hasTimes && (timed == nullptr || outline.count > (*timed)->outline.count))
            timed = &metric;
    }
    for (const MediaPtr& series : std::span(media).first(trainingMetricCount(*this) == 0 ? media.size() : 0)) {
        if (series->counting == MediaSeries::Counting::Steps && !series->items.empty()) {
            stepsEver.include(series->stepsEver());
            lastStep = std::max(lastStep, std::optional(series->items.steps().last));
        }
    }
    if (timed != nullptr) {
        const MetricHistory& metric = **timed;
        const Series series = withoutSteps(metric.points, metric.untimed);
        const MetricPtr ruler = metric.untimed.empty() ? *timed : sealed({{series, metric.abandoned}, metric.name});
        times = {ruler, series.time(0), series.back().time, timesRise(series), recentPace(series, resumes)};
    }
}

IncidentsPtr noIncidents()
{
    static const IncidentsPtr none = std::make_shared<const std::vector<Incident>>();
    return none;
}

bool Run::hasFailed() const
{
    return state == RunState::Crashed || std::ranges::any_of(*incidents, [this](const Incident& incident) {
               const MetricPtr metric = incident.kind == Incident::Kind::NonFinite ? find(incident.metric) : nullptr;
               const bool endsInNaN = metric && incident.isMajor() && !std::isfinite(metric->outline.last);
               return !incident.abandoned && (endsInNaN || incident.kind == Incident::Kind::Diverged);
           });
}

const Json& Run::config() const
{
    static const Json empty = Json::object();
    return details->config ? *details->config : empty;
}

std::vector<std::string> uniqueNames(std::span<const RunPtr> runs)
{
    TextMap<std::unordered_set<std::string_view>> rootsByName;
    for (const RunPtr& run : runs)
        rootsByName[run->name].insert(run->root);
    std::vector<std::string> names;
    std::unordered_set<std::string> taken;
    TextMap<int> lastCopy;
    for (const RunPtr& run : runs) {
        std::string name = run->name;
        if (rootsByName[name].size() > 1)
            name = joinPath(asUtf8(fileNameOf(run->path == run->root ? folderOf(run->root) : run->root)), name);
        std::string numbered = name;
        while (!taken.insert(numbered).second)
            numbered = name + " (" + std::to_string(++lastCopy.try_emplace(name, 1).first->second) + ")";
        names.push_back(std::move(numbered));
    }
    return names;
}

std::vector<std::string> metricNames(std::span<const RunPtr> runs)
{
    std::unordered_set<std::string_view> seen;
    for (const RunPtr& run : runs) {
        for (const MetricPtr& metric : run->metrics) {
            if (!metric->isNameless())
                seen.insert(metric->name);
        }
    }
    std::vector<std::string> names(seen.begin(), seen.end());
    std::ranges::sort(names, naturalLess);
    return names;
}

std::vector<MediaName> mediaNames(std::span<const RunPtr> runs)
{
    std::set<MediaName> seen;
    for (const RunPtr& run : runs) {
        for (const MediaPtr& series : run->media)
            seen.insert({series->name, series->kind});
    }
    std::vector<MediaName> names(seen.begin(), seen.end());
    std::ranges::stable_sort(names, naturalLess, &MediaName::name);
    return names;
}

} // namespace stepwatch
