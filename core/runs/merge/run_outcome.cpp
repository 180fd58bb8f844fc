#include "stepwatch/runs/merge/run_outcome.h"

#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/control/recorder_status.h"
#include "stepwatch/formats/follow/joined_file.h"
#include "stepwatch/model/end_cause.h"
#include "stepwatch/model/first_failure.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace stepwatch {
namespace {

/// Whether no source but those that `isDoubted` picks says how the run ended.
bool onlyDoubtedSourcesEndIt(std::span<const Contribution> contributions, bool (*isDoubted)(const Format&))
{
    return std::ranges::none_of(contributions, [&](const Contribution& item) {
        return !isDoubted(*item.format) && item.parsedRun->details().outcome.has_value();
    });
}

/// OLMo-core writes its `metrics.json` after an error or a cancel too.
bool isSummary(const Format& format)
{
    return format.role == FormatRole::Summary;
}

/// Transformers prints its closing line after a pre-emption too.
bool isSummaryOrLog(const Format& format)
{
    return isSummary(format) || format.authority == Authority::Console;
}

/// The run's latest launch has logs of one stem, such as `slurm-7.out` and `slurm-7.err`. Returns the one among those
/// without metrics that ends badly, or null.
const SideLog* sideLogOf(const Run& run, const Source* console, std::span<const SideLog> logs)
{
    if (logs.empty())
        return nullptr;
    // Of equal times, as in a copied folder, the last name counts.
    const SideLog& newest = *std::ranges::max_element(logs.rbegin(), logs.rend(), {}, &SideLog::modified);
    const std::string& named = console != nullptr ? console->path() : run.path != run.folder ? run.path : newest.path;
    const auto found = std::ranges::find_if(logs, [&](const SideLog& log) {
        return !log.lastWords.empty() && folderOf(log.path) == folderOf(named) && stemOf(log.path) == stemOf(named);
    });
    return found == logs.end() ? nullptr : &*found;
}

/// How the latest launch's logs end, unless another source shows that the run went on.
SideLog lastWordsOf(const Run& run, std::span<const Contribution> contributions, std::span<const SideLog> sideLogs)
{
    const auto console = std::find_if(contributions.rbegin(), contributions.rend(), [](const Contribution& item) {
        return item.format->authority == Authority::Console;
    });
    const Source* const source = console == contributions.rend() ? nullptr : console->source;
    SideLog log;
    if (source != nullptr && !console->parsedRun->details().lastWords.empty())
        log = {source->path(), source->info().modified, console->parsedRun->details().lastWords,
               console->parsedRun->details().rankReports};
    else if (const SideLog* const side = sideLogOf(run, source, sideLogs))
        log = *side;
    const auto wentOn = [&](const Contribution& item) {
        return !item.parsedRun->metrics.empty() && item.source->info().modified > log.modified + 60;
    };
    return log.lastWords.empty() || std::ranges::any_of(contributions, wentOn) ? SideLog() : log;
}

bool curvesWereWrittenLater(std::span<const Contribution> contributions)
{
    double summary = -infinity;
    double curves = -infinity;
    for (const auto& [format, source, parsedRun] : contributions) {
        // A console log goes on for a little after the end.
        const double allowance = format->authority == Authority::Console ? 3600 : 0;
        if (format->role == FormatRole::Summary)
            summary = std::max(summary, source->info().modified);
        else if (!parsedRun->metrics.empty())
            curves = std::max(curves, source->info().modified - allowance);
    }
    return curves > summary + 60;
}

/// The steps from one point to the next, or from one checkpoint to the next if there are no curves.
double intervalOf(const Run& run)
{
    const auto longest = std::ranges::max_element(run.metrics, {}, [](const MetricPtr& metric) {
        return metric->indexed || metric->hasOwnClock ? 0 : metric->points.size() + metric->leftOut;
    });
    const Series series = longest == run.metrics.end() ? Series() : (*longest)->points;
    const auto gapBefore = [&](std::size_t i) {
        return static_cast<double>(series.step(i)) - static_cast<double>(i == 0 ? 0 : series.step(i - 1));
    };
    // A checkpoint adds a step file of its own, which shortens the gaps beside it.
    double interval = 0;
    for (std::size_t i = series.size() - std::min<std::size_t>(series.size(), 3); i < series.size(); ++i)
        interval = std::max(interval, gapBefore(i));
    const Json& callbacks = member(member(run.config(), "trainer"), "callbacks");
    interval = std::max(interval, numberMember(member(callbacks, "metric_saver"), "save_interval").value_or(0));
    const std::vector<Checkpoint>& checkpoints = run.details->checkpoints;
    if (interval == 0 && checkpoints.size() > 1)
        return static_cast<double>(checkpoints.back().step) -
               static_cast<double>(checkpoints[checkpoints.size() - 2].step);
    return interval;
}

/// Why the run counts as unfinished; empty if it does not, or if nothing says how far it got.
std::string shortfallOf(const Run& run)
{
    const RunDetails& details = *run.details;
    const bool countsSteps = run.step.unit == StepMeaning::Unit::Step;
    const std::optional<Step> reached = std::max(
        run.lastStep, details.checkpoints.empty() ? std::nullopt : std::optional(details.checkpoints.back().step));
    if (!details.totalSteps || !reached || !countsSteps || details.stoppedEarlyOnPurpose ||
        static_cast<double>(*details.totalSteps) - static_cast<double>(*reached) <= std::max(1.0, intervalOf(run)))
        return {};
    return fmt::format("it closed after step {} of {}", groupedNumber(*reached), groupedNumber(*details.totalSteps));
}

/// Whether a log's last words say more about the end than the run's other sources do.
bool lastWordsPrevail(const Run& run, std::span<const Contribution> contributions, const std::string& lastWords)
{
    const RunDetails& details = *run.details;
    if (details.outcome == Outcome::Finished) {
        if (!shortfallOf(run).empty())
            return true;
        const bool wasStoppedAfterPlan = details.totalSteps && outcomeOfLastWords(lastWords) == Outcome::Stopped;
        return !wasStoppedAfterPlan && onlyDoubtedSourcesEndIt(contributions, [](const Format& format) {
            return isSummaryOrLog(format) || format.authority == Authority::TrainerState;
        });
    }
    // An exit status or a signal says little, and the log may explain it.
    const std::string& reason = details.outcomeReason;
    const std::optional<EndCause::Kind> known = causeNamedIn(reason);
    const std::optional<EndCause::Kind> logged = causeNamedIn(lastWords);
    if (known)
        return (known == EndCause::Kind::Signal || known == EndCause::Kind::Asked) && logged &&
               logged != EndCause::Kind::Signal && logged != known;
    return details.outcome != Outcome::Crashed || reason.empty() || reason.starts_with("exit status");
}

std::shared_ptr<const RunDetails> withLastWords(const Run& run, std::span<const Contribution> contributions,
                                                const MergeState& merged, const std::string& lastWords)
{
    const bool isFinished = run.details->outcome == Outcome::Finished;
    const bool onlyHasSummary = isFinished && onlyDoubtedSourcesEndIt(contributions, isSummary);
    const bool goesOn = onlyHasSummary && curvesWereWrittenLater(contributions);
    const bool isInDoubt = isFinished && !goesOn && onlyDoubtedSourcesEndIt(contributions, isSummaryOrLog);
    const std::string shortfall = isInDoubt ? shortfallOf(run) : std::string();
    const bool endsInLog = !lastWords.empty() && (goesOn || lastWordsPrevail(run, contributions, lastWords));
    if (!goesOn && shortfall.empty() && !endsInLog && merged.finalValues.empty())
        return run.details;
    auto details = std::make_shared<RunDetails>(*run.details);
    for (const auto& value : merged.finalValues) {
        std::erase_if(details->finalValues, [&](const auto& known) { return known.first == value.first; });
        details->finalValues.push_back(value);
    }
    if (goesOn)
        details->outcome.reset();
    if (endsInLog) {
        details->lastWords = details->outcome ? "" : lastWords;
        details->outcome = outcomeOfLastWords(lastWords);
        details->outcomeReason = lastWords;
        details->unfinished = details->outcome == Outcome::Stopped && causeNamedIn(lastWords) != EndCause::Kind::Asked;
    } else if (!shortfall.empty()) {
        details->outcome = Outcome::Stopped;
        details->outcomeReason = shortfall;
        // A trainer that prints its closing line has left its loop on purpose.
        details->unfinished = onlyHasSummary;
    }
    return details;
}

/// Tells a bad end as the job's first failure. `logged` is what the log says of the ranks.
std::shared_ptr<const RunDetails> withRanksWord(const Run& run, const std::shared_ptr<const RunDetails>& known,
                                                std::span<const RankReportPtr> logged)
{
    const auto hasEnded = [](const RankReportPtr& report) { return report->ending != RankReport::Ending::Unknown; };
    if (known->outcome == Outcome::Finished || (logged.empty() && std::ranges::none_of(known->rankReports, hasEnded)))
        return known;
    auto details = std::make_shared<RunDetails>(*known);
    details->rankReports.insert(details->rankReports.end(), logged.begin(), logged.end());
    const std::vector<RankReportPtr> reports =
        reportsOfLaunch(details->rankReports, run.status ? std::optional(run.status->launch) : std::nullopt);
    // The recorder may have died with the job, or its rank may have exited cleanly when the launcher told it to.
    const RankReportPtr first = firstFailureAmong(reports);
    const bool mayHaveCrashed = first && first->isOfJob() && (known->outcome || (run.status && !run.status->ended));
    const std::string reason = withFirstFailure(known->outcomeReason, reports);
    if (reason == known->outcomeReason || (known->outcome != Outcome::Crashed && !mayHaveCrashed))
        return logged.empty() ? known : details;
    details->lastWords = known->outcome ? known->lastWords : reason;
    details->outcome = Outcome::Crashed;
    details->outcomeReason = reason;
    details->unfinished = false;
    return details;
}

} // namespace

std::shared_ptr<const RunDetails> withOutcome(const Run& run, std::span<const Contribution> contributions,
                                              const MergeState& merged, std::span<const SideLog> sideLogs)
{
    const SideLog log = lastWordsOf(run, contributions, sideLogs);
    return withRanksWord(run, withLastWords(run, contributions, merged, log.lastWords), log.rankReports);
}

} // namespace stepwatch
