#include "stepwatch/workspace/chart_json.h"

#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/workspace/json_parts.h"

#include <nlohmann/json.hpp>

namespace stepwatch {
namespace {

constexpr std::array<const char*, 4> choiceKeys{"metric", "glob", "family", "media"};
constexpr std::array<std::string_view, 3> colouringNames{"automatic", "value", "departure"};

Json boundsJson(const Bounds& bounds)
{
    return Json::array({optionalJson(bounds.low), optionalJson(bounds.high)});
}

Bounds boundsIn(const Json& pair)
{
    return pair.is_null() ? Bounds() : Bounds{optionalIn<double>(pair.at(0)), optionalIn<double>(pair.at(1))};
}

ChartScales scalesIn(const Json& json)
{
    ChartScales scales{.xRange = rangeIn(member(json, "x_range")),
                       .logY = optionalIn<bool>(member(json, "log_y")),
                       .yRange = rangeIn(member(json, "y_range")),
                       .logX = optionalIn<bool>(member(json, "log_x")),
                       .xBounds = boundsIn(member(json, "x_bounds")),
                       .yBounds = boundsIn(member(json, "y_bounds")),
                       .baseline = optionalIn<std::string>(member(json, "baseline")),
                       .baselineRatio = json.value("baseline_ratio", false),
                       .showsSpikes = json.value("show_spikes", false)};
    if (const Json& axis = member(json, "x"); !axis.is_null())
        scales.xAxis = XAxis::named(axis.get<std::string>());
    if (const Json& smoothing = member(json, "smoothing"); !smoothing.is_null())
        scales.smoothing = smoothingIn(smoothing);
    return scales;
}

} // namespace

Json rangeJson(const std::optional<Interval>& range)
{
    return range ? Json{range->low, range->high} : Json();
}

std::optional<Interval> rangeIn(const Json& pair)
{
    return pair.is_null() ? std::nullopt : std::optional(Interval{pair.at(0).get<double>(), pair.at(1).get<double>()});
}

Json smoothingJson(const Smoothing& smoothing)
{
    if (smoothing.kind == Smoothing::Kind::Exponential)
        return {{"weight", smoothing.weight}};
    return smoothing.kind == Smoothing::Kind::Mean ? Json(smoothing.window) : Json("automatic");
}

Smoothing smoothingIn(const Json& json)
{
    if (json.is_object())
        return Smoothing::exponential(
            std::fmin(std::fmax(json.at("weight").get<double>(), 0.0), std::nextafter(1.0, 0.0)));
    return json == "automatic" ? Smoothing() : Smoothing::mean(std::max<Step>(json.get<Step>(), 1));
}

MetricChoice metricsIn(const Json& curve)
{
    if (const std::optional<MediaKind> media = mediaKindNamed(textMember(curve, "kind")))
        return MetricChoice::of({curve.at("media").get<std::string>(), *media});
    const std::size_t kind = curve.contains("family") ? 2 : curve.contains("glob") ? 1 : 0;
    return {curve.at(choiceKeys[kind]).get<std::string>(), static_cast<MetricChoice::Kind>(kind),
            curve.value("expression", "")};
}

Json chartJson(const Chart& chart)
{
    Json curves = Json::array();
    for (const auto& [pattern, kind, expression, media] : chart.curves) {
        curves.push_back({{choiceKeys.at(static_cast<std::size_t>(kind)), pattern}});
        if (!expression.empty())
            curves.back()["expression"] = expression;
        if (kind == MetricChoice::Kind::Media)
            curves.back()["kind"] = mediaKindName(media);
    }
    Json references = Json::array();
    for (const auto& [value, label, isUpright] : chart.references)
        references.push_back({{isUpright ? "x" : "y", value}, {"label", label}});
    const ChartScales& scales = chart.scales;
    return {{"id", chart.id},
            {"title", chart.title},
            {"curves", std::move(curves)},
            {"x", scales.xAxis ? Json(scales.xAxis->name()) : Json()},
            {"log_x", optionalJson(scales.logX)},
            {"x_bounds", boundsJson(scales.xBounds)},
            {"x_range", rangeJson(scales.xRange)},
            {"log_y", optionalJson(scales.logY)},
            {"y_bounds", boundsJson(scales.yBounds)},
            {"y_range", rangeJson(scales.yRange)},
            {"show_spikes", scales.showsSpikes},
            {"smoothing", scales.smoothing ? smoothingJson(*scales.smoothing) : Json()},
            {"baseline", optionalJson(scales.baseline)},
            {"baseline_ratio", scales.baselineRatio},
            {"references", std::move(references)},
            {"size", {chart.size.columns, chart.size.rows}},
            {"colouring", nameJson(chart.colouring, colouringNames)},
            {"expected_end", chart.showsExpectedEnd},
            {"step", optionalJson(chart.step)}};
}

Chart chartIn(const Json& json)
{
    Chart chart{json.at("id").get<std::string>(), json.at("title").get<std::string>()};
    for (const Json& curve : json.at("curves"))
        chart.curves.push_back(metricsIn(curve));
    if (!chart.curves.empty())
        chart.kind = Chart::kindFor(chart.curves.front());
    chart.scales = scalesIn(json);
    for (const Json& line : member(json, "references"))
        chart.references.push_back(
            {line.at(line.contains("x") ? "x" : "y").get<double>(), line.value("label", ""), line.contains("x")});
    if (const Json& size = member(json, "size"); !size.is_null())
        chart.size = {std::clamp(size.at(0).get<int>(), 0, 99), std::clamp(size.at(1).get<int>(), 1, 3)};
    chart.colouring = namedIn(member(json, "colouring"), colouringNames, Chart::Colouring::Automatic);
    chart.showsExpectedEnd = json.value("expected_end", false);
    chart.step = optionalIn<Step>(member(json, "step"));
    return chart;
}

} // namespace stepwatch
