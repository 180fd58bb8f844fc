#include "stepwatch/workspace/sweep_json.h"

#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/workspace/json_parts.h"

namespace stepwatch {

Json sweepJson(const ViewSettings& view)
{
    Json brushes = Json::array();
    for (const Brush& brush : view.runs.brushes)
        brushes.push_back({{"key", brush.key}, {"numbers", optionalJson(brush.numbers)}, {"texts", brush.texts}});
    const RankRule& rule = view.runs.ranking;
    const FitRequest& fit = view.fit;
    const FigureStyle& figure = view.figure;
    return {{"centre", nameJson(view.plot.groups.centre, GroupStyle::centreNames)},
            {"band", nameJson(view.plot.groups.band, GroupStyle::bandNames)},
            {"rank",
             {{"metric", rule.metric},
              {"highest_first", optionalJson(rule.highestFirst)},
              {"at", rule.at == eachRunsEnd ? Json() : optionalJson(rule.at)},
              {"at_end", rule.at == eachRunsEnd},
              {"last", optionalJson(rule.last)},
              {"best", rule.takesBest}}},
            {"brushes", std::move(brushes)},
            {"fit",
             {{"metric", fit.metric}, {"x", fit.x}, {"each", fit.alongEach}, {"predict", optionalJson(fit.predictAt)}}},
            {"figure",
             {{"size", figure.size ? figure.size->text() : ""},
              {"font_size", optionalJson(figure.fontSize)},
              {"legend", nameJson(figure.legend, FigureStyle::legendNames)},
              {"legend_texts", figure.legendTexts}}}};
}

void readSweep(const Json& json, ViewSettings& view)
{
    // A file that has groups and names no band means their range.
    view.plot.groups = {namedIn(member(json, "centre"), GroupStyle::centreNames, GroupStyle::Centre::Mean),
                        namedIn(member(json, "band"), GroupStyle::bandNames,
                                view.runs.groupBy.empty() ? GroupStyle::Band::Deviation : GroupStyle::Band::Range)};
    if (const Json& rule = member(json, "rank"); !rule.is_null())
        view.runs.ranking = {rule.value("metric", ""), optionalIn<bool>(member(rule, "highest_first")),
                             rule.value("at_end", false) ? eachRunsEnd : optionalIn<double>(member(rule, "at")),
                             optionalIn<std::size_t>(member(rule, "last")), rule.value("best", false)};
    for (const Json& brush : member(json, "brushes"))
        view.runs.brushes.push_back({brush.at("key").get<std::string>(),
                                     optionalIn<std::pair<double, double>>(member(brush, "numbers")),
                                     brush.at("texts").get<std::set<std::string, std::less<>>>()});
    if (const Json& fit = member(json, "fit"); !fit.is_null())
        view.fit = {fit.value("metric", ""), fit.value("x", ""), fit.value("each", false),
                    optionalIn<double>(member(fit, "predict"))};
    if (!(view.fit.predictAt > 0))
        view.fit.predictAt.reset();
    if (const Json& figure = member(json, "figure"); !figure.is_null()) {
        if (const Result<FigureStyle::Size> size = FigureStyle::Size::parse(figure.value("size", "")))
            view.figure.size = *size;
        if (const std::optional<double> points = optionalIn<double>(member(figure, "font_size")))
            view.figure.fontSize = std::clamp(*points, FigureStyle::smallestFont, FigureStyle::largestFont);
        view.figure.legend = namedIn(member(figure, "legend"), FigureStyle::legendNames, FigureStyle::Legend::Right);
        view.figure.legendTexts = figure.value("legend_texts", view.figure.legendTexts);
    }
}

Json tableSettingsJson(const TableSettings& table)
{
    return {{"added", table.added},
            {"removed", table.removed},
            {"sort_by", table.sortBy},
            {"descending", table.sortsDescending}};
}

void readTableSettings(const Json& json, TableSettings& table)
{
    if (!json.is_null())
        table = {json.value("added", table.added), json.value("removed", table.removed), json.value("sort_by", ""),
                 json.value("descending", false)};
}

void readTableMetrics(const Json& json, TableSettings& table)
{
    if (json.is_null())
        return;
    for (const std::string& metric : json.get<std::vector<std::string>>()) {
        for (const char* const kind : {"last:", "best:", "cursor:"})
            table.added.push_back(kind + metric);
    }
}

} // namespace stepwatch
