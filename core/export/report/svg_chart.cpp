#include "stepwatch/export/report/svg_chart.h"

#include "stepwatch/base/text/unicode.h"
#include "stepwatch/export/report/svg_shapes.h"
#include "stepwatch/plot/annotations.h"
#include "stepwatch/plot/drawing.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace stepwatch {

namespace {

constexpr Extent svgArea{svgPlotSize.columns, svgPlotSize.rows};
constexpr double svgBarsWidth = 120;
const FontMeasure svgFont{18, svgTextWidth};

/// `inside` is clipped to the plot, and `over` is not.
std::string axesAround(const Sketch::Axis& x, const Sketch::Axis& y, Extent area, const std::string& inside,
                       const std::string& over = {})
{
    std::string svg;
    for (const Tick& tick : x.ticks)
        svg += fmt::format(R"(<path class="grid" stroke="#e3e6ea" d="M{0:.1f} 0V{1}"/>)"
                           R"(<text x="{0:.1f}" y="{1}" dy="17" text-anchor="middle">{2}</text>)",
                           tick.share * area.width, area.height, escapedMarkup(tick.label));
    for (const Tick& tick : y.ticks)
        svg += fmt::format(R"(<path class="grid" stroke="#e3e6ea" d="M0 {0:.1f}H{1}"/>)"
                           R"(<text x="-6" y="{0:.1f}" dy="4" text-anchor="end">{2}</text>)",
                           (1 - tick.share) * area.height, area.width, escapedMarkup(tick.label));
    // The inner size is in a style too, since a notebook's style sheet sets the height of every `svg` element.
    return svg + fmt::format(R"svg(<text x="{2}" y="{1}" dy="37" text-anchor="middle">{4}</text>)svg"
                             R"svg(<text transform="translate(-65 {3}) rotate(-90)" text-anchor="middle">{5}</text>)svg"
                             R"svg(<path class="axis" fill="none" stroke="#5b6470" d="M0 0V{1}H{0}"/>)svg"
                             R"svg(<svg width="{0}" height="{1}" style="width:{0}px;height:{1}px">{6}</svg>{7})svg",
                             area.width, area.height, area.width / 2, area.height / 2, escapedMarkup(x.title),
                             escapedMarkup(y.title), inside, over);
}

std::string framedSvg(const std::string& title, const std::string& elements, double roomBeside = 0)
{
    return fmt::format(R"(<svg viewBox="{} {} {} {}" role="img" aria-label="{}">{}</svg>)", -svgMargins.left,
                       -svgMargins.top, svgMargins.left + svgArea.width + svgMargins.right + roomBeside,
                       svgMargins.top + svgArea.height + svgMargins.bottom, escapedMarkup(title), elements);
}

/// One path for each shade of each run.
std::string mapMarkup(const LayerMap& map, Extent area, const Switches& switches)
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
            switches.classOf(band.shown.run->id), area.width / across, area.height / map.stripes(),
            escapedMarkup(band.shown.name()));
        for (const auto& [shade, path] : paths)
            svg += fmt::format(R"(<path stroke="#{:06x}{:02x}" d="{}"/>)", palette[shade] & 0xFFFFFFU,
                               palette[shade] >> 24U, path);
        svg += "</g>";
    }
    return svg;
}

/// One path for each of a few opacities.
std::string densityMarkup(const HistogramMap& map, Extent area, const Switches& switches)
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
                    area.width / map.cellsAcross(), area.height / map.cellsDown());
    for (const auto& [level, path] : paths)
        svg += fmt::format(R"(<path opacity="{:.2f}" d="{}"/>)", level * levelWidth / 255.0, path);
    return svg + "</g>";
}

std::string keyMarkup(const Caption::Key& key)
{
    return fmt::format(R"(<span><svg class="key" viewBox="0 0 26 10">{}</svg>{}</span> )",
                       shapesMarkup(std::array{sampleOf(key, {26, 10})}, {}), escapedMarkup(key.label));
}

} // namespace

double svgTextWidth(const std::string& text)
{
    constexpr char32_t firstWideCharacter = 0x2E80;
    double width = 0;
    for (std::string_view rest = text; !rest.empty();)
        width += takeCharacter(rest) < firstWideCharacter ? 8.5 : 15;
    return width;
}

double svgRoomBeside(const Plot& plot)
{
    return plot.map ? roomForScale(*plot.map, svgFont) : plot.histograms ? svgBarsWidth : 0;
}

std::string plotElements(const PlottedChart& chart, const Caption& caption, const Switches& switches)
{
    const Plot& plot = chart.plot;
    const Extent area{static_cast<double>(plot.columns), static_cast<double>(plot.rows)};
    std::string inside = plot.map ? mapMarkup(*plot.map, area, switches) : "";
    std::string over = plot.map ? shapesMarkup(bandKeysOf(*plot.map, area), switches) +
                                      shapesMarkup(scaleOf(*plot.map, area, svgFont), switches)
                                : "";
    if (plot.histograms) {
        const std::vector<HistogramMap::Bars> bars = plot.histograms->barsAt(chart.mediaPosition, plot.y);
        inside = densityMarkup(*plot.histograms, area, switches);
        over = shapesMarkup(barsOf(bars, area, svgBarsWidth), switches) +
               fmt::format(R"(<text x="{}" y="{}" dy="37">{}</text>)", area.width + gapBeforeBars, area.height,
                           escapedMarkup(HistogramMap::stepsOf(bars)));
    }
    inside += shapesMarkup(drawingOf(plot, chart.content.marks, {.hasTooltips = true}).shapes, switches);
    over += shapesMarkup(annotationsOf(plot, chart.content.marks, area, svgFont), switches);
    return axesAround({caption.xTitle, plot.xTicks}, {caption.yTitle, plot.yTicks}, area, inside, over);
}

std::string plotElements(const Sketch& sketch, Extent area, const Switches& switches)
{
    return axesAround(sketch.x, sketch.y, area, shapesMarkup(shapesOf(sketch, area), switches));
}

std::string captionedFigure(const std::string& title, const std::string& remarks, const std::string& body)
{
    return fmt::format("<figure><figcaption><b>{}</b><small>{}</small></figcaption>{}</figure>\n", escapedMarkup(title),
                       escapedMarkup(remarks), body);
}

std::string figureMarkup(const PlottedChart& chart, const Switches& switches)
{
    const Caption caption = Caption::of(chart);
    std::string keys;
    for (const Caption::Key& key : caption.legend) {
        // The page's switches are the key to its runs and groups.
        if (!key.isRun && !key.isCategory)
            keys += keyMarkup(key);
    }
    return captionedFigure(caption.title, caption.remarks,
                           framedSvg(caption.title, plotElements(chart, caption, switches), svgRoomBeside(chart.plot)) +
                               "<p>" + keys + "</p>");
}

std::string figureMarkup(const Sketch& sketch, const Switches& switches)
{
    std::string keys;
    for (const Sketch::Line& line : sketch.lines)
        keys += line.label.empty() ? "" : keyMarkup({{line.label, line.colour, line.isDashed ? 1 : 0}});
    return captionedFigure(sketch.title, sketch.remarks,
                           framedSvg(sketch.title, plotElements(sketch, svgArea, switches)) + "<p>" + keys + "</p>");
}

} // namespace stepwatch
