#include "stepwatch/analysis/episodes.h"

#include "stepwatch/model/metric_names.h"

#include <fmt/format.h>

#include <set>

namespace stepwatch {
namespace {

double intervalOf(const Run& run, const std::string& name)
{
    const MetricPtr metric = run.find(name);
    return metric ? metric->outline.interval() : 1;
}

/// Describes the episode's other metrics, each at the step where it first moved. However many there are, the
/// training loss is among those named.
std::string describeFollowers(const Episode& episode)
{
    constexpr std::size_t mostNamed = 3;
    const std::vector<Incident>& incidents = episode.incidents;
    std::vector<std::string> named;
    for (const Incident* const incident : episode.followers(mostNamed))
        named.push_back(incident->metric + " at " + groupedNumber(incident->step));
    const std::size_t unnamed = episode.metricCount() - 1 - named.size();
    if (named.empty())
        return incidents.size() > 1 ? "then " + counted(incidents.size() - 1, "more incident") : "";
    return "moved first; then " + joined(named, ", ") + (unnamed > 0 ? fmt::format(" and {} more", unnamed) : "");
}

} // namespace

std::string Episode::wayBack(const Run& run) const
{
    const std::vector<Checkpoint>& checkpoints = run.details->checkpoints;
    const auto later = std::ranges::lower_bound(checkpoints, first().step, {}, &Checkpoint::step);
    std::optional<Step> resume;
    for (const Step step : std::span(run.resumes).first(first().abandoned ? run.resumes.size() : 0)) {
        if (step <= first().step)
            resume = std::max(resume, std::optional(step));
    }
    std::vector<std::string> parts;
    if (first().abandoned)
        parts.push_back(resume ? "rolled back by the resume at " + groupedNumber(*resume) : "rolled back");
    if (later != checkpoints.begin())
        parts.push_back("last checkpoint before it: step " + groupedNumber(std::prev(later)->step));
    else
        parts.emplace_back("no checkpoint is known before it");
    return joined(parts, "; ");
}

std::size_t Episode::metricCount() const
{
    std::set<std::string_view> metrics;
    for (const Incident& incident : incidents)
        metrics.insert(incident.metric);
    return metrics.size();
}

std::vector<const Incident*> Episode::followers(std::size_t count) const
{
    const std::string loss = trainingLoss(transformed(incidents, &Incident::metric));
    std::set<std::string_view> seen{first().metric};
    std::vector<const Incident*> found;
    for (const Incident& incident : incidents) {
        if (seen.insert(incident.metric).second && (found.size() < count || incident.metric == loss))
            found.push_back(&incident);
    }
    return found;
}

std::string Episode::kinds() const
{
    std::set<Incident::Kind> kinds;
    for (const Incident& incident : incidents)
        kinds.insert(incident.kind);
    std::vector<std::string> names;
    for (const Incident::Kind kind : kinds)
        names.emplace_back(incidentKindName(kind));
    return joined(names, ", ") + (isMajor() || !first().isInAMetric() ? "" : " (minor)");
}

std::string Episode::describe(const Run& run) const
{
    if (!first().isInAMetric())
        return first().rule.empty() ? first().detail : first().rule + ": " + first().detail;
    return joinedNonEmpty({first().detail, describeFollowers(*this), wayBack(run)}, "; ");
}

std::vector<Episode> episodesOf(const Run& run, std::span<const Incident> incidents)
{
    if (incidents.empty())
        return {};
    std::vector<Incident> ordered(incidents.begin(), incidents.end());
    std::ranges::stable_sort(ordered, {},
                             [](const Incident& incident) { return std::pair(incident.step, -incident.strength); });
    const MetricPtr busiest = run.busiestMetric();
    const double usualReach = 32 * (busiest ? busiest->outline.interval() : 1);

    std::vector<Episode> episodes;

    // An episode that may still grow. There is one for the surviving branch, and one for abandoned branches.
    struct Open {
        std::size_t episode = 0;
        double reach = 0;
    };

    std::array<std::optional<Open>, 2> open;
    for (Incident& incident : ordered) {
        if (!incident.isInAMetric()) {
            episodes.push_back({{incident}, incident.lastStep});
            continue;
        }
        std::optional<Open>& current = open[incident.abandoned ? 1 : 0];
        const double reach = std::max(usualReach, 3 * intervalOf(run, incident.metric));
        if (!current || static_cast<double>(incident.step) - static_cast<double>(episodes[current->episode].lastStep) >
                            std::max(reach, current->reach)) {
            current = {episodes.size(), reach};
            episodes.push_back({{}, incident.lastStep});
        }
        Episode& episode = episodes[current->episode];
        if (incident.lastStep > episode.lastStep) {
            episode.lastStep = incident.lastStep;
            current->reach = reach;
        }
        episode.incidents.push_back(std::move(incident));
    }
    return episodes;
}

} // namespace stepwatch
