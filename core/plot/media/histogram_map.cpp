#include "stepwatch/plot/media/histogram_map.h"

#include "stepwatch/base/os/clock.h"
#include "stepwatch/series/series_builder.h"

#include <fmt/format.h>

namespace stepwatch {
namespace {

constexpr std::size_t mostHistogramsOnChart = 20'000;
constexpr std::size_t mostHistogramsOfRun = 4000;
constexpr std::size_t histogramsReadAtOnce = 400;
constexpr std::size_t mostRunsWithSpread = 4;

/// Keeps the last item of each bucket of steps. Buckets are aligned to a power of two, so panning keeps the same items.
std::vector<MediaItem> thinnedOut(std::vector<MediaItem> items, std::size_t most)
{
    for (int bits = 0; bits == 0 || (items.size() > most && bits < 63); ++bits) {
        const auto isSameStretch = [&](const MediaItem& a, const MediaItem& b) {
            return a.step >> bits == b.step >> bits;
        };
        items.erase(items.begin(), std::unique(items.rbegin(), items.rend(), isSameStretch).base());
    }
    return items;
}

void noteOnce(ChartContent& content, std::string_view start, const std::string& rest = {})
{
    if (std::ranges::none_of(content.notes, [&](const std::string& note) { return note.starts_with(start); }))
        content.notes.push_back(std::string(start) + rest);
}

} // namespace

HistogramMap::HistogramMap(const Chart& chart, std::span<const ShownRun> runs, const XAxis& axis, const Scale& x,
                           DistributionCache& cache, ChartContent& content)
{
    for (const ShownRun& shown : runs) {
        const MediaPtr series = shown.run->findMedia(chart.mediaName());
        if (const auto placed = series ? RunAxis::of(*shown.run, axis) : std::nullopt)
            m_runs.push_back({shown, series, *placed});
        else if (series)
            content.notes.push_back(fmt::format("no {} in {}", axis.title(), shown.run->name));
    }
    std::ranges::stable_partition(m_runs, [](const RunHistograms& run) { return run.shown.isSelected; });
    std::vector<MediaItem> needed;
    for (RunHistograms& run : m_runs) {
        const MediaItems& all = run.series->items;
        const Step from = run.axis.stepFrom(x.range().low);
        const Step to = run.axis.stepFrom(x.range().high);
        const std::vector<MediaItem> inView =
            all.between(all.atOrBefore(from).value_or(from), all.atOrAfter(to).value_or(to));
        std::vector<MediaItem> items = thinnedOut(inView, inView.size());
        const std::size_t steps = items.size();
        if (steps < inView.size())
            noteOnce(content, "several at one step: the last is drawn");
        items = thinnedOut(std::move(items),
                           std::clamp<std::size_t>(mostHistogramsOnChart / m_runs.size(), 2, mostHistogramsOfRun));
        if (items.size() < steps)
            noteOnce(content, "thinned out: zoom in to see every step");
        if (run.series->counting != MediaSeries::Counting::Steps)
            noteOnce(content, "its steps are not those of the curves");
        take(run, items, cache, content);
        needed.insert(needed.end(), items.begin(), items.end());
        addMarks(run.shown, run.axis, {}, content.marks);
    }
    cache.keepOnly(needed);
    addCurves(content);
}

void HistogramMap::take(RunHistograms& run, std::span<const MediaItem> items, const DistributionCache& cache,
                        ChartContent& content)
{
    constexpr double retrySeconds = 10;
    const double now = Clock::system().steady();
    std::vector<MediaItem> missing;
    for (const MediaItem& item : items) {
        const std::shared_ptr<const DistributionCache::Entry> entry = cache.find(item);
        if (!entry || (!entry->distribution && now - entry->readAt > retrySeconds))
            missing.push_back(item);
        if (!entry)
            continue;
        if (!entry->distribution)
            noteOnce(content, "cannot be read, from step ", groupedNumber(item.step) + ": " + entry->remark);
        else if (!entry->remark.empty() || entry->distribution->empty())
            noteOnce(content, "at step ",
                     groupedNumber(item.step) + ": " + (entry->remark.empty() ? "no values" : excerpt(entry->remark)));
        if (entry->distribution && !entry->distribution->empty()) {
            run.read.emplace_back(item.step, entry->distribution);
            m_values.add(entry->distribution->min());
            m_values.add(entry->distribution->max());
        }
    }
    if (!missing.empty())
        m_wanted.push_back(
            {run.shown.run->root, run.shown.run->readMedia, thinnedOut(std::move(missing), histogramsReadAtOnce)});
}

void HistogramMap::addCurves(ChartContent& content) const
{
    constexpr std::array<int, Distribution::percents.size()> dashes{2, 1, 0, 1, 2};
    content.hasSeveralMetrics = true;
    for (const RunHistograms& run : m_runs) {
        for (std::size_t which = 0; which < dashes.size() && !run.read.empty(); ++which) {
            const bool isDrawn = &run == m_runs.data() || dashes[which] == 0 ||
                                 (dashes[which] == 2 && m_runs.size() <= mostRunsWithSpread);
            if (!isDrawn)
                continue;
            SeriesBuilder line;
            for (const auto& [step, distribution] : run.read)
                line.add({step, distribution->percentile(which)});
            const std::string name = dashes[which] == 0 ? "median" : shortNumber(Distribution::percents[which]) + "%";
            const MetricPtr metric = sealed({line.snapshot(), name});
            content.curves.push_back({m_runs.size() == 1 ? name : run.shown.name() + ": " + name, run.shown.run, metric,
                                      run.axis, run.axis.clip(metric->points), run.shown.colour, "", dashes[which],
                                      false, false, run.series->gaps});
        }
    }
    if (content.curves.empty())
        return;
    content.legend = {{"median"}, {"25, 75%", {}, 1}, {"5, 95%", {}, 2}};
    if (m_runs.size() > 1)
        content.legend.push_back({"density of " + front()->name(), front()->colour, 0, true});
}

std::optional<Interval> HistogramMap::extentOf(const Chart& chart, std::span<const ShownRun> runs, const XAxis& axis)
{
    Summary extent;
    for (const ShownRun& shown : runs) {
        const MediaPtr series = shown.run->findMedia(chart.mediaName());
        if (const auto placed = series && !series->items.empty() ? RunAxis::of(*shown.run, axis) : std::nullopt) {
            extent.add(placed->x(series->items.steps().first));
            extent.add(placed->x(series->items.steps().last));
        }
    }
    return extent.finite > 0 ? std::optional(Interval{extent.min, extent.max}) : std::nullopt;
}

const std::pair<Step, std::shared_ptr<const Distribution>>& HistogramMap::RunHistograms::nearest(Step step) const
{
    const auto after = std::lower_bound(read.begin(), read.end() - 1, step,
                                        [](const auto& item, Step other) { return item.first < other; });
    const auto before = after == read.begin() ? after : std::prev(after);
    return nearerStep(step, before->first, after->first) == before->first ? *before : *after;
}

void HistogramMap::shade(const Scale& x, const Scale& y, int across, int down)
{
    if (m_runs.empty() || m_runs.front().read.empty())
        return;
    m_across = std::max(across, 1);
    m_down = std::max(down, 1);
    m_opacities.assign(static_cast<std::size_t>(m_across) * static_cast<std::size_t>(m_down), 0);
    const RunHistograms& run = m_runs.front();
    const auto columnOf = [&](std::size_t i) { return x.shareOf(run.axis.x(run.read[i].first)) * m_across; };
    const Gaps gaps = run.axis.withGapsOfAxis(run.series->gaps);
    const auto joinsNext = [&](std::size_t i) {
        return i + 1 < run.read.size() && run.axis.places(run.read[i].first) &&
               run.axis.places(run.read[i + 1].first) && !hasGapBetween(run.read[i].first, run.read[i + 1].first, gaps);
    };
    // Each histogram extends halfway to its neighbours, but not into a gap. If several share a column, the fullest cell
    // shows.
    for (std::size_t i = 0; i < run.read.size(); ++i) {
        if (!run.axis.places(run.read[i].first))
            continue;
        const double own = columnOf(i);
        const double from = i > 0 && joinsNext(i - 1) ? (columnOf(i - 1) + own) / 2 : own - 2;
        const double to = joinsNext(i) ? (own + columnOf(i + 1)) / 2 : own + 2;
        const std::vector<double> shares = run.read[i].second->shares(y.range().low, y.range().high, m_down);
        const double fullest = std::ranges::max(shares);
        if (!(to >= 0 && from < m_across && fullest > 0))
            continue;
        const int first = static_cast<int>(std::max(from, 0.0));
        const int end = std::max(first + 1, static_cast<int>(std::min<double>(to, m_across)));
        for (int row = 0; row < m_down; ++row) {
            const double share = shares[static_cast<std::size_t>(m_down - 1 - row)];
            const auto opacity =
                static_cast<std::uint8_t>(share > 1e-7 ? 14 + 125 * std::pow(share / fullest, 0.7) : 0);
            for (std::uint8_t& cell :
                 std::span(m_opacities).subspan(static_cast<std::size_t>(row) * m_across + first, end - first))
                cell = std::max(cell, opacity);
        }
    }
}

std::string HistogramMap::stepsOf(std::span<const Bars> bars)
{
    if (bars.empty())
        return {};
    const auto [first, last] = std::ranges::minmax(bars, {}, &Bars::step);
    return first.step == last.step ? "step " + groupedNumber(first.step)
                                   : groupedNumber(first.step) + "–" + groupedNumber(last.step);
}

std::vector<HistogramMap::Bars> HistogramMap::barsAt(const MediaPosition& mediaPosition, const Scale& y) const
{
    const int barCount = std::clamp(m_down / 3, 24, 60);
    std::vector<Bars> all;
    double longest = std::numeric_limits<double>::min();
    for (const RunHistograms& run : m_runs) {
        if (run.read.empty())
            continue;
        const auto& [step, distribution] =
            run.nearest(mediaPosition.stepIn(*run.shown.run, *run.series).value_or(run.read.back().first));
        all.push_back(
            {run.shown.run->id, run.shown.colour, step, distribution->shares(y.range().low, y.range().high, barCount)});
        longest = std::max(longest, std::ranges::max(all.back().lengths));
    }
    for (Bars& bars : all) {
        for (double& length : bars.lengths)
            length /= longest;
    }
    return all;
}

} // namespace stepwatch
