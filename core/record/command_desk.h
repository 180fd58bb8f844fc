#pragma once

#include "stepwatch/record/command_inbox.h"
#include "stepwatch/record/command_tray.h"
#include "stepwatch/record/launch_journal.h"

#include <deque>
#include <map>
#include <unordered_set>

namespace stepwatch {

/// The recorder's side of commands: judges those that come, offers them to the trainer, and keeps what became of each
/// in `steering` and in the journal. Times are steady seconds.
class CommandDesk {
public:
    /// Both must outlive it.
    CommandDesk(Steering& steering, LaunchJournal& journal) : m_steering(steering), m_journal(journal) {}

    /// Replaces what was declared, which has been checked. Until then it never looks at the folder.
    void declare(std::vector<std::string> actions, std::vector<Knob> knobs, std::shared_ptr<CommandTray> tray);

    /// A command's age counts from the heartbeat that its sender saw, so that a frozen recorder takes no stale one.
    void noteHeartbeat(std::int64_t heartbeat, double now);

    Result<void> look(const std::string& saveFolder, Step step, double now);

    /// With `isAhead`, points of earlier steps may still come, and a knob has its old value at those.
    void noteTaken(const CommandRecord& offered, Step step, bool isAhead);
    /// Answers a delivered command of that name: of those that were taken last, the first.
    void noteDone(const std::string& name, const std::optional<std::string>& error);

    /// What still waits expires.
    void close(const std::string& saveFolder, Step step, double now);

    /// Adds the knobs' values to a step's line, unless they stand at that step already.
    void addKnobsTo(std::string& line, Step step);

    /// The step at which a knob was turned, until its new value has been added to a line.
    std::optional<Step> unloggedTurn() const { return m_unloggedTurn; }

    /// Who has sent a `stop` that the trainer took, if anyone has.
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
    std::shared_ptr<CommandTray> m_tray;
    std::map<std::string, double> m_expiries;   ///< Of those that are pending, by id.
    std::unordered_set<std::string> m_accepted; ///< A sync tool or a retry may bring a file back.
    std::deque<std::pair<std::int64_t, double>> m_heartbeats;
    std::deque<EarlierValue> m_earlierValues;
    std::optional<Step> m_knobsLoggedAt;
    std::optional<Step> m_unloggedTurn;
    std::optional<std::string> m_stoppedBy;
    std::size_t m_journalledFailures = 0;
    bool m_hasNews = false;
};

} // namespace stepwatch
