#pragma once

#include "stepwatch/engine/requested_runs.h"
#include "stepwatch/engine/wait_judge.h"

namespace stepwatch {

/// Is given every snapshot of every run, with its incidents, and says what is new in the runs that a request keeps.
/// Not thread-safe.
class EventMonitor {
public:
    struct Status {
        std::size_t runs = 0;     ///< Those that the request has kept at some time; until it keeps one, all.
        std::size_t underWay = 0; ///< Of those. A run that has been stalled for an hour is given up.
        std::vector<std::string> faults = {}; ///< Why a part of the request has no effect on the runs so far.
        std::vector<std::string> warnings = {};
    };

    /// `startedAt` is in Unix seconds. Results of expressions go into `columns`, which may be null. With a `goal`, a
    /// run that has passed the filters once stays kept, so that `state = live` hides no run's last points or crash.
    EventMonitor(Request request, double startedAt, std::shared_ptr<ColumnFile> columns,
                 const std::optional<WaitGoal>& goal = {});

    /// Tells whether it needs all of a metric's points, and not just the new ones. Any thread may use that.
    std::function<bool(std::string_view metric)> wantsWhole() const;

    /// Until this, what a run holds when it is first seen happened before the watch. Afterwards its times tell.
    void endOpening();

    void take(const RunPtr& run);
    void forget(const std::string& id);

    /// What has happened since the last call: by step for each run, and at one step the training loss first.
    std::vector<RunEvent> takeEvents();

    /// `now` is in steady seconds.
    Status status(double now);

    /// Adds the runs, faults and warnings to `moment`, and judges the goal, which it must have been given.
    std::optional<Result<WaitAnswer>> waitAnswer(double now, WaitJudge::Moment moment);

private:
    struct Followed {
        RunState state = RunState::Live;
        bool isLate = false; ///< It was found after the opening.
        bool isLoaded = false;
        bool hasMetrics = false;
        bool wasKept = false;
        std::optional<double> stalledSince = {};

        bool isUnderWay(double now) const;
    };

    void update();
    bool predatesTheWatch(const NewIncident& item) const;

    RequestedRuns m_requested;
    std::optional<WaitJudge> m_judge;
    double m_startedAt;
    std::map<std::string, Followed> m_runs;
    std::map<std::uint64_t, std::string> m_identities; ///< With the first path: a renamed folder is no new run.
    std::vector<RunEvent> m_events;
    bool m_isOpening = true;
    bool m_isOutdated = false;
    bool m_hasKeptARun = false;
};

} // namespace stepwatch
