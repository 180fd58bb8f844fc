#include "stepwatch/analysis/details_tree.h"
#include "stepwatch/analysis/gpu_usage.h"
#include "stepwatch/analysis/launches/launch_files.h"
#include "stepwatch/analysis/launches/launch_text.h"
#include "stepwatch/analysis/progress.h"
#include "stepwatch/analysis/rank_stacks.h"
#include "stepwatch/base/text/dates.h"
#include "stepwatch/engine/answers/show/sections.h"
#include "stepwatch/engine/logs/log_text.h"
#include "stepwatch/engine/logs/run_logs.h"
#include "stepwatch/model/end_cause.h"
#include "stepwatch/model/rank_report.h"

#include <fmt/format.h>

namespace stepwatch::show {
namespace {

template <typename Value>
Json valueOrNull(const std::optional<Value>& known)
{
    return known ? Json(*known) : Json();
}

std::vector<std::string> openingOn(const Run& run)
{
    const RunDetails& details = *run.details;
    std::string state = fmt::format("{}: {}", briefName(run.name), runStateName(run.state));
    if (run.lastStep) {
        state += " at step " + groupedNumber(*run.lastStep);
        state += details.totalSteps ? " of " + groupedNumber(*details.totalSteps) : "";
    }
    if (const std::string progress = progressText(run); !progress.empty())
        state += " (" + progress + ")";
    if (const std::optional<double> duration = durationOf(run); duration >= 1)
        state += ", after " + durationText(std::round(*duration));
    std::vector lines{briefSentence(state + ".")};
    if (const std::optional<EndCause> cause = causeOf(run))
        lines.push_back(joinedNonEmpty(
            {fmt::format("Cause ({})", causeKindName(cause->kind)), briefSentence(cause->detail)}, ": "));
    else if (run.state == RunState::Stopped && !details.outcome)
        lines.emplace_back("Its files have stopped changing, and do not say how it ended.");
    if (const std::string why = whyNoCurves(run); !why.empty())
        lines.push_back(why);
    else if (run.step.unit != StepMeaning::Unit::Step && !run.step.words.empty())
        lines.push_back(briefSentence(whatTheStepIs(run)));
    return lines;
}

/// Those that no curve has, results first.
DigestSection finalValuesOf(const Run& run)
{
    constexpr std::size_t mostValues = 8;
    std::vector<std::pair<std::string, double>> values = run.details->finalValues;
    std::erase_if(values, [&](const auto& entry) { return run.find(entry.first) != nullptr; });
    std::ranges::stable_partition(values, [](const auto& entry) { return soundsMeasured(entry.first); });
    DigestSection section{.key = "final",
                          .noun = "final value",
                          .command = "stepwatch ls",
                          .header = {"FINAL", "VALUE"},
                          .leftOut = values.size() - std::min(values.size(), mostValues)};
    for (const auto& [name, value] : std::span(values).first(values.size() - section.leftOut))
        section.items.push_back({{briefName(name), shortNumber(value)}, {{"name", jsonName(name)}, {"value", value}}});
    return section;
}

void addProvenance(Digest& digest, const Run& run)
{
    constexpr std::size_t mostResumes = 5;
    DigestSection section{.noun = "launch detail", .command = "stepwatch ls"};
    const ProvenancePtr launch = latestLaunchOf(run);
    // A day on which no run started gives every start its date.
    const double longAgo = 0;
    std::vector<std::string> origin = provenanceLines(run, longAgo, launch ? changedLinesOf(*launch).value_or(0) : 0);
    Json& facts = digest.facts["provenance"];
    if (launch) {
        const auto known = [](const std::string& text) { return text.empty() ? Json() : Json(briefSentence(text)); };
        facts = {{"command_line", known(commandText(*launch))},
                 {"cwd", known(launch->cwd)},
                 {"host", known(launch->host)},
                 {"commit", known(launch->commit)},
                 {"branch", known(launch->branch)},
                 {"dirty", valueOrNull(launch->dirty)}};
        origin.push_back(launch->branch.empty() ? "" : "branch " + launch->branch);
        origin.push_back(launch->slurmJob.empty() ? "" : "Slurm job " + launch->slurmJob);
    }
    if (const std::string text = joinedNonEmpty(std::move(origin), ", "); !text.empty())
        section.addLine("Launch: " + text);
    if (launch && !launch->command.empty())
        section.addLine((launch->isCommandPartial ? "Command, in part: " : "Command: ") + commandText(*launch));

    const auto resumes = std::span(run.resumes).last(std::min(run.resumes.size(), mostResumes));
    const std::vector<Checkpoint>& checkpoints = run.details->checkpoints;
    digest.facts["resumes"] = std::vector(resumes.begin(), resumes.end());
    digest.facts["last_checkpoint"] = checkpoints.empty() ? Json() : Json(checkpoints.back().step);
    if (!resumes.empty())
        section.addLine("Resumed at step " + joined(transformed(resumes, groupedNumber), "; "));
    if (!checkpoints.empty())
        section.addLine("Last checkpoint: step " + groupedNumber(checkpoints.back().step));
    if (const std::optional<GpuUsage> usage = GpuUsage::of(run))
        section.addLine(usage->text());
    digest.sections.push_back(std::move(section));
    digest.sections.push_back(
        {.noun = "earlier resume", .command = "stepwatch check", .leftOut = run.resumes.size() - resumes.size()});
}

/// Fills the section with the last of `lines`, up to `count`. The earliest of them are the first to be left out.
void addLastLines(DigestSection& section, std::span<const std::string> lines, std::size_t count)
{
    for (std::size_t back = 1; back <= std::min(lines.size(), count); ++back) {
        const std::string line = elided(lines[lines.size() - back], 200);
        section.items.push_back({{line}, line, -static_cast<Step>(back)});
    }
}

/// The innermost frames of the rank that failed first, or of the smallest group of those that hang.
DigestSection stackOf(const Run& run)
{
    DigestSection section{.key = "stack", .noun = "stack frame", .command = "stepwatch check"};
    if (const Incident* const incident = incidentWithStacks(run)) {
        const StackGroup& group = incident->stacks.front();
        section.heading = "Stack of " + briefName(rankList(group.ranks)) + ", most recent call last:";
        addLastLines(section, group.frames, 4);
        for (const StackGroup& any : incident->stacks)
            section.leftOut += any.frames.size();
        section.leftOut -= section.items.size();
    }
    return section;
}

struct LogEnd {
    std::string path;
    std::vector<std::string> lines = {}; ///< None is blank, or only underlines code in a traceback.
    bool endsWithCause = false;
    std::size_t linesAfter = 0;
};

/// The last page of a log. A launcher may print many lines after the error, so the page is cut after the last line
/// with `cause`, unless that is among the last `shown` anyway.
LogEnd logEndAt(const Location& log, std::string_view cause, std::size_t shown)
{
    LogEnd end{log.path()};
    LogText::Page page = LogText(log, nullptr).pageAround(LogText::end).value_or(LogText::Page());
    for (LogText::Line& line : page.lines) {
        if (line.text.find_first_not_of(" ^~") != std::string::npos)
            end.lines.push_back(std::move(line.text));
    }
    const auto found = std::find_if(end.lines.rbegin(), end.lines.rend(),
                                    [&](const std::string& line) { return !cause.empty() && contains(line, cause); });
    end.endsWithCause = found != end.lines.rend();
    if (const auto after = static_cast<std::size_t>(found - end.lines.rbegin()); end.endsWithCause && after > shown / 4)
        end.linesAfter = after;
    end.lines.resize(end.lines.size() - end.linesAfter);
    return end;
}

/// The end of the log that tells the cause, or else of the likeliest one. It reads no file outside the run's root that
/// the run was not read from.
void addLogEnd(Digest& digest, const LoadedRequest& input, const Run& run)
{
    constexpr std::size_t mostLines = 12;
    constexpr std::size_t mostLogs = 8;
    const auto root = std::ranges::find(input.roots, run.root, &Location::path);
    std::vector<std::string> paths;
    if (root != input.roots.end() && (run.state == RunState::Crashed || run.state == RunState::Stalled))
        paths = findLogs(*root->forOneOffReads(), run);
    std::erase_if(paths, [&](const std::string& path) {
        return !path.starts_with(joinPath(run.root, "")) &&
               std::ranges::count(*run.sources, path, &SourceFile::path) == 0;
    });
    // The reason goes on with words of our own, such as "(rank 1 failed first)".
    const std::string_view reason = run.details->outcomeReason;
    const std::string_view cause = reason.substr(0, std::min({reason.find(" ("), reason.find(';'), std::size_t{50}}));
    LogEnd best;
    for (std::size_t i = 0; i < std::min(paths.size(), mostLogs) && !best.endsWithCause; ++i) {
        if (LogEnd end = logEndAt(root->at(paths[i]), cause, mostLines); end.endsWithCause || best.lines.empty())
            best = std::move(end);
    }
    DigestSection section{.key = "log", .noun = "log line", .command = "in that file", .share = 1.5};
    digest.facts["log_path"] = best.lines.empty() ? Json() : Json(jsonName(best.path));
    section.heading = fmt::format("End of {}{}:", elided(best.path, 120),
                                  best.linesAfter > 0 ? ", less its last " + counted(best.linesAfter, "line") : "");
    addLastLines(section, best.lines, mostLines);
    digest.sections.push_back(std::move(section));
}

} // namespace

Json stateJson(const Run& run)
{
    const std::optional<EndCause> cause = causeOf(run);
    Json state{{"name", jsonName(run.name)},
               {"state", runStateName(run.state)},
               {"last_step", valueOrNull(run.lastStep)},
               {"total_steps", valueOrNull(run.details->totalSteps)},
               {"progress", progressText(run)},
               {"started", valueOrNull(startOf(run))},
               {"duration", valueOrNull(durationOf(run))}};
    if (cause)
        state["cause"] = {{"kind", causeKindName(cause->kind)}, {"detail", jsonName(cause->detail)}};
    if (run.asOf)
        state["as_of"] = *run.asOf;
    return state;
}

void addOnlyRun(Digest& digest, const LoadedRequest& input)
{
    const Run& run = *input.runs.front();
    RankRule rule = input.requested->view().runs.ranking;
    rule.metric = rule.metric.empty() ? resultMetric(metricNames(input.runs)) : rule.metric;
    digest.opening = openingOn(run);
    digest.facts["runs"] = Json::array({stateJson(run)});
    addIncidents(digest, input);
    digest.sections.push_back(stackOf(run));
    addMetrics(digest, input, input.runs, rule);
    digest.sections.push_back(finalValuesOf(run));
    addProvenance(digest, run);
    addLogEnd(digest, input, run);
}

} // namespace stepwatch::show
