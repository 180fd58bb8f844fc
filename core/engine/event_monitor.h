#pragma once

#include "stepwatch/analysis/alerts/alert_tracker.h"
#include "stepwatch/engine/event_gate.h"
#include "stepwatch/engine/request.h"
#include "stepwatch/query/run_filter.h"

namespace stepwatch {

/// Is shown every moment of every run, with its incidents, and says what is new. Not thread-safe.
class Lookout {
public:
    /// `startedAt` is in Unix seconds. Results of expressions go into `columns`, which may be null.
    Lookout(const Questions& questions, std::span<const Definition> alerts, double startedAt,
            std::shared_ptr<ColumnFile> columns);

    /// Tells whether it needs all of a metric's points, and not just the new ones. Any thread may use that.
    std::function<bool(std::string_view metric)> wantsWhole() const;

    /// Until this, what a run holds when it is first seen happened before the watch. Afterwards its times tell.
    void endOpening() { m_isOpening = false; }

    /// By step; at one step, the training loss first. A run that fails a filter has none.
    std::vector<RunEvent> take(const RunPtr& run);

    void forget(const std::string& id) { m_runs.erase(id); }

    /// Why a rule, a derived metric or a filter can have no value in the runs so far. Each names its option.
    std::vector<std::string> faults() const;

    std::size_t runCount() const { return m_runs.size(); }

    /// Those that may go on. A run that has been stalled for an hour is not among them; `now` is in steady seconds.
    std::size_t runsUnderWay(double now);

private:
    struct Followed {
        Subject read;
        Subject derived;
        Deriver deriver;
        AlertTracker alerts;
        std::vector<RunFilter> filters;
        bool isLate = false; ///< It was found after the opening.
        std::optional<double> stalledSince;
    };

    std::vector<Incident> newsOfLateRun(const Run& run, std::vector<Incident> incidents) const;
    static bool passesFilters(Followed& followed);

    std::vector<std::string> m_filters;
    Derivations m_derivations;
    AlertRules m_rules;
    std::vector<std::string> m_named; ///< The metrics and globs in all of those.
    double m_startedAt;
    std::shared_ptr<ColumnFile> m_columns;
    std::map<std::string, Followed> m_runs;
    std::map<std::uint64_t, std::string> m_identities; ///< With the first path: a renamed folder is no new run.
    bool m_isOpening = true;
};

} // namespace stepwatch
