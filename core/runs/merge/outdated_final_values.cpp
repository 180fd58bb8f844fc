#include "stepwatch/runs/merge/merge.h"

namespace stepwatch {
namespace {

/// When the latest resume or launch logged its first point, in Unix seconds. NaN if there is none, or it has no time.
double timeOfLatestRestart(const Run& run, const MergeState& state)
{
    std::vector<Step> restarts = run.resumes;
    for (const auto& [format, file] : state.relaunches)
        restarts.push_back(file->metrics.steps().first + state.shiftOf(file));
    double latest = notANumber;
    const Series points = run.times ? run.times->metric->points : Series();
    for (const Step step : restarts) {
        // The point at that very step may be of either launch.
        if (const std::size_t after = points.upperBound(step); after < points.size())
            latest = std::fmax(latest, points.time(after));
    }
    return latest;
}

/// Whether the values are where abandoned branches ended, and not where the curves end. This needs no file times,
/// which a copy loses.
bool endAbandonedBranches(const RunDetails& details, const Run& run)
{
    bool endsBranch = false;
    for (const auto& [name, value] : details.finalValues) {
        const MetricPtr metric = run.find(name);
        if (!metric)
            continue;
        const auto endsWithIt = [wanted = value](const Series& series) {
            return !series.empty() && sameValue(series.back().value, wanted);
        };
        const bool endsCurve = endsWithIt(metric->points);
        if (endsCurve == std::ranges::any_of(metric->abandoned, endsWithIt))
            continue;
        if (endsCurve)
            return false;
        endsBranch = true;
    }
    return endsBranch;
}

bool endsSomeCurve(const RunDetails& details, const Run& run)
{
    return std::ranges::any_of(details.finalValues, [&](const auto& item) {
        const MetricPtr metric = run.find(item.first);
        return metric && !metric->points.empty() && sameValue(metric->outline.last, item.second);
    });
}

/// Whether the first journal seems to have been written after a later launch began, as it does in a plain copy.
bool hasLostFileTimes(std::span<const Contribution> contributions, const MergeState& state, double restartedAt)
{
    const auto first = std::ranges::find_if(
        contributions, [](const Contribution& item) { return item.format->authority == Authority::Journal; });
    return first != contributions.end() && state.relaunches.contains(first->format) &&
           first->source->info().modified > restartedAt;
}

} // namespace

std::vector<const ParsedRun*> withOutdatedFinalValues(std::span<const Contribution> contributions, const Run& run,
                                                      MergeState& state)
{
    if (run.resumes.empty() && state.relaunches.empty())
        return {};
    double curvesWrittenAt = -infinity;
    for (const Contribution& item : contributions) {
        if (!item.parsedRun->metrics.empty())
            curvesWrittenAt = std::max(curvesWrittenAt, item.source->info().modified);
    }
    // The trainer's clock and the file system's must both say that a file is older.
    const double restartedAt = timeOfLatestRestart(run, state);
    const auto predatesRestart = [&](double modified) { return modified < restartedAt && modified < curvesWrittenAt; };

    std::vector<const ParsedRun*> outdated;
    std::map<const Format*, const ParsedRun*> laterLaunches = state.relaunches;
    for (const auto& [format, source, parsedRun] : contributions) {
        if (const auto later = laterLaunches.find(format); later != laterLaunches.end() && later->second == parsedRun)
            laterLaunches.erase(later);
        const RunDetails& details = parsedRun->details();
        if (!details.finalValues.empty() &&
            (laterLaunches.contains(format) || predatesRestart(source->info().modified) ||
             (format->role == FormatRole::Summary && endAbandonedBranches(details, run))))
            outdated.push_back(parsedRun);
        else if (format->role == FormatRole::Summary && !details.finalValues.empty() && !endsSomeCurve(details, run) &&
                 hasLostFileTimes(contributions, state, restartedAt))
            state.problems.push_back({source->path(),
                                      "its final values may be those of an earlier launch: only the "
                                      "files' times could tell, and these were lost, as in a copy without 'cp -a'"});
    }
    return outdated;
}

} // namespace stepwatch
