#pragma once

#include "stepwatch/record/command_inbox.h"
#include "stepwatch/record/launch_journal.h"
#include "stepwatch/record/pending_commands.h"

#include <deque>
#include <map>
#include <unordered_set>

namespace stepwatch {

/// The recorder's side of commands: validates those that arrive, offers them to the trainer, and records the outcome of
/// each in `steering` and in the journal. Times are steady seconds.
class CommandDispatcher {
public:
    /// `steering` and `journal` must outlive this object.
    CommandDispatcher(Steering& steering, LaunchJournal& journal) : m_steering(steering), m_journal(journal) {}

    /// Replaces the declared actions and knobs, which the caller has validated. The folder is not polled before this
    /// call.
    void declare(std::vector<std::string> actions, std::vector<Knob> knobs,
                 std::shared_ptr<PendingCommands> pendingCommands);

    /// Records when a heartbeat was written. A command's age counts from the heartbeat that its sender saw, so that a
    /// recorder that was frozen accepts no stale command.
    void noteHeartbeat(std::int64_t heartbeat, double now);

    Result<void> poll(const std::string& saveFolder, Step step, double now);

    /// Records that the trainer took a command. With `isAhead`, points of earlier steps may still arrive, and a knob
    /// keeps its old value at those steps.
    void noteTaken(const CommandRecord& offered, Step step, bool isAhead);
    /// Marks a delivered command of that name as done, or refused. It picks the first one of the batch that was taken
    /// last.
    void noteDone(const std::string& name, const std::optional<std::string>& error);

    /// Marks all commands that are still pending as expired.
    void close(const std::string& saveFolder, Step step, double now);

    /// Adds the knobs' values to a step's journal line, unless they were already logged at that step.
    void addKnobsTo(std::string& line, Step step);

    /// The step at which a knob was changed, until its new value has been added to a line.
    std::optional<Step> unloggedTurn() const { return m_unloggedTurn; }

    /// The sender of a `stop` command that the trainer took, if there was one.
    const std::optional<std::string>& stoppedBy() const { return m_stoppedBy; }

    /// Whether `steering` has changed since the last call.
    bool takeNews() { return std::exchange(m_hasNews, false); }

private:
    /// A knob's value at the steps before `step`.
    struct EarlierValue {
        std::string knob;
        Step step = 0;
        double value = 0;
    };

    void judge(ReceivedCommand received, Step step, double now);
    double sentAt(std::optional<std::int64_t> heartbeat, double now) const;
    void expire(const std::string& reason, Step step, double before);
    void settle(CommandRecord& record, CommandState state, std::string reason, Step step);
    void forgetOldRecords();

    Steering& m_steering;
    LaunchJournal& m_journal;
    CommandInbox m_inbox;
    std::shared_ptr<PendingCommands> m_pendingCommands;
    std::map<std::string, double> m_expiries;   ///< When each pending command expires, by id.
    std::unordered_set<std::string> m_accepted; ///< Ids seen already; a sync tool or a retry may bring a file back.
    std::deque<std::pair<std::int64_t, double>> m_heartbeats;
    std::deque<EarlierValue> m_earlierValues;
    std::optional<Step> m_knobsLoggedAt;
    std::optional<Step> m_unloggedTurn;
    std::optional<std::string> m_stoppedBy;
    std::size_t m_journalledFailures = 0;
    bool m_hasNews = false;
};

} // namespace stepwatch
