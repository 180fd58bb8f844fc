#pragma once

#include "stepwatch/base/text/name_index.h"
#include "stepwatch/record/command_desk.h"
#include "stepwatch/record/folder_claim.h"
#include "stepwatch/record/launch_journal.h"
#include "stepwatch/record/media_record.h"
#include "stepwatch/record/plan_progress.h"
#include "stepwatch/record/policy_follower.h"
#include "stepwatch/record/recorder.h"

#include <set>

namespace stepwatch {

/// Everything that a Recorder does to the disk, on one thread and against a given clock.
class SaveFolderWriter {
public:
    /// Checks the options and touches nothing.
    static Result<std::unique_ptr<SaveFolderWriter>> create(const std::string& folder, RecorderOptions options,
                                                            const Clock& clock);

    SaveFolderWriter(std::string folder, RecorderOptions options, const Clock& clock, MetricSaver saver,
                     ConfigSaver configSaver);

    /// Finds out whether another trainer has the folder. Until this returns true, only declarations may be made.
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
    void startFollowingPolicy();
    void followPolicy(double now);
    void applyWaitingPolicy(Step step);
    void keepJournalInPlace(double now);
    void moveAside();
    void restoreJournal();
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
    FolderClaim m_claim;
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

std::size_t weightOf(const Metrics& metrics);

inline void endUnasked(Recorder& recorder, Outcome outcome, const std::string& reason = {})
{
    withWriter(recorder, &SaveFolderWriter::leaveUnasked, 0);
    recorder.end(outcome, reason);
}

} // namespace stepwatch
