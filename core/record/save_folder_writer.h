#pragma once

#include "stepwatch/base/text/name_index.h"
#include "stepwatch/record/command_dispatcher.h"
#include "stepwatch/record/earlier_attempt.h"
#include "stepwatch/record/folder_claim.h"
#include "stepwatch/record/launch_journal.h"
#include "stepwatch/record/media_record.h"
#include "stepwatch/record/plan_progress.h"
#include "stepwatch/record/policy_follower.h"
#include "stepwatch/record/provenance/provenance_keeper.h"
#include "stepwatch/record/rank_election.h"
#include "stepwatch/record/recorder.h"
#include "stepwatch/record/saved_files.h"
#include "stepwatch/record/slurm_job_watcher.h"

#include <set>

namespace stepwatch {

/// Everything that a Recorder does to the disk, on one thread and against a given clock.
class SaveFolderWriter {
public:
    /// Validates the options, and does no file access.
    static Result<std::unique_ptr<SaveFolderWriter>> create(const std::string& folder, RecorderOptions options,
                                                            const Clock& clock);

    SaveFolderWriter(std::string folder, RecorderOptions options, const Clock& clock, MetricSaver saver,
                     ConfigSaver configSaver, RankElection election);

    /// Decides whether this rank records at all. Consult it before any other call.
    RankElection& election() { return m_election; }

    /// Finds out whether another trainer is using the folder. Call it until it returns true, before any function below.
    bool claimFolder();

    /// The folder that is written to: a subfolder of the requested one, if another trainer is using that.
    const std::string& folder() const { return m_folder; }

    bool isGuest() const { return m_isGuest; }

    std::int64_t dropped() const { return m_journal.dropped(); }

    void log(Step step, const Metrics& metrics, double wallTime);
    /// Logs values of a launch that has not trained yet. A step that an earlier launch has passed is not taken as a
    /// resume.
    void logEvaluation(Step step, const Metrics& metrics, double wallTime);
    /// Logs values whose step is below the run's, because they are late or have a counter of their own. The run stays
    /// at its step, and step files and final values take those that continue their curves.
    void logBehind(Step step, const Metrics& metrics, double wallTime);
    /// Logs the values that show that training has gone back, without a declared resume. The run's step goes back too.
    void logRewound(Step step, const Metrics& metrics, double wallTime);
    /// Logs values that have an interval of their own, at a step that the run has reached. The history interval does
    /// not thin them, and the run stays at its step.
    void logSparse(Step step, const Metrics& metrics, double wallTime);
    /// Lists metrics in the status before they are logged, so that a person can choose to capture them. From then on
    /// each `tick` hands the policy to `onPolicy`, so that the trainer can compute only those that are captured.
    void offerMetrics(const std::vector<std::string>& names, std::function<void(const CapturePolicy&)> onPolicy);
    /// Writes a media item. If `record` is an error, it warns once for each name.
    void logMedia(const MediaLabel& label, const Result<MediaRecord>& record);
    void setConfig(const Json& config);

    void setDataPaths(std::vector<std::string> paths) { m_configSaver.setDataPaths(std::move(paths)); }

    void setTotalSteps(Step total);
    void resumeFrom(Step step);
    void checkpointSaved(Step step, const std::string& checkpointFolder);
    /// Sets the run's summary: final values that take the place of the last values logged.
    void setSummary(Metrics values);
    /// Declares that the metrics matching the glob `pattern` are plotted against the metric `axis`.
    void declareAxis(const std::string& pattern, const std::string& axis);
    void addEvent(std::string_view event, const Json& fields);

    void noteDropped(std::int64_t records) { m_journal.noteDropped(records); }

    CommandDispatcher& commands() { return m_commands; }

    /// Records that the trainer took a command; see CommandDispatcher::noteTaken.
    void commandTaken(const CommandRecord& offered, Step step, bool isAhead);

    /// Flushes the journal, polls the folder and writes the heartbeat, each when it is due. Call it often.
    void tick();

    /// Marks the coming `end` as not requested by the trainer, so that progress against the plan decides the outcome.
    void leaveUnasked() { m_endIsUnasked = true; }

    /// Makes the coming `end` remove the journal, the status and the saved files, as if nothing had been recorded. If
    /// an earlier launch has saved files too, all saved files stay.
    void withdraw() { m_isWithdrawn = true; }

    void end(Outcome outcome, const std::string& reason);

private:
    static constexpr double beatSeconds = 2;
    /// The least time between warnings: a nearly full disk alternates between success and failure, and a sync tool runs
    /// repeatedly.
    static constexpr double quietSeconds = 60;

    void takeUpSavedFiles();
    void startFollowingPolicy();
    void followPolicy(double now);
    void becomeGuest();
    void followHost(double now);
    void applyWaitingPolicy(Step step);
    void keepJournalInPlace(double now);
    void recordProvenance();
    void followSlurmJob();
    void moveAside();
    void restoreJournal();
    void removeOwnFiles();
    void recordStep(Step step, const Metrics& metrics, double wallTime);
    void noteActivity();
    std::optional<Step> lastStepOf(const std::string& name);
    void journalMetrics(std::string line, Step step, const Metrics& metrics, bool isKept);
    void journalKnobs(Step step);
    void noteMediaCost(const MediaLabel& label, std::size_t bytes);
    Result<void> saveFinalValues();
    Json describeEnding(Outcome outcome, const std::string& reason) const;
    Result<void> writeStatus(double now);
    void keepFileFailure(const Result<void>& outcome);
    void keepFailure(const Result<void>& outcome);
    void reportLosses(const Result<void>& lastWrite) const;
    Step nextStep() const;

    std::string m_folder;
    RecorderOptions m_options;
    const Clock& m_clock;
    RankElection m_election;
    FolderClaim m_claim;
    std::optional<SavedFiles> m_files; ///< Once it has settled in, as is the next.
    std::optional<EarlierAttempt> m_attempt;
    MetricSaver m_saver;
    ConfigSaver m_configSaver;
    LaunchJournal m_journal;
    PlanProgress m_progress;
    std::unique_ptr<SlurmJobWatcher> m_slurm;     ///< Null outside Slurm, and for a guest.
    std::optional<PolicyFollower> m_follower;     ///< Set once the folder has been claimed.
    std::optional<ProvenanceKeeper> m_provenance; ///< Set then too, if the options describe a launch.
    CapturePolicy m_policy; ///< The policy in force. It follows the verdict only from the verdict's first step.
    bool m_policyIsWaiting = false;
    RecorderStatus m_status;
    CommandDispatcher m_commands{m_status.steering, m_journal};
    Step m_firstUnvisitedStep = 0; ///< Earlier launches logged nothing after this step.
    Metrics m_summary;
    NameIndex m_names;
    std::vector<bool> m_captured;
    std::vector<Step> m_lastSteps; ///< Where each name's curve ends.
    /// The latest values that went back over their curves. They may turn out to be the first step of a rewind.
    std::pair<Step, Metrics> m_strays;
    std::set<std::string> m_refusedMedia;
    std::set<std::string> m_offeredNames; ///< The names that the status listed before they were logged.
    std::function<void(const CapturePolicy&)> m_onPolicy;
    /// A guest has no saved files, attempt, status or commands. Its follower is set once it has seen the run's status.
    bool m_isGuest = false;
    bool m_hasHostsLaunchPolicy = false;
    bool m_stepIsJournalled = false;
    bool m_hasLogged = false;
    bool m_warnedOfInbox = false;
    bool m_hasEvaluated = false;
    bool m_hasTrained = false;
    bool m_endIsUnasked = false;
    bool m_isWithdrawn = false;
    std::size_t m_unwrittenFiles = 0;
    double m_lastStepAt = 0;
    double m_nextPoll = 0;
    double m_nextCommandPoll = 0;
    double m_nextBeat = 0;
    double m_nextRestore = 0;
    double m_lastFailureAt = 0;
    double m_nextRestoreWarning = 0;
    bool m_failing = false;
};

/// Runs `work` on the recorder's thread, for operations that Recorder does not expose. `weight` is the memory that
/// `work` holds; work with a weight may be dropped.
void withWriter(Recorder& recorder, std::function<void(SaveFolderWriter&)> work, std::size_t weight);

/// Like withWriter, for work that logs values or media. Such work enters a rank other than 0 into the RankElection.
void logWithWriter(Recorder& recorder, std::function<void(SaveFolderWriter&)> work, std::size_t weight);

/// Whether this rank records. On a rank other than 0 it is Undecided until a few seconds after the first log.
RankElection::Answer electionOf(const Recorder& recorder);

std::size_t weightOf(const Metrics& metrics);

inline void endUnasked(Recorder& recorder, Outcome outcome, const std::string& reason = {})
{
    withWriter(recorder, &SaveFolderWriter::leaveUnasked, 0);
    recorder.end(outcome, reason);
}

} // namespace stepwatch
