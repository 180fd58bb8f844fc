#pragma once

#include "stepwatch/analysis/alerts/alert_rules.h"

namespace stepwatch {

/// Follows one run, and finds where its rules fire: at a point at which a condition is true, and was not at the one
/// before. Only new points are examined, and no abandoned branch. Not thread-safe.
class AlertTracker {
public:
    /// Returns the firings since the last update. What a rule finds when it first meets the run, or while that is
    /// loading, is no news unless `pastIsNews`.
    std::vector<Incident> update(const Subject& subject, const AlertRules& rules, bool pastIsNews = false);

    /// Every firing, by step, each lasting while its condition held. Past the limit, a rule's middle ones are left out,
    /// and the next says how many.
    std::vector<Incident> incidents() const;

    /// By the name of a rule: how often it has fired, and why it could not be judged at the last update.
    std::size_t countOf(const std::string& rule) const;
    std::map<std::string, std::string> lacking() const;

    /// See ProgramRunner::moveTo.
    void moveTo(ColumnFile& file);

private:
    struct Firing {
        Incident incident;
        std::size_t first = 0; ///< Among the condition's points, as is `last`.
        std::size_t last = 0;
    };

    struct Watch {
        std::string condition;
        Evaluator evaluator;
        Series seen;
        std::vector<Firing> firings;
        std::size_t omitted = 0;
        std::optional<Step> judgedUpTo;
        bool isTrue = false; ///< At that step.
        std::size_t resumesSeen = 0;
        bool hasMetRun = false;
        std::string lack;
    };

    class Describer;

    static void followNumber(Watch& watch, double value, Step step, const Describer& describer,
                             std::vector<Incident>& fresh);
    static void findNews(Watch& watch, const Series& truth, const Run& run, const Describer& describer,
                         std::vector<Incident>& fresh);
    static void findFirings(Watch& watch, const Series& truth, const Describer& describer);
    static void addFiring(Watch& watch, Firing firing);

    std::map<std::string, Watch> m_watches;
};

/// The run with these among its incidents; the same object if there are none.
RunPtr withIncidents(const RunPtr& run, const std::vector<Incident>& more);

} // namespace stepwatch
