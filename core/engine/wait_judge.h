#pragma once

#include "stepwatch/base/result.h"
#include "stepwatch/engine/event_gate.h"
#include "stepwatch/model/run.h"

#include <set>

namespace stepwatch {

/// What to wait for, and for how long.
struct WaitGoal {
    /// The name of the alert rule that a condition becomes.
    static constexpr std::string_view ruleName = "--until";

    std::string condition = {};         ///< Empty for an incident.
    std::optional<double> timeout = {}; ///< In seconds.
    bool needsEveryRun = false;         ///< Otherwise one run is enough.
    bool awaitsResume = false;          ///< A run that has crashed or was stopped still counts as under way.
    bool isStrict = false;              ///< Minor spikes and NaNs count as incidents too.

    /// Takes a condition, or the word `incident`. The error for a malformed condition gives its column.
    static Result<WaitGoal> parse(std::string_view until);
    std::string text() const;
};

/// How a wait ended.
struct WaitAnswer {
    /// `Diverged`: the only runs that go on have diverged or stay NaN.
    enum class Outcome { Met, Ended, Diverged, Timeout, Cancelled };

    Outcome outcome = Outcome::Cancelled;
    std::string until = {};
    std::size_t runs = 0; ///< How many were waited for.
    /// If the goal was met, where: in the first run, or in the last if it needed every run.
    std::optional<RunEvent> event = {};
    std::vector<RunPtr> unmet = {}; ///< Otherwise, the runs in which it was not.
    std::vector<std::string> warnings = {};
    std::vector<RunEvent> incidents = {}; ///< The major ones that still last, and then the others of the wait.

    /// Its size is bounded, however many runs there are.
    Json json() const;
};

/// Decides when a wait is over. A goal is met in a run if it holds at the run's latest point, or has held at any point
/// that was logged during the wait. Not thread-safe.
class WaitJudge {
public:
    /// A run that has been silent for this long, with no word on how it ended, is given up.
    static constexpr double givenUpSeconds = 3600;
    /// How long a missing path may take to appear, and the least time that the first reading gets.
    static constexpr double startSeconds = 60;

    struct Awaited {
        RunPtr run;
        bool isKept = true;                       ///< False for every run while none has passed the filters.
        bool isUnderWay = false;                  ///< It is live, or stalled and not yet given up.
        std::vector<Incident> holdingAlerts = {}; ///< The firings that last up to its latest point.
    };

    /// How things stand.
    struct Moment {
        double waited = 0; ///< Seconds since the wait began.
        double wall = 0;   ///< Unix seconds.
        bool isLoading = false;
        std::vector<Problem> problems = {};
        std::vector<Awaited> runs = {};
        std::vector<std::string> faults = {}; ///< Why a part of the request has no effect on the runs so far.
        std::vector<std::string> warnings = {};
    };

    explicit WaitJudge(WaitGoal goal) : m_goal(std::move(goal)) {}

    /// Give it every new event, in order.
    void take(const RunEvent& event);

    /// Nothing while the wait goes on. Fails for a path that has not appeared, and for a name that the runs have ended
    /// without logging.
    std::optional<Result<WaitAnswer>> judge(const Moment& moment);

private:
    bool counts(const Incident& incident) const;
    void takeWhatHolds(const Awaited& awaited);
    std::optional<Result<WaitAnswer>> decide(const Moment& moment);
    std::vector<RunEvent> majorIncidents(const Moment& moment) const;
    bool mayGoOn(const Awaited& awaited, double wall) const;

    WaitGoal m_goal;
    std::vector<RunEvent> m_met; ///< The first event of each run, in the order in which they came.
    std::set<std::string> m_metIds;
    std::vector<RunEvent> m_incidents; ///< The first major ones during the wait.
    bool m_hasLoaded = false;
};

} // namespace stepwatch
