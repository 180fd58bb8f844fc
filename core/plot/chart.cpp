#include "stepwatch/plot/chart.h"

#include "stepwatch/base/text/glob.h"
#include "stepwatch/model/families.h"
#include "stepwatch/model/quantities.h"
#include "stepwatch/model/system_metrics.h"

#include <fmt/format.h>

#include <chrono>
#include <random>

namespace stepwatch {
namespace {

constexpr std::array<std::string_view, 3> idPrefixes{"metric:", "glob:", "layers:"};
constexpr std::string_view splitsPrefix = "splits:";

std::string titleOf(const MetricChoice& metrics)
{
    if (const std::optional<SampleName> sample = SampleName::of(metrics.pattern))
        return std::string(sample->quantity->title) + (sample->number < 0 ? "" : ": " + sample->deviceTitle());
    return metrics.kind == MetricChoice::Kind::Family ? Family::named(metrics.pattern).title() : metrics.pattern;
}

/// A chart with a title such as "loss: train, val".
Chart chartOfSplits(const std::string& id, const std::vector<std::string_view>& names)
{
    Chart chart{id, {}};
    std::vector<std::string> words;
    for (const std::string_view name : names) {
        chart.curves.push_back({std::string(name)});
        std::string word = SplitName::of(name).split;
        if (std::ranges::find(words, word) == words.end())
            words.push_back(word.empty() ? "train" : std::move(word));
    }
    if (!names.empty())
        chart.title = SplitName::of(names.back()).quantity + ": " + joined(words, ", ");
    return chart;
}

} // namespace

Interval Bounds::appliedTo(Interval fitted) const
{
    const double length = fitted.high - fitted.low;
    const Interval range{low.value_or(fitted.low), high.value_or(fitted.high)};
    if (range.low < range.high || (low && high))
        return range;
    return low ? Interval{*low, *low + length} : Interval{range.high - length, range.high};
}

std::string Chart::idFor(const MetricChoice& metrics)
{
    if (metrics.kind == MetricChoice::Kind::Media)
        return std::string(mediaKindName(metrics.media)) + ":" + metrics.pattern;
    return std::string(idPrefixes.at(static_cast<std::size_t>(metrics.kind))) + metrics.pattern;
}

std::string Chart::idOfSplits(std::span<const std::string> names)
{
    return std::string(splitsPrefix) + joined(names, "|");
}

Chart Chart::of(const MetricChoice& metrics)
{
    Chart chart{.id = idFor(metrics), .title = titleOf(metrics), .kind = kindFor(metrics), .curves = {metrics}};
    // Samples go on while the step stands still, so on an axis of steps a hang would have no width.
    if (!chart.showsMedia() && SampleName::of(metrics.pattern))
        chart.scales = {.xAxis = XAxis{XAxis::Kind::Elapsed, {}},
                        .logY = false,
                        .logX = false,
                        .smoothing = Smoothing::mean(1),
                        .baseline = ""};
    return chart;
}

Chart::Kind Chart::kindFor(const MetricChoice& metrics)
{
    if (metrics.kind != MetricChoice::Kind::Media)
        return metrics.kind == MetricChoice::Kind::Family ? Kind::LayerMap : Kind::Line;
    return metrics.media == MediaKind::Histogram ? Kind::Histogram
           : metrics.media == MediaKind::Image   ? Kind::Pictures
           : metrics.media == MediaKind::Curve   ? Kind::Curves
                                                 : Kind::Sheet;
}

Chart Chart::unedited(const std::string& id)
{
    for (std::size_t kind = 0; kind < idPrefixes.size(); ++kind) {
        if (std::string_view pattern = id; skipPrefix(pattern, idPrefixes[kind]))
            return of({std::string(pattern), static_cast<MetricChoice::Kind>(kind)});
    }
    if (std::string_view names = id; skipPrefix(names, splitsPrefix))
        return chartOfSplits(id, split(names, '|'));
    const std::size_t colon = id.find(':');
    if (const std::optional<MediaKind> kind = mediaKindNamed(id.substr(0, colon)); kind && colon != std::string::npos)
        return of(MetricChoice::of({id.substr(colon + 1), *kind}));
    return {id, {}};
}

std::string Chart::newId()
{
    const auto now = std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1);
    return fmt::format("chart:{:012x}{:08x}", now, std::random_device()());
}

void Chart::setCurves(std::vector<MetricChoice> others)
{
    const Chart original = unedited(id);
    curves = std::move(others);
    if (title.empty() || title == original.title)
        title = curves == original.curves ? original.title : "";
}

std::string Chart::shownTitle() const
{
    if (!title.empty())
        return title;
    return curves.empty() ? "New chart" : joined(transformed(curves, titleOf), ", ");
}

std::vector<std::string> Chart::globs(std::span<const std::string> names) const
{
    std::vector<std::string> globs;
    for (const MetricChoice& metrics : curves) {
        if (metrics.kind != MetricChoice::Kind::Family) {
            globs.push_back(metrics.kind == MetricChoice::Kind::Glob ? metrics.pattern : escapeGlob(metrics.pattern));
            continue;
        }
        const Family family = Family::named(metrics.pattern);
        const std::string glob = escapeGlob(family.prefix) + "*" + escapeGlob(family.suffix);
        const auto isMember = [&](const std::string& name) { return family.numberIn(name).has_value(); };
        if (std::ranges::all_of(names,
                                [&](const std::string& name) { return globMatches(glob, name) == isMember(name); })) {
            globs.push_back(glob);
            continue;
        }
        for (const std::string& name : names) {
            if (isMember(name))
                globs.push_back(escapeGlob(name));
        }
    }
    return globs;
}

PlotSettings PlotSettings::on(const Chart& chart) const
{
    const ChartScales& scales = chart.scales;
    PlotSettings own = *this;
    own.logX = scales.logX.value_or(logX);
    own.logY = scales.logY.value_or(logY);
    own.smoothing = scales.smoothing.value_or(smoothing);
    if (scales.baseline) {
        own.baseline = *scales.baseline;
        own.baselineRatio = scales.baselineRatio;
    }
    if (standsApart(chart)) {
        own.xAxis = scales.xAxis.value_or(xAxis);
        own.xRange = scales.xRange;
        own.held = sharesAxisWith(chart) ? held : std::nullopt;
    }
    return own;
}

} // namespace stepwatch
