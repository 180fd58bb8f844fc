#include "stepwatch/export/report/svg_chart.h"

#include "stepwatch/plot/caption.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

namespace stepwatch {

namespace {

constexpr double svgWidth = svgPlotSize.columns;
constexpr double svgHeight = svgPlotSize.rows;
constexpr double svgBarsWidth = 120;

/// `inside` is clipped to the plot, whose top left corner is its origin.
std::string framedSvg(const Sketch::Axis& x, const Sketch::Axis& y, const std::string& title, const std::string& inside,
                      const std::string& beside = {})
{
    std::string svg =
        fmt::format(R"(<svg viewBox="-78 -10 {} {}" role="img" aria-label="{}">)",
                    svgWidth + 104 + (beside.empty() ? 0 : svgBarsWidth), svgHeight + 54, escapedMarkup(title)) +
        beside;
    for (const Tick& tick : x.ticks)
        svg += fmt::format(
            R"(<path class="grid" d="M{0:.1f} 0V{1}"/><text x="{0:.1f}" y="{1}" dy="17" text-anchor="middle">{2}</text>)",
            tick.share * svgWidth, svgHeight, escapedMarkup(tick.label));
    for (const Tick& tick : y.ticks)
        svg += fmt::format(
            R"(<path class="grid" d="M0 {0:.1f}H{1}"/><text x="-6" y="{0:.1f}" dy="4" text-anchor="end">{2}</text>)",
            (1 - tick.share) * svgHeight, svgWidth, escapedMarkup(tick.label));
    return svg +
           fmt::format(R"svg(<text x="{2}" y="{1}" dy="37" text-anchor="middle">{4}</text>)svg"
                       R"svg(<text transform="translate(-65 {3}) rotate(-90)" text-anchor="middle">{5}</text>)svg"
                       R"svg(<path class="axis" d="M0 0V{1}H{0}"/><svg width="{0}" height="{1}">{6}</svg></svg>)svg",
                       svgWidth, svgHeight, svgWidth / 2, svgHeight / 2, escapedMarkup(x.title), escapedMarkup(y.title),
                       inside);
}

std::string dashAttribute(int dashes)
{
    return dashes == 0 ? "" : fmt::format(R"( stroke-dasharray="{}")", fmt::join(dashPattern(dashes), " "));
}

std::string curveMarkup(const Plot& plot, const PlottedCurve& curve, const Switches& switches)
{
    const std::vector<Trace::Stroke>& strokes = curve.trace.strokes;
    const bool hasLine = plot.hasLines || curve.isSummary || !curve.trace.dense;
    std::string line;
    std::string band;
    std::string back;
    std::string spikes;
    for (std::size_t i = 0; i < strokes.size(); ++i) {
        const Trace::Stroke& stroke = strokes[i];
        const char move = stroke.joined ? 'L' : 'M';
        line += fmt::format("{}{:.1f} {:.1f}", move, stroke.x, stroke.line);
        band += fmt::format("{}{:.1f} {:.1f}", move, stroke.x, stroke.high);
        back.insert(0, fmt::format("L{:.1f} {:.1f}", stroke.x, stroke.low));
        const bool isLast = i + 1 == strokes.size() || !strokes[i + 1].joined;
        if (isLast)
            band += std::exchange(back, {}) + "Z";
        if (stroke.spike)
            spikes += fmt::format("M{:.1f} {:.1f}V{:.1f}", stroke.x, std::min(stroke.high, stroke.line),
                                  std::max(stroke.low, stroke.line));
        else if (isLast && !stroke.joined)
            spikes += fmt::format("M{:.1f} {:.1f}m-1 0h2v1h-2z", stroke.x, stroke.high);
    }
    for (const auto [from, to] : curve.abandoned ? std::vector<Interval>() : curve.trace.nonFinite)
        spikes += fmt::format("M{:.1f} 1H{:.1f}v2H{:.1f}z", from - 1, to + 1, from - 1);
    const std::string colour = cssColour(curve.colour);
    return fmt::format(
        R"(<g class="curve {}" stroke="{}"{}><title>{}{}</title><path d="{}" fill="{}" opacity="{}"/><path d="{}"{}/><path d="{}"/></g>)",
        switches.classOf(curve.runId), colour, curve.abandoned ? R"( opacity=".25")" : "", escapedMarkup(curve.label),
        curve.abandoned ? ", rolled back" : "", band, colour, hasLine ? 0.18 : 0.8, hasLine ? line : "",
        dashAttribute(curve.dashes), spikes);
}

/// One path for each shade of each run.
std::string mapMarkup(const LayerMap& map, const Switches& switches)
{
    const std::vector<std::uint32_t> palette = map.palette();
    const int across = map.cellsAcross();
    std::string svg;
    int stripe = 0;
    for (const LayerMap::Band& band : map.bands()) {
        const int top = stripe;
        std::map<std::uint8_t, std::string> paths;
        for (; stripe < top + map.stripes() / std::ssize(map.bands()); ++stripe) {
            const auto row = map.shades().begin() + std::ptrdiff_t{stripe} * across;
            for (auto from = row, to = row; from != row + across; from = to) {
                to = std::find_if(from, row + across, [&](std::uint8_t shade) { return shade != *from; });
                paths[*from] += fmt::format("M{} {}.5h{}", from - row, stripe, to - from);
            }
        }
        svg += fmt::format(
            R"svg(<g class="{}" shape-rendering="crispEdges" transform="scale({} {})"><title>{}</title>)svg",
            switches.classOf(band.shown.run->id), svgWidth / across, svgHeight / map.stripes(),
            escapedMarkup(band.shown.run->name));
        for (const auto& [shade, path] : paths)
            svg += fmt::format(R"(<path stroke="#{:06x}{:02x}" d="{}"/>)", palette[shade] & 0xFFFFFFU,
                               palette[shade] >> 24U, path);
        svg += fmt::format(R"(<path stroke="{}" stroke-width="4" d="M{} {}V{}"/></g>)", cssColour(band.shown.colour),
                           across, top, stripe);
    }
    return svg;
}

/// One path for each of a few opacities.
std::string densityMarkup(const HistogramMap& map, const Switches& switches)
{
    constexpr int levelWidth = 12;
    if (map.opacities().empty())
        return {};
    const auto levelOf = [](std::uint8_t opacity) { return opacity / levelWidth; };
    std::map<int, std::string> paths;
    for (int line = 0; line < map.cellsDown(); ++line) {
        const auto row = map.opacities().begin() + std::ptrdiff_t{line} * map.cellsAcross();
        for (auto from = row, to = row; from != row + map.cellsAcross(); from = to) {
            to = std::find_if(from, row + map.cellsAcross(),
                              [&](std::uint8_t other) { return levelOf(other) != levelOf(*from); });
            if (levelOf(*from) > 0)
                paths[levelOf(*from)] += fmt::format("M{} {}.5h{}", from - row, line, to - from);
        }
    }
    std::string svg =
        fmt::format(R"svg(<g class="{}" stroke="{}" shape-rendering="crispEdges" transform="scale({} {})">)svg",
                    switches.classOf(map.front()->run->id), cssColour(map.front()->colour),
                    svgWidth / map.cellsAcross(), svgHeight / map.cellsDown());
    for (const auto& [level, path] : paths)
        svg += fmt::format(R"(<path opacity="{:.2f}" d="{}"/>)", level * levelWidth / 255.0, path);
    return svg + "</g>";
}

/// To the right of the plot, on its y axis.
std::string barsMarkup(std::span<const HistogramMap::Bars> all, const Switches& switches)
{
    std::string svg = fmt::format(R"(<text x="{}" y="{}" dy="37">{}</text>)", svgWidth + 8, svgHeight,
                                  escapedMarkup(HistogramMap::stepsOf(all)));
    for (const HistogramMap::Bars& bars : all) {
        std::string path = fmt::format("M{} {}", svgWidth + 8, svgHeight);
        for (const double length : bars.lengths)
            path += fmt::format("H{:.1f}v{:.2f}", svgWidth + 8 + length * svgBarsWidth,
                                -svgHeight / static_cast<double>(bars.lengths.size()));
        svg += fmt::format(R"(<path class="{0}" stroke="{1}" fill="{1}" fill-opacity=".15" d="{2}H{3}"/>)",
                           switches.classOf(bars.runId), cssColour(bars.colour), path, svgWidth + 8);
    }
    return svg;
}

std::string marksMarkup(const PlottedChart& chart, const Switches& switches)
{
    const Plot& plot = chart.plot;
    std::string svg;
    int labels = 0;
    const auto upright = [&](double x, const std::string& label) {
        const bool goesLeft = x > svgWidth * 0.6;
        return fmt::format(R"(<path d="M{:.1f} 0V{}" stroke-dasharray="3 3"/>)", x, svgHeight) +
               (label.empty()
                    ? ""
                    : fmt::format(R"(<text x="{:.1f}" y="{}" text-anchor="{}">{}</text>)", x + (goesLeft ? -4 : 4),
                                  12 + 14 * (labels++ % 4), goesLeft ? "end" : "start", escapedMarkup(excerpt(label))));
    };
    for (const ChartMark& mark : chart.content.marks) {
        if (const double x = plot.x.shareOf(mark.x) * svgWidth; x >= 0 && x <= svgWidth)
            svg += fmt::format(
                R"(<g class="{}" stroke="{}"><title>{}</title>{}</g>)", switches.classOf(mark.spot.runId),
                cssColour(mark.colour), escapedMarkup(mark.text),
                mark.kind == ChartMark::Kind::Incident
                    ? fmt::format(R"(<circle cx="{:.1f}" cy="{}" r="2" stroke-width="3"/>)", x, svgHeight - 4)
                    : upright(x, mark.label));
    }
    for (const OffScaleMark& mark : plot.offScale)
        svg += fmt::format(R"(<path fill="{}" d="M{:.1f} {}l-4 {}h8z"><title>{}</title></path>)",
                           cssColour(mark.colour), mark.x, mark.above ? 0 : svgHeight, mark.above ? 6 : -6,
                           std::isnan(mark.extreme) ? "off the scale" : shortNumber(mark.extreme));
    for (const auto& [value, label, isUpright] : plot.references) {
        const std::string words = shortNumber(value) + " " + label;
        if (const double share = (isUpright ? plot.x : plot.y).shareOf(value); share >= 0 && share <= 1)
            svg +=
                R"(<g stroke="currentColor">)" +
                (isUpright
                     ? upright(share * svgWidth, words)
                     : fmt::format(
                           R"(<path d="M0 {0:.1f}H{1}" stroke-dasharray="3 3"/><text x="50" y="{0:.1f}" dy="-4">{2}</text>)",
                           (1 - share) * svgHeight, svgWidth, escapedMarkup(words))) +
                "</g>";
    }
    return svg;
}

std::string keyMarkup(const Caption::Key& key)
{
    const std::string colour = key.colour ? cssColour(*key.colour) : "currentColor";
    const std::string sample = key.mark == ChartMark::Kind::Incident
                                   ? R"(<circle cx="13" cy="5" r="2" stroke-width="3"/>)"
                                   : fmt::format(R"(<path d="M0 5h26" stroke-width="{}"{}/>)",
                                                 key.isShade ? 10
                                                 : key.mark  ? 1
                                                             : 2,
                                                 dashAttribute(key.mark ? 2 : key.dashes));
    return fmt::format(R"(<span><svg class="key" viewBox="0 0 26 10" stroke="{}">{}</svg>{}</span> )", colour, sample,
                       escapedMarkup(key.label));
}

std::string sketchPath(std::span<const Sketch::Place> places)
{
    std::string path;
    for (const auto [x, y] : places)
        path += fmt::format("{}{:.1f} {:.1f}", path.empty() ? 'M' : 'L', x * svgWidth, (1 - y) * svgHeight);
    return path;
}

} // namespace

std::string captionedFigure(const std::string& title, const std::string& remarks, const std::string& body)
{
    return fmt::format("<figure><figcaption><b>{}</b><small>{}</small></figcaption>{}</figure>\n", escapedMarkup(title),
                       escapedMarkup(remarks), body);
}

std::string figureMarkup(const PlottedChart& chart, const Switches& switches)
{
    const Plot& plot = chart.plot;
    const Caption caption = Caption::of(chart);
    std::string inside = plot.map ? mapMarkup(*plot.map, switches) : "";
    std::string beside;
    if (plot.histograms) {
        inside = densityMarkup(*plot.histograms, switches);
        beside = barsMarkup(plot.histograms->barsAt(chart.moment, plot.y), switches);
    }
    for (const PlottedCurve& curve : plot.curves)
        inside += curveMarkup(plot, curve, switches);
    std::string keys;
    for (const Caption::Key& key : caption.legend) {
        // The page's switches are the key to its runs and groups.
        if (!key.isRun && !key.isCategory)
            keys += keyMarkup(key);
    }
    return captionedFigure(caption.title, caption.remarks,
                           framedSvg({caption.xTitle, plot.xTicks}, {caption.yTitle, plot.yTicks}, caption.title,
                                     inside + marksMarkup(chart, switches), beside) +
                               "<p>" + keys + "</p>");
}

std::string figureMarkup(const Sketch& sketch, const Switches& switches)
{
    const auto colourOf = [](const std::optional<Colour>& colour) {
        return colour ? cssColour(*colour) : "currentColor";
    };
    std::string inside;
    for (const Sketch::Band& band : sketch.bands) {
        std::vector outline = band.lower;
        outline.insert(outline.end(), band.upper.rbegin(), band.upper.rend());
        inside += fmt::format(R"(<path d="{}" fill="{}" opacity=".15"/>)", sketchPath(outline), colourOf(band.colour));
    }
    std::string keys;
    for (const Sketch::Line& line : sketch.lines) {
        inside += fmt::format(R"(<path class="{}" d="{}" stroke="{}"{}/>)", switches.classOf(line.runId),
                              sketchPath(line.places), colourOf(line.colour), dashAttribute(line.isDashed ? 1 : 0));
        keys += line.label.empty() ? "" : keyMarkup({{line.label, line.colour, line.isDashed ? 1 : 0}});
    }
    for (const Sketch::Dot& dot : sketch.dots)
        inside +=
            fmt::format(R"(<circle class="{}" cx="{:.1f}" cy="{:.1f}" r="4" fill="{}"><title>{}</title></circle>)",
                        switches.classOf(dot.runId), dot.place.x * svgWidth, (1 - dot.place.y) * svgHeight,
                        colourOf(dot.colour), escapedMarkup(dot.words));
    return captionedFigure(sketch.title, sketch.remarks,
                           framedSvg(sketch.x, sketch.y, sketch.title, inside) + "<p>" + keys + "</p>");
}

} // namespace stepwatch
