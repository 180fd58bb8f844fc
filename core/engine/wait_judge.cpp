#include "stepwatch/engine/wait_judge.h"

#include "stepwatch/base/text/unicode.h"
#include "stepwatch/model/end_cause.h"
#include "stepwatch/query/expression.h"

#include <nlohmann/json.hpp>

namespace stepwatch {
namespace {

constexpr std::string_view incidentWord = "incident";
constexpr std::size_t mostIncidentsOfWait = 1000;

/// Whether an incident that is no alert describes the run as it is now, and not only its past.
bool lastsUntilNow(const Incident& incident, const Run& run)
{
    using enum Incident::Kind;
    if (incident.kind != Spike && incident.kind != NonFinite)
        return incident.kind != Alert && incident.kind != Slow;
    const MetricPtr metric = run.find(incident.metric);
    return incident.lastStep >= (metric && !metric->hasOwnClock ? metric->outline.steps.last : run.lastStep);
}

bool isMajorIncident(const Incident& incident)
{
    return incident.isMajor() && !incident.abandoned && incident.rule != WaitGoal::ruleName;
}

/// Whether the run has diverged or stays NaN by this incident. A single NaN may be one bad batch.
bool isLastingDivergence(const Incident& incident, const Run& run)
{
    using enum Incident::Kind;
    return (incident.kind == Diverged || (incident.kind == NonFinite && incident.lastStep > incident.step)) &&
           isMajorIncident(incident) && lastsUntilNow(incident, run);
}

bool staysDiverged(const Run& run)
{
    return std::ranges::any_of(*run.incidents,
                               [&](const Incident& incident) { return isLastingDivergence(incident, run); });
}

/// Whether the run's files say that it ended before its time.
bool wasCutShort(const Run& run)
{
    return run.state == RunState::Crashed || (run.state == RunState::Stopped && run.details->outcome);
}

/// A log that was quiet when it was first seen counts as stopped, though its trainer may only be evaluating.
bool isMerelyQuiet(const Run& run, double wall)
{
    return run.state == RunState::Stopped && !run.details->outcome && !run.gone &&
           wall - run.modified < WaitJudge::givenUpSeconds;
}

Json unmetRunJson(const RunPtr& run)
{
    Json entry{{"name", run->name},
               {"state", runStateName(run->state)},
               {"last_step", run->lastStep ? Json(*run->lastStep) : Json()}};
    if (const std::optional<EndCause> cause = causeOf(*run))
        entry["cause"] = {{"kind", causeKindName(cause->kind)}, {"detail", asUtf8(cause->detail.substr(0, 400))}};
    return entry;
}

} // namespace

Result<WaitGoal> WaitGoal::parse(std::string_view until)
{
    if (lowerCase(trimmed(until)) == incidentWord)
        return WaitGoal();
    if (trimmed(until).empty())
        return failure("write a condition such as 'step >= 1000', or the word incident");
    return Expression::parse(until, Dialect::Metric).map([&](const Expression&) {
        return WaitGoal{std::string(until)};
    });
}

std::string WaitGoal::text() const
{
    return condition.empty() ? std::string(incidentWord) : condition;
}

Json WaitAnswer::json() const
{
    constexpr std::size_t mostListed = 20;
    constexpr std::array outcomeNames{"met", "ended", "diverged", "timeout", "cancelled"};
    Json document{{"outcome", outcomeNames.at(static_cast<std::size_t>(outcome))}, {"until", until}, {"runs", runs}};
    if (event)
        document.update(event->json());
    if (event && event->incident.rule == WaitGoal::ruleName) {
        document["kind"] = "condition";
        document["name"] = event->incident.metric;
        document.erase("severity");
    }
    if (!event)
        document["unmet"] = transformed(std::span(unmet).first(std::min(unmet.size(), mostListed)), unmetRunJson);
    if (unmet.size() > mostListed)
        document["unmet_omitted"] = unmet.size() - mostListed;
    for (const RunEvent& incident : std::span(incidents).first(std::min(incidents.size(), mostListed)))
        document["incidents"].push_back(incident.json());
    if (incidents.size() > mostListed)
        document["incidents_omitted"] = incidents.size() - mostListed;
    for (const std::string& warning : std::span(warnings).first(std::min(warnings.size(), mostListed)))
        document["warnings"].push_back(asUtf8(warning));
    return document;
}

bool WaitJudge::counts(const Incident& incident) const
{
    if (!m_goal.condition.empty())
        return incident.rule == WaitGoal::ruleName;
    return !incident.abandoned && (incident.isMajor() || (m_goal.isStrict && incident.isInAMetric()));
}

void WaitJudge::take(const RunEvent& event)
{
    if (counts(event.incident) && m_metIds.insert(event.id).second)
        m_met.push_back(event);
    if (isMajorIncident(event.incident) && m_incidents.size() < mostIncidentsOfWait)
        m_incidents.push_back(event);
}

void WaitJudge::takeWhatHolds(const Awaited& awaited)
{
    const Run& run = *awaited.run;
    for (const Incident& incident : *run.incidents) {
        if (counts(incident) && lastsUntilNow(incident, run) && m_metIds.insert(run.id).second)
            m_met.push_back(RunEvent::of(run, incident));
    }
    for (const Incident& alert : awaited.holdingAlerts) {
        if (counts(alert) && m_metIds.insert(run.id).second)
            m_met.push_back(RunEvent::of(run, alert));
    }
}

std::vector<RunEvent> WaitJudge::majorIncidents(const Moment& moment) const
{
    std::vector<RunEvent> found;
    std::set<std::pair<std::string, std::string>> keys;
    const auto add = [&](RunEvent event) {
        // The first step of a divergence may be revised.
        const bool isDivergence = event.incident.kind == Incident::Kind::Diverged;
        if (isMajorIncident(event.incident) &&
            keys.emplace(event.id, isDivergence ? event.incident.metric : event.incident.key()).second)
            found.push_back(std::move(event));
    };
    for (const Awaited& awaited : moment.runs) {
        const Run& run = *awaited.run;
        for (const Incident& incident : *run.incidents) {
            if (awaited.isKept && lastsUntilNow(incident, run))
                add(RunEvent::of(run, incident));
        }
        for (const Incident& alert : awaited.holdingAlerts)
            add(RunEvent::of(run, alert));
    }
    std::ranges::for_each(m_incidents, add);
    return found;
}

bool WaitJudge::mayGoOn(const Awaited& awaited, double wall) const
{
    return awaited.isUnderWay || isMerelyQuiet(*awaited.run, wall) ||
           (m_goal.awaitsResume && awaited.run->state != RunState::Finished);
}

std::optional<Result<WaitAnswer>> WaitJudge::judge(const Moment& moment)
{
    std::optional<Result<WaitAnswer>> answer = decide(moment);
    if (answer && *answer)
        (*answer)->incidents = majorIncidents(moment);
    return answer;
}

std::optional<Result<WaitAnswer>> WaitJudge::decide(const Moment& moment)
{
    using Outcome = WaitAnswer::Outcome;
    m_hasLoaded = m_hasLoaded || !moment.isLoading;
    const bool isTimeUp =
        m_goal.timeout && moment.waited >= std::max(*m_goal.timeout, m_hasLoaded ? 0.0 : startSeconds);
    WaitAnswer answer{Outcome::Timeout, m_goal.text(), moment.runs.size()};
    bool isUnderWay = false;
    bool hasDivergedRun = false;
    for (const Awaited& awaited : moment.runs) {
        if (awaited.isKept)
            takeWhatHolds(awaited);
        if (m_metIds.contains(awaited.run->id))
            continue;
        answer.unmet.push_back(awaited.run);
        if (!mayGoOn(awaited, moment.wall))
            continue;
        const bool isLost = awaited.isKept && !m_goal.awaitsResume && staysDiverged(*awaited.run);
        (isLost ? hasDivergedRun : isUnderWay) = true;
    }

    answer.warnings = moment.faults;
    bool expectsRuns = moment.isLoading || moment.runs.empty();
    std::string missing;
    for (const Problem& problem : moment.problems) {
        const std::string line =
            problem.path + ": " + (problem.kind == Problem::Kind::NoRuns ? "it has no run yet" : problem.message);
        if (problem.kind != Problem::Kind::NotShown)
            answer.warnings.push_back(line);
        if (problem.kind == Problem::Kind::Missing)
            missing = line;
        expectsRuns = expectsRuns || problem.kind == Problem::Kind::Missing || problem.kind == Problem::Kind::NoRuns;
    }
    if (moment.isLoading)
        answer.warnings.emplace_back("some folders are still being read");
    answer.warnings.insert(answer.warnings.end(), moment.warnings.begin(), moment.warnings.end());

    if (!m_met.empty() && (!m_goal.needsEveryRun || (answer.unmet.empty() && !expectsRuns))) {
        answer.outcome = Outcome::Met;
        answer.event = m_goal.needsEveryRun ? m_met.back() : m_met.front();
        answer.unmet.clear();
        return answer;
    }
    // A mistyped path must not pass for a run that is slow to start.
    if (!missing.empty() && (isTimeUp || moment.waited >= startSeconds))
        return Result<WaitAnswer>(failure(missing));
    if (hasDivergedRun && !isUnderWay && !expectsRuns) {
        answer.outcome = Outcome::Diverged;
        return answer;
    }
    if (std::ranges::any_of(answer.unmet, [&](const RunPtr& run) { return isMerelyQuiet(*run, moment.wall); }))
        answer.warnings.emplace_back(
            "a run that is quiet, with no word on how it ended, is waited for until it has been so for an hour");
    if (isUnderWay || expectsRuns)
        return isTimeUp ? std::optional<Result<WaitAnswer>>(std::move(answer)) : std::nullopt;
    // Runs that were cut short may not have come to the point of logging a name that is spelt rightly.
    const auto isCutShort = [](const Awaited& awaited) { return awaited.isKept && wasCutShort(*awaited.run); };
    if (!moment.faults.empty() && !std::ranges::all_of(moment.runs, isCutShort))
        return Result<WaitAnswer>(failure(moment.faults.front()));
    answer.outcome = Outcome::Ended;
    return answer;
}

} // namespace stepwatch
