#include "stepwatch/plot/layer_map.h"

#include "stepwatch/analysis/statistics.h"
#include "stepwatch/base/os/parallel.h"
#include "stepwatch/model/metric_names.h"
#include "stepwatch/model/system_metrics.h"
#include "stepwatch/plot/system_charts.h"

#include <fmt/format.h>

#include <set>

#include <re2/re2.h>

namespace stepwatch {
namespace {

constexpr std::size_t mostBands = 6;
constexpr int mostCells = 48'000;

/// The median of a sample, and how far the sample typically lies from it.
std::pair<double, double> usualAndSpread(const Series& series)
{
    const std::size_t count = std::min<std::size_t>(series.size(), 63);
    std::vector<double> sample;
    for (std::size_t i = 0; i < count; ++i) {
        if (const double value = series.value(i * series.size() / count); std::isfinite(value))
            sample.push_back(value);
    }
    if (sample.empty())
        return {0, 1};
    const auto middle = sample.begin() + std::ssize(sample) / 2;
    std::ranges::nth_element(sample, middle);
    const double usual = *middle;
    for (double& value : sample)
        value = std::abs(value - usual);
    std::ranges::nth_element(sample, middle);
    // That factor makes it the standard deviation of normal noise.
    return {usual, std::max({1.4826 * *middle, 1e-3 * std::abs(usual), 1e-300})};
}

/// Finds the range of points in each cell. If cells hold many points, their edges move by up to a quarter of a cell to
/// align with the pyramid's blocks. A cell between two points gets the earlier one.
class CellRanges {
public:
    CellRanges(const Series& series, std::span<const Step> edges)
        : m_series(series), m_edges(edges), m_first(series.lowerBound(edges.front())),
          m_end(series.lowerBound(edges.back()))
    {}

    bool isInView() const { return m_first < m_series.size() && m_end > 0; }

    /// Cells must be asked for in order.
    std::pair<std::size_t, std::size_t> of(std::size_t cell)
    {
        const std::size_t from = cell == m_nextCell ? m_nextStart : edge(cell);
        m_nextCell = cell + 1;
        m_nextStart = edge(m_nextCell);
        return {from == m_nextStart && from > 0 && from < m_series.size() ? from - 1 : from, m_nextStart};
    }

private:
    std::size_t edge(std::size_t cell) const
    {
        const std::size_t exact = m_series.lowerBound(m_edges[cell]);
        if (exact == m_first || exact == m_end || m_grain == 1)
            return exact;
        return std::clamp((exact + m_grain / 2) & ~(m_grain - 1), m_first, m_end);
    }

    /// The block size to align cells with. It applies only to equally wide cells, so not on a logarithmic axis.
    std::size_t grain() const
    {
        const auto widthOf = [&](std::size_t cell) {
            return static_cast<double>(m_edges[cell + 1]) - static_cast<double>(m_edges[cell]);
        };
        const std::size_t cells = m_edges.size() - 1;
        return std::abs(widthOf(0) - widthOf(cells - 1)) <= 1 ? PointLog::grainWithin((m_end - m_first) / cells / 2)
                                                              : 1;
    }

    const Series& m_series;
    std::span<const Step> m_edges;
    std::size_t m_first;
    std::size_t m_end;
    std::size_t m_grain = grain();
    std::size_t m_nextCell = 0;
    std::size_t m_nextStart = m_first;
};

} // namespace

LayerMap::LayerMap(const Chart& chart, std::span<const ShownRun> runs, const XAxis& axis, const Scale& x, int columns,
                   int rows, int labelRows, ChartContent& content)
    : m_family(Family::named(chart.curves.front().pattern)), m_sample(sampleShownOn(chart)),
      m_showsDeparture(chart.colouring == Chart::Colouring::Automatic
                           ? isLossOrGradientNorm(chart.curves.front().pattern)
                           : chart.colouring == Chart::Colouring::Departure),
      m_x(x)
{
    chooseBands(runs, axis, rows, labelRows, content);
    if (m_bands.empty())
        return;
    m_stripesPerBand = std::clamp(rows / static_cast<int>(m_bands.size()), 1, static_cast<int>(m_numbers.size()));
    m_cells = std::clamp(mostCells / static_cast<int>(m_layers.size()), std::min(columns, 64), columns);
    for (Band& band : m_bands)
        band.edges = edgesOn(band.axis);
    for (Layer& layer : m_layers) {
        if (!layer.metric)
            continue;
        std::tie(layer.usual, layer.spread) = usualAndSpread(layer.metric->points);
        m_goesByRatio = m_goesByRatio && layer.usual > 0 && !(layer.metric->outline.min < 0);
    }

    const auto width = static_cast<std::size_t>(m_cells);
    std::vector<Extreme> extremes(width * static_cast<std::size_t>(stripes()));
    static HelperThreads helpers;
    helpers.forEach(static_cast<std::size_t>(stripes()), [&](std::size_t stripe) {
        findExtremes(static_cast<int>(stripe), std::span(extremes).subspan(stripe * width, width));
    });
    shade(extremes);
}

void LayerMap::chooseBands(std::span<const ShownRun> runs, const XAxis& axis, int rows, int labelRows,
                           ChartContent& content)
{
    std::set<int> numbers;
    std::vector<std::pair<int, Band>> candidates;
    std::vector<std::string> lackingAxis;
    for (const ShownRun& shown : runs) {
        MetricPtr member;
        for (const MetricPtr& metric : shown.run->startingWith(m_family.prefix)) {
            if (const std::optional<int> number = m_family.numberIn(metric->name)) {
                numbers.insert(*number);
                member = metric;
            }
        }
        const auto isInFamily = [&](const Incident& incident) {
            return m_family.numberIn(incident.metric).has_value();
        };
        const std::optional<RunAxis> placed = RunAxis::of(*shown.run, axis);
        if (member && (placed || RunAxis::of(*shown.run, axis, member)))
            candidates.emplace_back(shown.isSelected                                         ? 0
                                    : std::ranges::any_of(*shown.run->incidents, isInFamily) ? 1
                                                                                             : 2,
                                    Band{shown, placed.value_or(RunAxis())});
        else if (member)
            lackingAxis.push_back(shown.run->name);
    }
    if (!lackingAxis.empty())
        content.notes.push_back(fmt::format("no {} in {}", axis.title(), joined(lackingAxis, ", ")));
    if (candidates.empty())
        return;

    m_numbers.assign(numbers.begin(), numbers.end());
    const auto bandRowsWith = [&](int rowsPerLayer) {
        return std::max({rowsPerLayer * static_cast<int>(numbers.size()), 34, 2 * labelRows});
    };
    // A layer gets two rows, unless one row makes room for every run.
    const bool isThin = !m_sample.empty() || bandRowsWith(1) * std::ssize(candidates) <= rows;
    const int bandRows = bandRowsWith(isThin ? 1 : 2);
    const std::size_t room = std::clamp<std::size_t>(static_cast<std::size_t>(rows / bandRows), 1, mostBands);
    if (candidates.size() > room) {
        content.notes.push_back(fmt::format("{} of {} runs; select one to see it", room, candidates.size()));
        std::ranges::stable_sort(candidates, {}, &std::pair<int, Band>::first);
        candidates.resize(room);
    }
    for (auto& [urgency, band] : candidates) {
        const std::size_t start = m_layers.size();
        m_layers.resize(start + m_numbers.size());
        for (const MetricPtr& metric : band.shown.run->startingWith(m_family.prefix)) {
            const std::optional<int> number = m_family.numberIn(metric->name);
            if (!number)
                continue;
            Layer& layer = m_layers[start + static_cast<std::size_t>(std::ranges::lower_bound(m_numbers, *number) -
                                                                     m_numbers.begin())];
            if (metric->hasOwnClock)
                layer.ownAxis = RunAxis::of(*band.shown.run, axis, metric);
            layer.metric = metric->hasOwnClock && !layer.ownAxis ? nullptr : metric;
            m_limit = std::max(m_limit, limitOf(*band.shown.run, metric->name));
        }
        const std::size_t earlierMarks = content.marks.size();
        if (RunAxis::of(*band.shown.run, axis))
            addMarks(band.shown, band.axis, {}, content.marks);
        const double height = 1 / static_cast<double>(candidates.size());
        const double top = static_cast<double>(m_bands.size()) * height;
        for (ChartMark& mark : std::span(content.marks).subspan(earlierMarks))
            mark.band = {top, top + height};
        content.legend.push_back(
            {.label = band.shown.name(), .colour = band.shown.colour, .name = band.shown.run->name});
        m_bands.push_back(std::move(band));
    }
}

std::span<const LayerMap::Layer> LayerMap::layersOf(int stripe) const
{
    const auto startOf = [&](int which) {
        return static_cast<std::size_t>(which) * m_numbers.size() / static_cast<std::size_t>(m_stripesPerBand);
    };
    return std::span(m_layers).subspan(startOf(stripe), startOf(stripe + 1) - startOf(stripe));
}

std::vector<Step> LayerMap::edgesOn(const RunAxis& axis) const
{
    std::vector<Step> edges;
    for (int cell = 0; cell <= m_cells; ++cell)
        edges.push_back(axis.stepFrom(m_x.valueAt(static_cast<double>(cell) / m_cells)));
    return edges;
}

/// Splits a layer's points at gaps. Surviving parts come before abandoned ones.
std::vector<LayerMap::Part> LayerMap::partsOf(const Layer& layer, const Band& band) const
{
    if (!layer.metric)
        return {};
    std::vector<Part> parts;
    const RunAxis& own = layer.ownAxis ? *layer.ownAxis : band.axis;
    const std::vector<Step> edges = layer.ownAxis ? edgesOn(own) : band.edges;
    for (Series& points : splitAtGaps(own.clip(layer.metric->points), own.withGapsOfAxis(layer.metric->gaps)))
        parts.push_back({std::move(points), edges});
    const std::vector<Series>& branches = layer.metric->abandoned;
    for (const auto& [axis, branch] : placeBranches(branches, own, branches.size())) {
        for (Series& points : splitAtGaps(branch, axis.withGapsOfAxis(layer.metric->abandonedGaps)))
            parts.push_back({std::move(points), edgesOn(axis), true});
    }
    return parts;
}

LayerMap::Extreme LayerMap::extremeIn(const Layer& layer, const Series& series, std::size_t from, std::size_t to) const
{
    if (from >= to)
        return {};
    const Summary summary = series.summarise(from, to);
    if (summary.finite < to - from)
        return {notANumber, infinity, &layer};
    const double up = m_goesByRatio ? summary.max / layer.usual : (summary.max - layer.usual) / layer.spread;
    // A zero would otherwise outweigh every spike.
    const double down = m_goesByRatio ? layer.usual / std::max(summary.min, layer.usual / 8)
                                      : (layer.usual - summary.min) / layer.spread;
    constexpr double furthest = std::numeric_limits<double>::max();
    return {up >= down ? summary.max : summary.min, std::min(std::max(up, down), furthest), &layer};
}

/// How far `value` is from the layer's usual value, in doublings or in spreads.
double LayerMap::departureOf(const Layer& layer, double value) const
{
    return m_goesByRatio ? std::log2(static_cast<float>(std::max(value, 0.0) / layer.usual))
                         : (value - layer.usual) / layer.spread;
}

void LayerMap::findExtremes(int stripe, std::span<Extreme> cells) const
{
    const Band& band = m_bands[static_cast<std::size_t>(stripe / m_stripesPerBand)];
    for (const Layer& layer : layersOf(stripe)) {
        for (const auto& [series, edges, abandoned] : partsOf(layer, band)) {
            CellRanges ranges(series, edges);
            for (std::size_t cell = 0; cell < cells.size() && ranges.isInView(); ++cell) {
                const auto [from, to] = ranges.of(cell);
                if (const Extreme extreme = extremeIn(layer, series, from, to); extreme.reach > cells[cell].reach)
                    cells[cell] = extreme;
            }
        }
    }
}

void LayerMap::shade(std::span<const Extreme> extremes)
{
    std::vector<double> levels(extremes.size(), notANumber);
    Summary all;
    for (std::size_t i = 0; i < extremes.size(); ++i) {
        const Extreme& extreme = extremes[i];
        m_hasNonFinite = m_hasNonFinite || std::isinf(extreme.reach);
        if (!std::isnan(extreme.value))
            all.add(levels[i] = m_showsDeparture ? departureOf(*extreme.layer, extreme.value) : extreme.value);
    }
    const MapScale scale = !m_showsDeparture && !m_sample.empty() ? MapScale::forSamples(all, m_sample, m_limit)
                           : !m_showsDeparture                    ? MapScale::forValues(all)
                           : m_goesByRatio                        ? MapScale::forDoublings(all)
                                                                  : MapScale::forSpreads(all);
    m_shades.resize(extremes.size());
    for (std::size_t i = 0; i < extremes.size(); ++i)
        m_shades[i] = extremes[i].reach < 0 ? noPoint : std::isnan(levels[i]) ? notFinite : scale.shadeOf(levels[i]);
    if (all.finite > 0)
        m_scaleKeys = scale.keys;
}

std::vector<std::uint32_t> LayerMap::palette() const
{
    return mapPalette(m_showsDeparture);
}

std::vector<Tick> LayerMap::ticks(int count) const
{
    std::vector<Tick> ticks;
    const std::size_t layers = m_numbers.size();
    const std::size_t perBand =
        std::max<std::size_t>(1, static_cast<std::size_t>(count) / std::max<std::size_t>(m_bands.size(), 1));
    const std::size_t stride =
        std::min(std::bit_ceil((layers + perBand - 1) / perBand), std::max<std::size_t>(layers / 2, 1));
    for (std::size_t row = m_layers.size(); row-- > 0;) {
        // A tick that is too near the next band's first tick is left out.
        if (const std::size_t place = row % layers;
            place % stride == 0 && (place == 0 || 2 * (layers - place) > stride))
            ticks.push_back({1 - (static_cast<double>(row) + 0.5) / static_cast<double>(m_layers.size()),
                             std::to_string(m_numbers[place])});
    }
    return ticks;
}

std::string LayerMap::rowTitle() const
{
    if (const std::optional<SampleName> sample = SampleName::of(m_sample))
        return sample->quantity->kind == DeviceKind::Gpu ? "GPU" : "node";
    static const RE2 lastWord(R"((\pL+)\PL*$)");
    std::string word;
    RE2::PartialMatch(m_family.prefix, lastWord, &word);
    // GPT-2 calls its layers `h`.
    if (isOneOf(word, {"h", "layers", "blocks", "experts", "heads"}))
        return word == "h" ? "layer" : word.substr(0, word.size() - 1);
    return word.empty() ? "number" : word;
}

std::optional<LayerMap::Cell> LayerMap::cellAt(double across, double down) const
{
    if (m_bands.empty() || !(across >= 0 && across < 1 && down >= 0 && down < 1))
        return std::nullopt;
    const auto stripe = static_cast<int>(down * stripes());
    const Band& band = m_bands[static_cast<std::size_t>(stripe / m_stripesPerBand)];
    std::optional<Cell> cell;
    double furthest = -1;
    for (const Layer& layer : layersOf(stripe)) {
        for (const auto& [series, edges, abandoned] : partsOf(layer, band)) {
            const auto [from, to] = CellRanges(series, edges).of(static_cast<std::size_t>(across * m_cells));
            const Extreme extreme = extremeIn(layer, series, from, to);
            if (extreme.reach <= furthest)
                continue;
            furthest = extreme.reach;
            const std::string usual = valueText(m_sample, layer.usual, 3);
            const bool hasRatio = m_goesByRatio && !std::isnan(extreme.value) && m_sample.empty();
            cell = {&band, layer.metric, series.at(indexOfExtreme(series, from, to, extreme.value)), abandoned,
                    hasRatio ? fmt::format("{} times its usual {}", shortNumber(extreme.value / layer.usual, 3), usual)
                             : "usually " + usual};
        }
    }
    return cell;
}

} // namespace stepwatch
