#include "app/mcp/tool_result.h"
#include "app/mcp/tools.h"
#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/engine/answers/diff_answer.h"
#include "stepwatch/engine/answers/list_answer.h"
#include "stepwatch/engine/answers/rank_answer.h"
#include "stepwatch/engine/answers/rank_request.h"
#include "stepwatch/engine/answers/show_answer.h"
#include "stepwatch/engine/name_globs.h"

#include <fmt/format.h>

namespace stepwatch::mcp {
namespace {

/// The short fields of the run's entry in `ls --json`, and the metrics that `globs` match.
Json listedRun(const RunPtr& run, std::span<const std::string> globs)
{
    const Json whole = ListAnswer{{run}}.json()["runs"][0];
    Json row = Json::object();
    for (const char* const key : {"name", "state", "cause", "last_step", "started", "duration", "group"}) {
        if (whole.contains(key) && !whole[key].is_null())
            row[key] = whole[key];
    }
    if (const auto incidents = std::ranges::count_if(*run->incidents, &Incident::isMajor); incidents > 0)
        row["major_incidents"] = incidents;
    for (const char* const key : {"metrics", "system", "final"}) {
        Json chosen = Json::object();
        for (const auto& item : whole[key].items()) {
            if (isSelectedBy(globs, item.key()))
                appendMember(chosen, item.key(), item.value());
        }
        if (!chosen.empty())
            row[key] = std::move(chosen);
    }
    return row;
}

Result<Reply> listRuns(const LoadedRequest& input, const Arguments& arguments)
{
    // The rows must fit beside the names of the metrics, or they would be cut and the next offset be wrong.
    constexpr std::size_t rowBytes = Reply::mostDataBytes / 2 - 300;
    const std::vector<std::string> globs = arguments.texts("metrics");
    const std::size_t total = input.runs.size();
    const std::size_t first = std::min<std::size_t>(arguments.integer("offset").value_or(0), total);
    Json rows = Json::array();
    for (std::size_t bytes = 0; first + rows.size() < total;) {
        Json row = listedRun(input.runs[first + rows.size()], globs);
        bytes += sizeInReply(row) + 2;
        if (bytes > rowBytes && !rows.empty())
            break;
        rows.push_back(std::move(row));
    }
    Reply reply;
    if (const std::size_t next = first + rows.size(); next < total)
        reply.leftOut.push_back(fmt::format("{} of {} runs; pass offset={} for more", total - next, total, next));
    std::map<std::string_view, int> states;
    for (const RunPtr& run : input.runs)
        ++states[runStateName(run->state)];
    reply.data = {{"total", total}, {"states", Json::object()}, {"runs", std::move(rows)}};
    for (const auto& [state, count] : states)
        reply.data["states"][std::string(state)] = count;
    if (globs.empty() && first == 0)
        reply.data["metric_names"] = metricNames(input.runs);
    return reply;
}

Result<RankAnswer> rankingOf(const LoadedRequest& input, const Arguments& arguments)
{
    RankRequest request{.metric = arguments.text("metric"),
                        .at = arguments.text("at"),
                        .last = arguments.integer("last"),
                        .takesBest = arguments.flag("best"),
                        .axis = arguments.text("x")};
    if (const std::string better = arguments.text("better"); !better.empty())
        request.highestFirst = better == "higher";
    if (const std::string keys = arguments.text("group_by"); !keys.empty())
        request.groupBy = keys;
    ViewSettings view = input.requested->view();
    const std::vector<Subject> subjects = input.requested->unbrushed();
    return request.applyTo(view).and_then([&] { return checkRankable(subjects, view); }).and_then([&] {
        return RankAnswer::of(subjects, view, arguments.flag("importance"));
    });
}

/// Names the groups by the keys that they have. In a folder of several projects, each group lacks most keys.
Json jsonWithoutAbsentKeys(RankAnswer& answer)
{
    Sweep& sweep = answer.sweep;
    std::vector<Json> keysOfGroups;
    for (const RankedGroup& ranked : sweep.groups) {
        Json& keys = keysOfGroups.emplace_back(Json::object());
        std::vector<std::string> settings;
        for (std::size_t i = 0; i < sweep.groupKeys.size(); ++i) {
            if (const std::optional<ConfigValue>& value = ranked.group.values[i]) {
                keys[sweep.groupKeys[i]] = configValueJson(value);
                settings.push_back(sweep.groupKeys[i] + " = " + value->text);
            }
        }
        const std::string label = "(" + ranked.group.label + ")";
        if (const std::size_t at = sweep.closeCall.find(label);
            at != std::string::npos && !settings.empty() && settings.size() < sweep.groupKeys.size())
            sweep.closeCall.replace(at, label.size(), "(" + joined(settings, ", ") + ")");
    }
    Json document = answer.json();
    for (std::size_t i = 0; i < keysOfGroups.size(); ++i)
        document["groups"][i]["keys"] = std::move(keysOfGroups[i]);
    return document;
}

/// The groups are what was asked for, so the parts about single runs give way to them.
void makeRoomForGroups(Reply& reply)
{
    for (const char* const part : {"/digest", "/ranking/runs", "/ranking/left_out"}) {
        const Json::json_pointer place(part);
        if (sizeInReply(reply.data) <= Reply::mostDataBytes || reply.data[place].empty())
            continue;
        reply.data[place.parent_pointer()].erase(place.back());
        reply.leftOut.push_back(
            fmt::format("{} about single runs; call without group_by for it",
                        place.back() == "digest" ? "the digest" : "the list ranking." + place.back()));
    }
}

Result<Reply> compareRuns(const LoadedRequest& input, const Arguments& arguments)
{
    Result<RankAnswer> ranking = rankingOf(input, arguments);
    if (!ranking && !arguments.text("metric").empty())
        return failure(ranking.error());
    Reply reply{.data = {{"ranking", ranking ? jsonWithoutAbsentKeys(*ranking) : Json()},
                         {"digest", ShowAnswer::of(input).json()}},
                .warnings = ranking ? ranking->cautions() : std::vector{ranking.error().message}};
    if (input.runs.size() <= 2)
        reply.data["differences"] = DiffAnswer(input.runs).json();
    if (ranking && !ranking->sweep.groups.empty())
        makeRoomForGroups(reply);
    return reply;
}

} // namespace

Tool listRunsTool(const ServedRuns& runs)
{
    using enum Parameter::Type;
    return {"list_runs",
            "Lists the runs with their state, last step, cause of failure and count of major incidents, and the names "
            "of their metrics. Start here.",
            {runsParameter(),
             whereParameter(),
             deriveParameter(),
             {"metrics", Texts, "Names or globs of metrics whose last, least and greatest value to add to each run."},
             {"offset", Integer, "How many runs to skip, for the next page.", false, {{0, 1'000'000'000}}}},
            withRuns(runs, listRuns)};
}

Tool showRunTool(const ServedRuns& runs)
{
    return {"show_run",
            "A digest of one run, computed from every point: state and cause, progress, the main metrics' trend, best "
            "and last, the major incidents with what moved first, provenance, and the log's end if it crashed.",
            {runParameter(), {"config", Parameter::Type::Flag, "Add the run's whole config."}},
            withRuns(runs, [](const LoadedRequest& input, const Arguments& arguments) {
                Reply reply{ShowAnswer::of(input).json()};
                if (arguments.flag("config"))
                    reply.data["config"] = input.runs.front()->config();
                return reply;
            })};
}

Tool compareRunsTool(const ServedRuns& runs)
{
    using enum Parameter::Type;
    return {"compare_runs",
            "Ranks runs or groups by a metric at an equal budget, and says what differs between them. For two runs it "
            "adds every difference in config, code and packages.",
            {runsParameter(),
             whereParameter(),
             deriveParameter(),
             {"metric", Text, "The metric to rank by. By default the main loss."},
             {"better", Text, "Which way is better. By default it goes by the metric.", false, {}, {"lower", "higher"}},
             {"at", Text, "The budget, such as 8k, or end. By default the furthest that all sound runs reached."},
             {"x", Text, "The budget's axis: step, elapsed, or a rising metric such as train/tokens."},
             {"last", Integer, "Judge by the mean of this many points.", false, {{1, 1'000'000'000}}},
             {"best", Flag, "Judge each run by its best value."},
             {"group_by", Text, "Config keys with commas between them, or: all but the seed"},
             {"importance", Flag, "Say how much each config key matters."}},
            withRuns(runs, compareRuns)};
}

} // namespace stepwatch::mcp
