#pragma once

#include "stepwatch/base/text/name_index.h"
#include "stepwatch/record/command_desk.h"
#include "stepwatch/record/earlier_attempt.h"
#include "stepwatch/record/folder_claim.h"
#include "stepwatch/record/launch_journal.h"
#include "stepwatch/record/media_record.h"
#include "stepwatch/record/plan_progress.h"
#include "stepwatch/record/policy_follower.h"
#include "stepwatch/record/rank_election.h"
#include "stepwatch/record/recorder.h"
#include "stepwatch/record/saved_files.h"

#include <set>

namespace stepwatch {

/// Everything that a Recorder does to the disk, on one thread and against a given clock.
class SaveFolderWriter {
public:
    /// Checks the options and touches nothing.
    static Result<std::unique_ptr<SaveFolderWriter>> create(const std::string& folder, RecorderOptions options,
                                                            const Clock& clock);

    SaveFolderWriter(std::string folder, RecorderOptions options, const Clock& clock, MetricSaver saver,
                     ConfigSaver configSaver, RankElection election);

    /// Ask it first, whether this rank is to record at all.
    RankElection& election() { return m_election; }

    /// Finds out whether another trainer has the folder. Call it until it returns true, before anything below.
    bool settleIn();

    /// A subfolder of the one that was asked for, if another trainer has that.
    const std::string& folder() const { return m_folder; }

    std::int64_t dropped() const { return m_journal.dropped(); }

    void log(Step step, const Metrics& metrics, double wallTime);
    /// For a launch that has not trained yet: a step that an earlier launch has passed is no resume.
    void logEvaluation(Step step, const Metrics& metrics, double wallTime);
    /// A failure becomes one warning for its name.
    void logMedia(const MediaLabel& label, const Result<MediaRecord>& record);
    void setConfig(const Json& config);

    void setDataPaths(std::vector<std::string> paths) { m_configSaver.setDataPaths(std::move(paths)); }

    void setTotalSteps(Step total);
    void resumeFrom(Step step);
    void checkpointSaved(Step step, const std::string& checkpointFolder);
    /// Replaces the values that stand for the run in place of the last ones logged.
    void setSummary(Metrics values);
    /// The metrics that the glob matches are drawn against the metric `axis`.
    void declareAxis(const std::string& pattern, const std::string& axis);
    void addEvent(std::string_view event, const Json& fields);

    void noteDropped(std::int64_t records) { m_journal.noteDropped(records); }

    CommandDesk& commands() { return m_commands; }

    /// See CommandDesk::noteTaken.
    void commandTaken(const CommandRecord& offered, Step step, bool isAhead);

    /// Flushes the journal, looks at the folder and beats the heart, each when it is due. Call it often.
    void tick();

    /// Says that nobody asked for the coming end, so that the plan judges it.
    void leaveUnasked() { m_endIsUnasked = true; }

    void end(Outcome outcome, const std::string& reason);

private:
    void takeUpSavedFiles();
    void startFollowingPolicy();
    void followPolicy(double now);
    void applyWaitingPolicy(Step step);
    void keepJournalInPlace(double now);
    void moveAside();
    void restoreJournal();
    void recordStep(Step step, const Metrics& metrics, double wallTime);
    void journalMetrics(std::string line, const Metrics& metrics, bool isKept);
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
    std::optional<PolicyFollower> m_follower; ///< Once it has settled in.
    CapturePolicy m_policy;                   ///< Lags the verdict until the step from which that holds.
    bool m_policyIsWaiting = false;
    RecorderStatus m_status;
    CommandDesk m_commands{m_status.steering, m_journal};
    Step m_firstUnvisitedStep = 0; ///< Earlier launches have nothing after it.
    Metrics m_summary;
    NameIndex m_names;
    std::vector<bool> m_captured;
    std::set<std::string> m_refusedMedia;
    bool m_stepIsJournalled = false;
    bool m_hasLogged = false;
    bool m_warnedOfInbox = false;
    bool m_hasEvaluated = false;
    bool m_hasTrained = false;
    bool m_endIsUnasked = false;
    std::size_t m_unwrittenFiles = 0;
    double m_lastStepAt = 0;
    double m_nextLook = 0;
    double m_nextLookForCommands = 0;
    double m_nextBeat = 0;
    double m_nextRestore = 0;
    double m_lastFailureAt = 0;
    double m_nextRestoreWarning = 0;
    bool m_failing = false;
};

/// Has `work` done on the recorder's thread, for what Recorder itself does not offer. A `weight` is the memory that
/// it holds, and lets it be dropped.
void withWriter(Recorder& recorder, std::function<void(SaveFolderWriter&)> work, std::size_t weight);

/// The same for work that logs values or media, which is what has a rank other than 0 seek to record.
void logWithWriter(Recorder& recorder, std::function<void(SaveFolderWriter&)> work, std::size_t weight);

/// Undecided on a rank other than 0 until it has logged, and for a few seconds after.
RankElection::Answer electionOf(const Recorder& recorder);

std::size_t weightOf(const Metrics& metrics);

inline void endUnasked(Recorder& recorder, Outcome outcome, const std::string& reason = {})
{
    withWriter(recorder, &SaveFolderWriter::leaveUnasked, 0);
    recorder.end(outcome, reason);
}

} // namespace stepwatch
