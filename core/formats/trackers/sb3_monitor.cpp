#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/formats/format.h"
#include "stepwatch/formats/tables/csv_parser.h"

#include <nlohmann/json.hpp>

namespace stepwatch {
namespace {

/// Stable-Baselines3 writes a row an episode, under a comment of JSON that gives the start time. `0.monitor.csv`,
/// `1.monitor.csv` and so on are the environments of one training. Under any other name it is a table like any other.
std::unique_ptr<Source> openMonitor(Candidate& file)
{
    const std::string& name = file.name();
    const auto environment = name == "monitor.csv" ? 0 : parseInteger(std::string_view(name).substr(0, name.find('.')));
    if (!environment || !name.ends_with("monitor.csv"))
        return nullptr;
    std::string_view text = file.text();
    const Json header = skipPrefix(text, "#") ? parseJson(text.substr(0, text.find('\n'))).value_or(Json()) : Json();
    const auto start = numberMember(header, "t_start");
    if (!start)
        return nullptr;
    const std::string prefix = *environment == 0 ? "" : "env" + std::to_string(*environment) + "/";
    const auto adjust = [prefix](std::string_view column, ColumnMeaning& meaning) {
        meaning = {column == "t" ? ColumnMeaning::Role::Time : ColumnMeaning::Role::Metric, 0, prefix + meaning.name};
    };
    return followStream(file.path(), [options = RowCollector::Options{
                                          .adjust = adjust, .timeOrigin = *start, .choice = file.choice()}] {
        return std::make_unique<CsvParser>(options, DecimalMark::Point);
    });
}

} // namespace

Format monitorFormat()
{
    return {.name = "monitor", .role = FormatRole::Anchor, .authority = Authority::Table, .open = openMonitor};
}

} // namespace stepwatch
