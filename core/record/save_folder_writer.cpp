#include "stepwatch/record/save_folder_writer.h"

#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/base/limits.h"
#include "stepwatch/base/text/glob.h"
#include "stepwatch/control/folder_layout.h"
#include "stepwatch/control/policy_control.h"
#include "stepwatch/control/policy_draft.h"
#include "stepwatch/control/policy_json.h"
#include "stepwatch/record/schedule.h"
#include "stepwatch/record/support.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace stepwatch {
namespace {

constexpr double policyPollSeconds = 0.2;
constexpr double commandPollSeconds = 0.1;

} // namespace

Result<std::unique_ptr<SaveFolderWriter>> SaveFolderWriter::create(const std::string& folder, RecorderOptions options,
                                                                   const Clock& clock)
{
    JobRank place = JobRank::fromEnvironment();
    if (options.joining == Joining::Always)
        options.metrics.rank = options.metrics.rank.value_or(0);
    // A rank that the trainer passes explicitly means that only rank 0 is to record.
    const bool isEligible = options.metrics.rank.value_or(0) == 0;
    place.rank = options.metrics.rank.value_or(place.rank);
    options.config.rank = options.metrics.rank = 0;
    if (!options.config.onWarning)
        options.config.onWarning = options.onWarning;
    // The trainer may change its working folder later on.
    const std::string path = folder.empty() ? folder : absolutePath(folder);
    auto saver = MetricSaver::create(path, options.metrics);
    auto configSaver = ConfigSaver::create(options.config);
    if (!saver || !configSaver)
        return failure(saver ? configSaver.error() : saver.error());
    return std::make_unique<SaveFolderWriter>(path, std::move(options), clock, std::move(*saver),
                                              std::move(*configSaver),
                                              RankElection(path, std::move(place), isEligible, clock));
}

SaveFolderWriter::SaveFolderWriter(std::string folder, RecorderOptions options, const Clock& clock, MetricSaver saver,
                                   ConfigSaver configSaver, RankElection election)
    : m_folder(std::move(folder)), m_options(std::move(options)), m_clock(clock), m_election(std::move(election)),
      m_claim(m_folder), m_saver(std::move(saver)), m_configSaver(std::move(configSaver)),
      m_journal(m_folder, m_options.metrics.policy, clock), m_policy(m_options.metrics.policy),
      m_lastStepAt(clock.steady())
{
    m_status.launchPolicy = m_policy;
    m_saver.m_write = [this](const std::string& name, std::string_view bytes, std::optional<Step> step) {
        if (m_isGuest)
            return Result<void>();
        return m_files->write(m_folder, name, step ? std::string(bytes) : m_attempt->withEarlierValues(bytes), step);
    };
    m_configSaver.m_write = [this](const std::string& checkpoint, const std::string& name, std::string_view bytes) {
        return m_files->write(checkpoint, name, bytes, std::nullopt);
    };
}

void SaveFolderWriter::startFollowingPolicy()
{
    m_status.verdict =
        m_follower.emplace(Storage::local(), m_folder, m_status.launchPolicy, m_clock.steady()).verdict();
    m_status.verdict.appliedAtStep = nextStep();
    m_policyIsWaiting = m_status.verdict.effective != m_policy;
    if (m_status.verdict.state != PolicyState::Applied)
        warn(m_options.onWarning,
             joinPath(m_folder, folder_layout::policyFile) + " is not in force: " + m_status.verdict.reason);
}

void SaveFolderWriter::declareAxis(const std::string& pattern, const std::string& axis)
{
    addEvent("axis", {{"pattern", pattern}, {"axis", axis}});
    std::vector<std::string>& axes = m_status.axes;
    if (axis.empty() || axes.size() == limits::patterns || std::ranges::find(axes, axis) != axes.end())
        return;
    axes.push_back(axis);
    if (const std::string warning = lostAxisWarning(m_status.verdict.effective, {&axis, 1}); !warning.empty())
        warn(m_options.onWarning, warning);
}

void SaveFolderWriter::addEvent(std::string_view event, const Json& fields)
{
    m_journal.addEvent(event, m_status.lastStep.value_or(0), fields);
}

void SaveFolderWriter::setConfig(const Json& config)
{
    if (const auto set = m_configSaver.setConfig(config); !set)
        warn(m_options.onWarning, set.error().message);
    else
        m_journal.declare("config", "config", config, m_status.lastStep.value_or(0));
}

void SaveFolderWriter::setTotalSteps(Step total)
{
    m_journal.declare("plan", "total_steps", total, m_status.lastStep.value_or(0));
    m_progress.setTotal(total);
}

void SaveFolderWriter::resumeFrom(Step step)
{
    if (m_isGuest)
        return;
    m_journal.declare("resume", "resume_step", step, m_status.lastStep.value_or(0));
    if (m_status.lastStep > step)
        m_summary.clear();
    m_saver.resumeFrom(step);
    std::ranges::fill(m_lastSteps, std::numeric_limits<Step>::min());
    m_attempt->noteResume(step);
    m_progress.resumeFrom(step);
    m_status.lastStep = step;
    m_firstUnvisitedStep = step;
    m_hasTrained = true;
    if (m_policyIsWaiting)
        m_status.verdict.appliedAtStep = std::min(m_status.verdict.appliedAtStep, nextStep());
}

void SaveFolderWriter::checkpointSaved(Step step, const std::string& checkpointFolder)
{
    const std::string name = checkpointFolder.empty() ? "step" + std::to_string(step) : checkpointFolder;
    if (!m_isGuest)
        keepFileFailure(m_configSaver.checkpointSaved(name.starts_with('/') ? name : joinPath(m_folder, name)));
    m_journal.addEvent("checkpoint", step, {{"path", name}});
    m_progress.noteCheckpoint(step);
}

void SaveFolderWriter::setSummary(Metrics values)
{
    m_summary = std::move(values);
    std::erase_if(m_summary, [&](const auto& value) { return anyGlobMatches(m_policy.metricsToExclude, value.first); });
    m_hasLogged = true;
    Json object = Json::object();
    for (const auto& [name, value] : m_summary)
        appendMember(object, name, value.integer() != nullptr ? Json(*value.integer()) : Json(value.value()));
    if (m_policy.enabled)
        addEvent("summary", {{"values", std::move(object)}});
}

Step SaveFolderWriter::nextStep() const
{
    return m_status.lastStep ? std::min(*m_status.lastStep, std::numeric_limits<Step>::max() - 1) + 1 : 0;
}

void SaveFolderWriter::applyWaitingPolicy(Step step)
{
    // The step that was under way when an edit came may log again, and keeps the policy that it began with.
    if (!m_policyIsWaiting || (step == m_status.lastStep && m_names.size() > 0))
        return;
    m_policy = m_status.verdict.effective;
    m_policyIsWaiting = false;
    m_journal.addEvent("policy", m_names.size() == 0 ? step : std::min(step, m_status.verdict.appliedAtStep),
                       {{"policy", policyJson(m_policy)}});
    keepFailure(m_saver.setPolicy(m_policy));
    for (std::size_t i = 0; i < m_names.size(); ++i)
        m_captured[i] = m_policy.captures(m_names.name(i));
}

void SaveFolderWriter::log(Step step, const Metrics& metrics, double wallTime)
{
    if (!m_isGuest)
        keepFailure(m_attempt->noteStep(step, metrics));
    m_hasTrained = true;
    recordStep(step, metrics, wallTime);
}

void SaveFolderWriter::logBehind(Step step, const Metrics& metrics, double wallTime)
{
    if (!m_status.lastStep || step >= *m_status.lastStep)
        return log(step, metrics, wallTime);
    const Step runStep = *m_status.lastStep;
    noteActivity();
    Metrics continuing;
    std::optional<Step> previous;
    for (const auto& metric : metrics) {
        const std::optional<Step> last = lastStepOf(metric.first);
        previous = std::max(previous, last);
        if (last > step && m_strays.first != step)
            m_strays = {step, {}};
        if (last <= step)
            continuing.push_back(metric);
        else if (m_strays.second.size() < limits::metricsPerRun)
            m_strays.second.push_back(metric);
    }
    journalMetrics(m_journal.openMetricsLine({}, step, wallTime, runStep), step, metrics,
                   m_policy.enabled &&
                       isDue(m_policy.historyInterval, step, previous, m_options.metrics.saveOnCrossing));
    if (!continuing.empty())
        keepFileFailure(m_saver.log(runStep, continuing));
}

void SaveFolderWriter::logRewound(Step step, const Metrics& metrics, double wallTime)
{
    const auto [strayStep, strays] = std::exchange(m_strays, {});
    const Step from = strays.empty() ? step : std::min(step, strayStep);
    Metrics surviving = m_saver.latest();
    std::erase_if(surviving, [&](const auto& metric) { return lastStepOf(metric.first) >= from; });
    for (Step& last : m_lastSteps)
        last = std::min(last, from);
    if (from < step)
        surviving.insert(surviving.end(), strays.begin(), strays.end());
    m_saver.resumeFrom(from);
    keepFileFailure(m_saver.log(from, surviving));
    m_progress.resumeFrom(from);
    m_status.lastStep = from;
    log(step, metrics, wallTime);
}

void SaveFolderWriter::logSparse(Step step, const Metrics& metrics, double wallTime)
{
    journalMetrics(m_journal.openMetricsLine({}, step, wallTime), step, metrics,
                   m_policy.enabled && m_policy.historyInterval);
    keepFileFailure(m_saver.log(m_status.lastStep.value_or(step), metrics));
}

void SaveFolderWriter::offerMetrics(const std::vector<std::string>& names,
                                    std::function<void(const CapturePolicy&)> onPolicy)
{
    for (const std::string& name : names) {
        if (m_offeredNames.size() < limits::metricsPerRun && !lastStepOf(name) && m_offeredNames.insert(name).second)
            m_status.metricNames.push_back(name);
    }
    m_onPolicy = std::move(onPolicy);
    m_nextBeat = 0;
}

std::optional<Step> SaveFolderWriter::lastStepOf(const std::string& name)
{
    const std::size_t index = m_names.find(name);
    return index == NameIndex::none ? std::nullopt : std::optional(m_lastSteps[index]);
}

void SaveFolderWriter::noteActivity()
{
    const double now = m_clock.steady();
    if (m_names.size() > 0)
        m_status.longestPause = std::max(m_status.longestPause, now - m_lastStepAt);
    m_lastStepAt = now;
}

void SaveFolderWriter::recordStep(Step step, const Metrics& metrics, double wallTime)
{
    applyWaitingPolicy(step);
    noteActivity();
    m_stepIsJournalled = m_policy.enabled && m_policy.historyInterval &&
                         ((m_stepIsJournalled && step == m_status.lastStep) ||
                          isDue(m_policy.historyInterval, step, m_status.lastStep, m_options.metrics.saveOnCrossing));
    std::string line = m_journal.openMetricsLine({}, step, wallTime);
    if (m_stepIsJournalled)
        m_commands.addKnobsTo(line, step);
    if (m_hasLogged && m_status.lastStep && step != m_status.lastStep)
        m_election.noteCurve();
    journalMetrics(std::move(line), step, metrics, m_stepIsJournalled);
    m_status.lastStep = step;
    m_progress.noteStep(step);
    keepFileFailure(m_saver.log(step, metrics));
}

void SaveFolderWriter::logEvaluation(Step step, const Metrics& metrics, double wallTime)
{
    m_hasEvaluated = true;
    applyWaitingPolicy(step);
    if (step < m_firstUnvisitedStep && !m_isGuest) {
        journalMetrics(m_journal.openMetricsLine("evaluation", step, wallTime), step, metrics,
                       m_policy.enabled && m_policy.historyInterval);
        return;
    }
    recordStep(step, metrics, wallTime);
    m_firstUnvisitedStep = step;
}

void SaveFolderWriter::journalMetrics(std::string line, Step step, const Metrics& metrics, bool isKept)
{
    m_hasLogged = true;
    for (const auto& [name, value] : metrics) {
        std::size_t index = m_names.find(name);
        if (index == NameIndex::none && m_names.size() < limits::metricsPerRun) {
            m_captured.resize(m_names.size() + 1);
            m_captured.back() = m_policy.captures(name);
            m_lastSteps.resize(m_names.size() + 1, step);
            index = m_names.add(name);
            if (!m_offeredNames.contains(name))
                m_status.metricNames.push_back(name);
            m_nextBeat = std::min(m_nextBeat, m_lastStepAt + policyPollSeconds);
        }
        if (index == NameIndex::none)
            continue;
        m_lastSteps[index] = std::max(m_lastSteps[index], step);
        if (isKept && m_captured[index])
            appendMetric(line, name, value);
    }
    m_journal.addMetricsLine(std::move(line));
}

void SaveFolderWriter::journalKnobs(Step step)
{
    if (!m_policy.enabled || !m_policy.historyInterval)
        return;
    std::string line = m_journal.openMetricsLine({}, step, m_clock.wall());
    m_commands.addKnobsTo(line, step);
    m_journal.addMetricsLine(std::move(line));
}

void SaveFolderWriter::commandTaken(const CommandRecord& offered, Step step, bool isAhead)
{
    m_commands.noteTaken(offered, step, isAhead);
    // At any other step, logging the knobs now could make a later point look like a resume.
    if (m_status.lastStep == step && m_commands.unloggedTurn())
        journalKnobs(step);
}

void SaveFolderWriter::followPolicy(double now)
{
    if (!m_follower || !m_follower->poll(now, nextStep()))
        return;
    m_status.verdict = m_follower->verdict();
    m_policyIsWaiting = m_status.verdict.effective != m_policy;
    m_nextBeat = now;
    if (m_status.verdict.state == PolicyState::Rejected)
        warn(m_options.onWarning, joinPath(m_folder, folder_layout::policyFile) +
                                      " is rejected, and the old policy stays: " + m_status.verdict.reason);
}

void SaveFolderWriter::keepFileFailure(const Result<void>& outcome)
{
    m_unwrittenFiles += outcome ? 0 : 1;
    keepFailure(outcome);
}

void SaveFolderWriter::keepFailure(const Result<void>& outcome)
{
    if (!outcome) {
        reportWriting(m_options.onWarning, outcome, m_failing);
        m_lastFailureAt = m_clock.steady();
    }
}

Result<void> SaveFolderWriter::writeStatus(double now)
{
    m_nextBeat = now + beatSeconds;
    m_status.launch = m_journal.file().launch();
    m_status.heartbeat += 1;
    m_commands.noteHeartbeat(m_status.heartbeat, now);
    m_status.secondsSinceStep = now - m_lastStepAt;
    m_status.dropped = m_journal.dropped();
    return replaceFileIn(m_folder, std::string(folder_layout::statusFile), m_status.text());
}

void SaveFolderWriter::recordProvenance()
{
    keepFailure(m_provenance->saveFiles(m_folder));
    for (const Json& fields : m_provenance->takeEvents())
        addEvent("provenance", fields);
}

void SaveFolderWriter::tick()
{
    const double now = m_clock.steady();
    if (m_onPolicy)
        m_onPolicy(m_status.verdict.effective);
    if (m_hasLogged && m_options.joining != Joining::Always)
        m_election.keepClaim();
    if (m_provenance && !m_journal.holdsHeaderBack())
        recordProvenance();
    keepFailure(m_journal.tick(m_status.lastStep.value_or(0)));
    if (m_isGuest)
        return followHost(now);
    followSlurmJob();
    if (now >= m_nextPoll) {
        m_nextPoll = now + policyPollSeconds;
        keepJournalInPlace(now);
        followPolicy(now);
    }
    if (now >= m_nextCommandPoll) {
        m_nextCommandPoll = now + commandPollSeconds;
        const Result<void> polled = m_commands.poll(m_folder, m_status.lastStep.value_or(0), now);
        if (!polled && !m_failing && !m_warnedOfInbox) {
            m_warnedOfInbox = true;
            warn(m_options.onWarning, polled.error().message + "; no command can be taken meanwhile");
        }
    }
    if (m_commands.takeNews() || now >= m_nextBeat)
        keepFailure(writeStatus(now));
    if (m_failing && now - m_lastFailureAt >= quietSeconds)
        reportWriting(m_options.onWarning, {}, m_failing);
}

} // namespace stepwatch
