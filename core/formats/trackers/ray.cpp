#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/formats/format.h"
#include "stepwatch/formats/tables/csv_parser.h"
#include "stepwatch/formats/tables/json_lines.h"

#include <nlohmann/json.hpp>

namespace stepwatch {
namespace {

void adjustRayColumn(std::string_view header, ColumnMeaning& meaning)
{
    using Role = ColumnMeaning::Role;
    if (header.starts_with("config/") ||
        isOneOf(header, {"pid", "date", "trial_id", "experiment_id", "experiment_tag", "node_ip", "hostname"}))
        meaning.role = Role::Ignored;
    // A trial may report a step or an epoch of its own, but Tune schedules and compares by its iterations.
    else if (!isOneOf(header, {"training_iteration", "timestamp"}))
        meaning.role = Role::Metric;
}

void readRayResult(std::string_view object, ParsedRun& parsedRun)
{
    if (!parsedRun.details().config && contains(object, R"("config": {")"))
        parsedRun.setConfig(member(parseJson(object).value_or(Json()), "config"));
    const std::optional<Outcome> outcome =
        contains(object, R"("done": true)") ? Outcome::Finished : std::optional<Outcome>();
    if (outcome != parsedRun.details().outcome)
        parsedRun.editDetails().outcome = outcome;
}

/// Ray Tune and RLlib write each result three times: as JSON, as a table and as events.
std::unique_ptr<Source> openRayResults(Candidate& file)
{
    const bool isJson = file.name() == "result.json";
    if (!isJson && file.name() != "progress.csv")
        return nullptr;
    const std::string_view start = file.bytes(limits::mebibyte);
    const std::string_view firstLine = start.substr(0, start.find('\n'));
    if (!contains(firstLine, "training_iteration") || (isJson && !firstLine.starts_with('{')))
        return nullptr;
    const RowCollector::Options options{.adjust = adjustRayColumn, .onObject = readRayResult, .choice = file.choice()};
    if (isJson)
        return followJsonLines(file.path(), options);
    return followStream(file.path(), [options] { return std::make_unique<CsvParser>(options); });
}

} // namespace

Format rayFormat()
{
    return {.name = "ray",
            .role = FormatRole::Anchor,
            .authority = Authority::Tracker,
            .open = openRayResults,
            .copiedUnder = "ray/tune/"};
}

} // namespace stepwatch
