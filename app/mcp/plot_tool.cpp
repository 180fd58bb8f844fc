#include "app/mcp/chart_png.h"
#include "app/mcp/tools.h"
#include "stepwatch/export/presentation.h"
#include "stepwatch/export/report/markup.h"
#include "stepwatch/plot/caption.h"

namespace stepwatch::mcp {
namespace {

Json axisJson(const std::string& title, const std::vector<Tick>& ticks)
{
    return {{"title", title}, {"ticks", transformed(ticks, &Tick::label)}};
}

/// The words that the picture lacks.
Json captionJson(const PlottedChart& chart)
{
    const Caption caption = Caption::of(chart);
    Json data{{"title", caption.title},
              {"remarks", caption.remarks},
              {"x", axisJson(caption.xTitle, chart.plot.xTicks)},
              {"y", axisJson(caption.yTitle, chart.plot.yTicks)},
              {"legend", Json::array()}};
    for (const Caption::Key& key : caption.legend) {
        if (!key.mark)
            data["legend"].push_back({{"label", key.label},
                                      {"colour", key.colour ? Json(cssColour(*key.colour)) : Json()},
                                      {"dashed", key.dashes != 0}});
    }
    for (const OffScaleMark& mark : chart.plot.offScale)
        data["off_scale"].push_back(
            {{"colour", cssColour(mark.colour)}, {"side", mark.above ? "above" : "below"}, {"value", mark.extreme}});
    for (const ChartMark& mark : chart.content.marks)
        data["marks"].push_back(mark.text);
    return data;
}

Result<Reply> plotMetric(const LoadedRequest& input, const Arguments& arguments)
{
    ViewRequest request{.metrics = {arguments.text("metric")},
                        .together = true,
                        .logX = arguments.flag("log_x"),
                        .logY = arguments.flag("log_y"),
                        .ranking = {.axis = arguments.text("x")}};
    if (const std::optional<std::int64_t> steps = arguments.integer("smooth"))
        request.smoothing = Smoothing::mean(*steps);
    if (const std::string keys = arguments.text("group_by"); !keys.empty())
        request.ranking.groupBy = keys;
    const Result<Presentation> presentation = Presentation::of(input, request);
    if (!presentation)
        return failure(presentation.error());
    if (presentation->charts.empty())
        return failure(presentation->warnings.empty() ? "there is nothing to draw"
                                                      : joined(presentation->warnings, "\n"));
    Chart chart = presentation->charts.front();
    if (chart.kind != Chart::Kind::Line)
        return failure("this tool draws only curves; `stepwatch plot` draws media and layer maps");
    if (const Bounds bounds{arguments.number("from"), arguments.number("to")}; bounds.any()) {
        if (bounds.low && bounds.high && *bounds.low >= *bounds.high)
            return failure("from must be less than to");
        chart.scales.xBounds = bounds;
    }
    const PlottedChart plotted = plotChart(chart, presentation->shown, presentation->view.plot, pngPlotSize);
    return Reply{.data = captionJson(plotted), .warnings = presentation->warnings, .png = chartPng(plotted)};
}

} // namespace

Tool plotTool(const ServedRuns& runs)
{
    using enum Parameter::Type;
    return {"plot",
            "Draws a metric of some runs as a PNG image. The title, axes, legend, marks and the spikes that are off "
            "the scale come as text beside it.",
            {{"metric", Text, "A metric's name, or a glob to draw several on one chart.", true},
             runsParameter(),
             whereParameter(),
             deriveParameter(),
             {"x", Text, "The x axis: step, elapsed, time, or a rising metric."},
             {"from", Number, "Where the x axis starts."},
             {"to", Number, "Where the x axis ends."},
             {"smooth", Integer, "A window in steps; 1 for none.", false, {{1, 1'000'000'000}}},
             {"log_x", Flag, "A logarithmic x axis."},
             {"log_y", Flag, "A logarithmic y axis."},
             {"group_by", Text, "Draw a line and a band for each value of these config keys."}},
            withRuns(runs, plotMetric)};
}

} // namespace stepwatch::mcp
