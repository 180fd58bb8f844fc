#include "stepwatch/plot/system_charts.h"

#include "stepwatch/model/metric_filter.h"

#include <map>

namespace stepwatch {

std::vector<std::string> systemChartsOf(std::span<const std::string> names, std::string_view filter,
                                        const std::set<std::string>& unfolded)
{
    constexpr std::size_t mostLines = 8;

    struct Members {
        std::size_t all = 0;
        std::vector<std::string> matched = {};
    };

    std::map<const Quantity*, Members> byQuantity;
    for (const std::string& name : names) {
        if (!isSampleName(name))
            continue;
        Members& members = byQuantity[SampleName::of(name)->quantity];
        ++members.all;
        if (filter.empty() || metricFilterMatches(filter, name))
            members.matched.push_back(name);
    }
    std::set<std::pair<DeviceKind, std::string_view>> drawnLimits;
    std::vector<std::string> charts;
    for (const auto& [quantity, members] : byQuantity) {
        if (members.matched.empty() || drawnLimits.contains({quantity->kind, quantity->name}))
            continue;
        drawnLimits.emplace(quantity->kind, quantity->limit);
        const bool isWhole = members.matched.size() == members.all;
        const bool isMap = members.all > mostLines;
        const std::string pattern = quantity->nameOn(isMap ? "{N}" : "*");
        if (isWhole)
            charts.push_back(Chart::idFor({pattern, isMap ? MetricChoice::Kind::Family : MetricChoice::Kind::Glob}));
        if (isWhole && !unfolded.contains(pattern))
            continue;
        for (const std::string& name : members.matched)
            charts.push_back(Chart::idFor({name}));
    }
    return charts;
}

std::string_view sampleShownOn(const Chart& chart)
{
    std::set<Quantity::Unit> units;
    for (const MetricChoice& curve : chart.curves) {
        const std::optional<SampleName> sample = SampleName::of(curve.pattern);
        if (!sample)
            return {};
        units.insert(sample->quantity->unit);
    }
    return units.size() == 1 ? std::string_view(chart.curves.front().pattern) : std::string_view();
}

std::optional<double> limitOf(const Run& run, std::string_view metric)
{
    const std::optional<SampleName> sample = SampleName::of(metric);
    if (!sample || sample->quantity->limit.empty())
        return std::nullopt;
    const MetricPtr limit = run.find(joinPath(sample->device, sample->quantity->limit));
    return limit && std::isfinite(limit->outline.last) ? std::optional(limit->outline.last) : std::nullopt;
}

std::vector<double> usualRangeOf(std::string_view metric)
{
    using enum Quantity::Unit;
    const std::optional<SampleName> sample = SampleName::of(metric);
    if (!sample || sample->quantity->unit == Celsius)
        return {};
    const Quantity::Unit unit = sample->quantity->unit;
    return {0, unit == Percent ? 100.0 : 1.0};
}

std::vector<Tick> valueTicks(std::string_view metric, const Scale& scale, int count)
{
    const auto [low, high] = scale.range();
    const auto [size, suffix] = DisplayUnit::of(metric, high);
    if (suffix.empty())
        return ticksFor(scale, AxisUnit::Value, count);
    std::vector<Tick> ticks = ticksFor(Scale({low / size, high / size}, scale.logarithmic()), AxisUnit::Value, count);
    for (Tick& tick : ticks)
        tick.label += suffix;
    return ticks;
}

} // namespace stepwatch
