#include "app/cli/commands.h"
#include "app/cli/run_input.h"
#include "app/cli/terminal.h"
#include "stepwatch/analysis/config_keys.h"
#include "stepwatch/analysis/incidents.h"
#include "stepwatch/analysis/ranking.h"
#include "stepwatch/base/json_reader.h"
#include "stepwatch/export/selection.h"

#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

namespace stepwatch::cli {
namespace {

using TextRows = std::vector<std::vector<std::string>>;

int check(const std::vector<RunPtr>& runs, bool asJson)
{
    Json list = Json::array();
    TextRows rows{{"RUN", "STEP", "KIND", "METRIC", "DETAIL"}};
    bool trouble = false;
    for (const RunPtr& run : runs) {
        for (const Incident& incident : IncidentTracker().update(*run)) {
            const std::string kind(incidentKindName(incident.kind));
            trouble = trouble || incident.isTrouble();
            list.push_back({{"run", run->name},
                            {"kind", kind},
                            {"metric", incident.metric},
                            {"step", incident.step},
                            {"last_step", incident.lastStep},
                            {"detail", incident.detail}});
            rows.push_back({run->name, groupedNumber(incident.step), kind, incident.metric, incident.detail});
        }
    }
    const int status = asJson            ? printJson({{"incidents", std::move(list)}})
                       : rows.size() > 1 ? printTable(rows)
                                         : printText("No incidents in " + counted(runs.size(), "run") + ".\n");
    return status == Done && trouble ? Flagged : status;
}

Json diffJson(const std::vector<RunPtr>& runs)
{
    std::deque<FlatConfig> configs;
    std::vector<const FlatConfig*> compared;
    Json changes = Json::array();
    for (const RunPtr& run : runs) {
        compared.push_back(&configs.emplace_back(flatten(run->config())));
        for (const CheckpointChange& change : checkpointChanges(*run))
            changes.push_back({{"run", run->name},
                               {"step", change.step},
                               {"key", change.key},
                               {"before", change.before},
                               {"after", change.after}});
    }
    Json keys = Json::object();
    for (const std::string& key : differingKeys(compared)) {
        Json& values = appendMember(keys, key, Json::object());
        for (std::size_t i = 0; i < runs.size(); ++i)
            appendMember(values, runs[i]->name, configs[i].contains(key) ? *configs[i].at(key).json : Json());
    }
    Json paths = Json::object();
    for (const auto& [path, held] : differingDataPaths(runs)) {
        Json& holders = appendMember(paths, path, Json::array());
        for (std::size_t i = 0; i < runs.size(); ++i) {
            if (held[i].value_or(false))
                holders.push_back(runs[i]->name);
        }
    }
    return {{"keys", std::move(keys)}, {"data_paths", std::move(paths)}, {"checkpoint_changes", std::move(changes)}};
}

int diff(const std::vector<RunPtr>& runs, bool asJson)
{
    if (asJson)
        return printJson(diffJson(runs));
    TextRows rows = configDiffRows(runs, false);
    if (rows.empty())
        return printText("No config differs.\n");
    std::vector<std::string>& header = *rows.insert(rows.begin(), {"KEY"});
    std::ranges::transform(runs, std::back_inserter(header), &Run::name);
    return printTable(rows);
}

struct RankArguments {
    std::string metric;
    std::string axis;
    std::optional<double> at;
    bool highest = false;
};

int rank(const std::vector<RunPtr>& runs, const RankArguments& arguments, bool asJson)
{
    const XAxis axis = XAxis::named(arguments.axis);
    const std::vector<std::string> names = metricNames(runs);
    for (const std::string& name :
         {arguments.metric, axis.kind == XAxis::Kind::Metric ? axis.metric : arguments.metric}) {
        if (std::ranges::find(names, name) == names.end()) {
            printError(noMatchMessage("metric", name, names));
            return Failed;
        }
    }
    const Ranking ranking = rankRuns(runs, arguments.metric, axis, arguments.at, arguments.highest);
    Json list = Json::array();
    Json leftOut = Json::array();
    TextRows rows{{"RANK", "RUN",
                   arguments.metric + " at " + axis.title() + " " + positionText(ranking.at, axis.unit()), "STEP"}};
    for (const auto& [run, reason] : ranking.leftOut) {
        printWarning(run->name + " is not ranked: " + reason);
        leftOut.push_back({{"name", run->name}, {"reason", reason}});
    }
    for (const auto& [run, point] : ranking.runs) {
        list.push_back({{"name", run->name}, {"value", point.value}, {"step", point.step}});
        rows.push_back(
            {std::to_string(rows.size()), run->name, shortNumber(point.value, 6), groupedNumber(point.step)});
    }
    if (ranking.runs.empty())
        return Failed;
    const auto whole = wholeStep(ranking.at);
    return asJson ? printJson({{"at", whole ? Json(*whole) : Json(ranking.at)},
                               {"runs", std::move(list)},
                               {"left_out", std::move(leftOut)}})
                  : printTable(rows);
}

template <typename Report>
Action reportOnRuns(CLI::App& command, Report report)
{
    return [arguments = ReportArguments::addTo(command), report] {
        const std::vector<RunPtr> runs = arguments->input.load();
        return runs.empty() ? Failed : report(runs, arguments->asJson);
    };
}

} // namespace

Action defineCheck(CLI::App& command)
{
    command.footer("Exits with 3 if it finds anything but resumes.\n\nExample:\n  stepwatch check runs/ || echo "
                   "'something went wrong'");
    return reportOnRuns(command, check);
}

Action defineDiff(CLI::App& command)
{
    command.footer("Example:\n  stepwatch diff runs/a runs/b");
    return reportOnRuns(command, diff);
}

Action defineRank(CLI::App& command)
{
    const auto arguments = std::make_shared<RankArguments>();
    const auto takeBudget = [arguments](const std::string& text) {
        arguments->at = parseTypedNumber(text);
        if (!arguments->at || !std::isfinite(*arguments->at))
            throw CLI::ValidationError("--at", "'" + text + "' is not a number");
    };
    command.add_option("-m,--metric", arguments->metric, "The metric to rank by")->required()->type_name("METRIC");
    command.add_option("--x", arguments->axis, "What the budget counts: step, elapsed, or a rising metric")
        ->type_name("METRIC");
    command
        .add_option_function<std::string>("--at", takeBudget, "The budget; by default the most that every run reached")
        ->type_name("X");
    command.add_flag("--max", arguments->highest, "Higher is better");
    command.footer("Example:\n  stepwatch rank runs/ -m eval/loss --x train/tokens --at 2B");
    return reportOnRuns(
        command, [arguments](const std::vector<RunPtr>& runs, bool asJson) { return rank(runs, *arguments, asJson); });
}

} // namespace stepwatch::cli
