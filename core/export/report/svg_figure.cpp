#include "stepwatch/export/report/svg_figure.h"

#include "stepwatch/base/text/unicode.h"
#include "stepwatch/export/report/svg_chart.h"
#include "stepwatch/export/report/svg_shapes.h"
#include "stepwatch/plot/drawing.h"
#include "stepwatch/plot/media/sheet.h"

#include <fmt/format.h>

#include <variant>

namespace stepwatch {
namespace {

/// A figure is laid out for a font of 15 px, and scaled as a whole for any other size.
constexpr double svgFontPixels = 15;
constexpr double svgLineHeight = 20;
constexpr double svgIndent = 12;
constexpr double svgPixelsPerMillimetre = 96 / 25.4;

/// `text`, with its middle left out if it is wider than `room`. The names of runs tend to differ at their ends.
std::string fittedSvgText(const std::string& text, double room)
{
    std::string whole = printable(asUtf8(text));
    if (svgTextWidth(whole) <= room)
        return whole;
    const double overall = svgTextWidth(whole);
    const double half = (room - svgTextWidth("…")) / 2;
    std::string head;
    std::string tail;
    double passed = 0;
    for (std::string_view rest = whole; !rest.empty();) {
        const std::string_view before = rest;
        takeCharacter(rest);
        const std::string character(before.substr(0, before.size() - rest.size()));
        if (passed + svgTextWidth(character) <= half)
            head += character;
        else if (overall - passed <= half)
            tail += character;
        passed += svgTextWidth(character);
    }
    return head + "…" + tail;
}

/// Keys in lines from the origin downwards.
struct SvgLegend {
    std::string elements;
    int lines = 0;
    std::size_t unlisted = 0;

    SvgLegend(std::span<const Caption::Key> keys, double width, int mostLines)
    {
        constexpr double sampleRoom = 32;
        constexpr double gap = 14;
        const double roomForCount = svgTextWidth("and 1,000 more");
        double x = infinity;
        const auto place = [&](const std::string& inside) {
            elements += fmt::format(R"svg(<g transform="translate({:.1f} {})">{}</g>)svg", x,
                                    (lines - 1) * svgLineHeight, inside);
        };
        for (std::size_t i = 0; i < keys.size(); ++i) {
            const std::string label = fittedSvgText(keys[i].label, width - sampleRoom);
            const double needed = sampleRoom + svgTextWidth(label);
            if (x + needed > width && lines < mostLines) {
                x = 0;
                lines += 1;
            }
            if (lines == mostLines && x + needed + (i + 1 < keys.size() ? gap + roomForCount : 0) > width) {
                unlisted = keys.size() - i;
                place(fmt::format(R"(<text y="10">and {} more</text>)", groupedNumber(static_cast<Step>(unlisted))));
                return;
            }
            place(shapesMarkup(std::array{sampleOf(keys[i], {26, 10})}, {}) +
                  fmt::format(R"(<text x="{}" y="10">{}</text>)", sampleRoom, escapedMarkup(label)));
            x += needed + gap;
        }
    }
};

struct SvgGrid {
    int columns = 1;
    int rows = 1;
    Extent panel;     ///< Unless `isFixed`, a row of panels grows by its legends.
    double scale = 1; ///< From the layout to pixels.
    bool isFixed = false;

    SvgGrid(std::size_t count, const FigureStyle& style) : isFixed(style.size.has_value())
    {
        const auto panels = static_cast<int>(std::max<std::size_t>(count, 1));
        const bool isPrinted = isFixed && style.size->isInMillimetres;
        columns = panels > 1 && (!isFixed || style.size->width * panels > 2 * style.size->height) ? 2 : 1;
        rows = (panels + columns - 1) / columns;
        scale = style.fontSize.value_or(isPrinted ? 7 : 9) / 0.75 / svgFontPixels;
        panel = columns == 1 ? Extent{860, 440} : Extent{600, 340};
        if (isFixed) {
            const double unit = (isPrinted ? svgPixelsPerMillimetre : 1) / scale;
            panel = {style.size->width * unit / columns, style.size->height * unit / rows};
        }
    }
};

struct SvgPanel {
    std::variant<PlottedChart, Sketch> drawn;

    Caption caption(const FigureStyle& style) const
    {
        Caption caption;
        if (const Sketch* const sketch = std::get_if<Sketch>(&drawn)) {
            caption = {sketch->title, sketch->remarks, sketch->x.title, sketch->y.title, {}};
            for (const Sketch::Line& line : sketch->lines) {
                const auto text = style.legendTexts.find(line.label);
                if (!line.label.empty())
                    caption.legend.push_back({{.label = text == style.legendTexts.end() ? line.label : text->second,
                                               .colour = line.colour,
                                               .dashes = line.isDashed ? 1 : 0,
                                               .name = line.label}});
            }
        } else {
            caption = Caption::of(std::get<PlottedChart>(drawn), style.legendTexts);
        }
        caption.title = style.title.value_or(caption.title);
        caption.remarks = style.title && style.title->empty() ? "" : caption.remarks;
        caption.xTitle = style.xLabel.value_or(caption.xTitle);
        caption.yTitle = style.yLabel.value_or(caption.yTitle);
        return caption;
    }

    /// The axes and curves, filling `room` from the origin. Call it once.
    std::string elements(const Caption& caption, Extent room)
    {
        PlottedChart* const chart = std::get_if<PlottedChart>(&drawn);
        const PlotSize size = plotSizeIn({room.width - (chart ? svgRoomBeside(chart->plot) : 0), room.height});
        if (chart != nullptr) {
            chart->plot = stretched(std::move(chart->plot), size.columns, size.rows);
            return plotElements(*chart, caption, {});
        }
        Sketch& sketch = std::get<Sketch>(drawn);
        sketch.x.title = caption.xTitle;
        sketch.y.title = caption.yTitle;
        return plotElements(sketch, {static_cast<double>(size.columns), static_cast<double>(size.rows)}, {});
    }

    static PlotSize plotSizeIn(Extent room)
    {
        const auto whole = [](double length) { return static_cast<int>(std::clamp(length, 40.0, 4000.0)); };
        return {whole(room.width - svgMargins.left - svgMargins.right),
                whole(room.height - svgMargins.top - svgMargins.bottom)};
    }
};

std::vector<SvgPanel> plotSvgPanels(const Presentation& presentation, std::span<const Chart> charts, Extent room,
                                    SvgFigure& figure)
{
    std::span<const ShownRun> runs = presentation.shown;
    std::string leftOut;
    if (const std::size_t most = SvgFigure::mostCurves / std::max<std::size_t>(charts.size(), 1);
        runs.size() > most && !runs.front().isGrouped) {
        leftOut = fmt::format("only the first {} of {}", most, counted(runs.size(), "run"));
        figure.warnings.push_back(leftOut + " are drawn; filter or group the runs, or draw fewer metrics");
        runs = runs.first(most);
    }
    const PlotSettings& settings = presentation.view.plot;
    std::vector<SvgPanel> panels;
    std::set<std::string> drawnMarks;
    for (const Chart& chart : charts) {
        if (!chart.hasAxes()) {
            Sketch sketch =
                sketchOfCurves(ReadMedia::of(ChosenMedia::of(chart, runs, MediaPosition::on(chart, settings))));
            figure.isBlank = figure.isBlank && sketch.isEmpty();
            panels.push_back({std::move(sketch)});
            continue;
        }
        // The labels of ticks are larger here than in the window, so they stand further apart.
        PlotSize size = SvgPanel::plotSizeIn(room);
        size.pixelRatio = 1.3;
        PlottedChart plotted = plotChart(chart, runs, settings, size);
        abbreviateRepeats(plotted.content.marks, drawnMarks);
        figure.isBlank = figure.isBlank && plotted.content.curves.empty() && !plotted.plot.hasData();
        for (const std::string& note : plotted.plot.notes)
            figure.warnings.push_back(plotted.content.title + ": " + note);
        if (!leftOut.empty())
            plotted.plot.notes.insert(plotted.plot.notes.begin(), leftOut);
        panels.push_back({std::move(plotted)});
    }
    return panels;
}

Result<void> renameSvgKeys(std::span<const SvgPanel> panels, std::span<const std::string> renames, FigureStyle& style)
{
    std::vector<LegendKey> entries;
    std::set<std::string> names;
    for (const SvgPanel& panel : renames.empty() ? panels.first(0) : panels) {
        for (const Caption::Key& key : panel.caption({}).legend) {
            if (names.insert(key.name).second)
                entries.push_back(key);
        }
    }
    for (const std::string& rename : renames) {
        const auto entry = parseLegendText(rename, entries);
        if (!entry)
            return failure("--rename: " + entry.error().message);
        style.legendTexts[entry->first] = entry->second;
    }
    return {};
}

/// Appends a panel with its top left corner at `corner`, and returns its height.
double addSvgPanel(SvgPanel& panel, Vertex corner, const SvgGrid& grid, const FigureStyle& style, SvgFigure& figure)
{
    Caption caption = panel.caption(style);
    if (style.legend == FigureStyle::Legend::None)
        caption.legend.clear();
    const double width = grid.panel.width - 2 * svgIndent;
    const SvgLegend legend(caption.legend, width,
                           grid.isFixed ? std::max(1, static_cast<int>(grid.panel.height / 4 / svgLineHeight)) : 6);
    if (legend.unlisted > 0)
        figure.warnings.push_back(
            fmt::format("{}: the legend has no room for {} of its entries; filter or group the runs", caption.title,
                        legend.unlisted));
    const double legendHeight = legend.lines * svgLineHeight + svgIndent / 2;
    const double height = grid.panel.height + (grid.isFixed ? 0 : legendHeight);
    const double top = caption.title.empty() ? 0 : 2 * svgLineHeight;
    const auto heading = [&](const std::string& text, int line, std::string_view looks, double room) {
        return text.empty() ? ""
                            : fmt::format(R"(<text x="{}" y="{}" {}>{}</text>)", corner.x + svgIndent,
                                          corner.y + line * (svgLineHeight - 1), looks,
                                          escapedMarkup(fittedSvgText(text, room)));
    };
    figure.svg += heading(caption.title, 1, R"(font-weight="bold")", width * 0.9) +
                  heading(caption.remarks, 2, R"(font-size="13" opacity=".75")", width * 1.3);
    figure.svg += fmt::format(
        R"svg(<g transform="translate({:.1f} {:.1f})">{}</g><g transform="translate({:.1f} {:.1f})">{}</g>)svg",
        corner.x + svgMargins.left, corner.y + top + svgMargins.top,
        panel.elements(caption, {grid.panel.width, height - top - legendHeight}), corner.x + svgIndent,
        corner.y + height - legendHeight + svgIndent / 2, legend.elements);
    return height;
}

} // namespace

Result<SvgFigure> SvgFigure::of(const Presentation& presentation, FigureStyle style,
                                std::span<const std::string> renames)
{
    SvgFigure figure;
    std::vector<Chart> charts;
    for (const Chart& chart : presentation.charts) {
        if (chart.hasAxes() || chart.kind == Chart::Kind::Curves)
            charts.push_back(chart);
        else
            figure.warnings.push_back(chart.shownTitle() + " is left out, as it is no chart; a report can show it");
    }
    if (charts.size() > mostPanels)
        return failure(
            fmt::format("{} metrics match, and a figure holds {} panels; narrow the glob, or pass --together",
                        charts.size(), mostPanels));
    const SvgGrid grid(charts.size(), style);
    std::vector<SvgPanel> panels =
        plotSvgPanels(presentation, charts, {grid.panel.width, grid.panel.height - 2 * svgLineHeight}, figure);
    if (const Result<void> renamed = renameSvgKeys(panels, renames, style); !renamed)
        return failure(renamed.error());
    if (grid.panel.width < 250 || grid.panel.height < 170)
        figure.warnings.emplace_back("the type is too large for this size, so labels may be cut or missing");

    Vertex corner;
    double bottom = panels.empty() ? grid.panel.height : 0;
    for (std::size_t i = 0; i < panels.size(); ++i) {
        corner = i % static_cast<std::size_t>(grid.columns) == 0 ? Vertex{0, bottom}
                                                                 : Vertex{corner.x + grid.panel.width, corner.y};
        bottom = std::max(bottom, corner.y + addSvgPanel(panels[i], corner, grid, style, figure));
    }
    const Extent whole{grid.columns * grid.panel.width, bottom};
    const bool isPrinted = style.size && style.size->isInMillimetres;
    const double unit = grid.scale / (isPrinted ? svgPixelsPerMillimetre : 1);
    figure.svg = fmt::format(
        R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0:.5g}{2}" height="{1:.5g}{2}" viewBox="0 0 {3:.1f} {4:.1f}" )"
        R"(role="img" aria-label="{5}" font-family="sans-serif" font-size="{6}" color="#1c2128" fill="currentColor">)"
        R"(<rect class="backing" width="{3:.1f}" height="{4:.1f}" fill="#fff"/>{7}</svg>)"
        "\n",
        whole.width * unit, whole.height * unit, isPrinted ? "mm" : "", whole.width, whole.height,
        escapedMarkup(joined(transformed(charts, &Chart::shownTitle), ", ")), svgFontPixels, figure.svg);
    return figure;
}

} // namespace stepwatch
