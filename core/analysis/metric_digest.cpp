#include "stepwatch/analysis/metric_digest.h"

#include "stepwatch/analysis/statistics.h"
#include "stepwatch/model/quantities.h"
#include "stepwatch/model/system_metrics.h"

namespace stepwatch {

std::vector<std::string> mainMetrics(std::span<const std::string> names)
{
    std::vector<std::string> chosen = overviewMetrics(names);
    if (chosen.empty()) {
        std::ranges::remove_copy_if(names, std::back_inserter(chosen), isSampleName);
        if (!std::ranges::all_of(chosen, isCounterName))
            std::erase_if(chosen, isCounterName);
        chosen.resize(std::min<std::size_t>(chosen.size(), 6));
    }
    return chosen;
}

MetricDigest MetricDigest::of(const RunPtr& run, const MetricHistory& metric)
{
    const Series& series = metric.points;
    const std::size_t count = series.size();
    const auto stepAt = [&](std::size_t index) { return runStepOf(*run, metric, series.step(index)); };
    const Summary whole = series.summarise();
    const Ranking alone = rankRuns({&run, 1}, {.metric = metric.name, .at = eachRunsEnd}, {});
    MetricDigest digest{.points = count,
                        .nonFinite = count - whole.finite,
                        .last = {series.value(count - 1), stepAt(count - 1)},
                        .recent = alone.runs.front().value,
                        .recentPoints = alone.last};
    const std::size_t parts = std::min<std::size_t>(count, 4);
    for (std::size_t part = 0; part < parts; ++part) {
        const std::size_t from = count * part / parts;
        const std::size_t to = count * (part + 1) / parts;
        digest.trend.push_back({{stepAt(from), stepAt(to - 1)}, series.summarise(from, to)});
    }
    if (whole.finite > 0) {
        digest.lowest = Value{whole.min, stepAt(indexOfExtreme(series, 0, count, whole.min))};
        digest.highest = Value{whole.max, stepAt(indexOfExtreme(series, 0, count, whole.max))};
    }
    return digest;
}

} // namespace stepwatch
