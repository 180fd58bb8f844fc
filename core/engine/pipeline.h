#pragma once

#include "stepwatch/analysis/alerts/alert_tracker.h"
#include "stepwatch/workspace/notebook.h"
#include "stepwatch/workspace/run_fingerprint.h"

namespace stepwatch {

/// What a person has added to the runs.
struct RunAdditions {
    Notebook notes;
    std::vector<Definition> derived;
    std::vector<Definition> alerts = {};

    bool operator==(const RunAdditions&) const = default;
};

/// Turns runs as they were read into runs as they are shown: stitched, named, noted, and with their derived metrics
/// and alerts. A run with no additions stays the same object. Not thread-safe.
class RunShaper {
public:
    struct Outcome {
        RunMoments moments;
        std::map<std::string, std::string> faults; ///< Why a derived metric has no value in any run, by its name.
        std::vector<std::pair<RunPtr, Incident>> newAlerts = {};
        std::map<std::string, std::string> alertFaults = {}; ///< Why a rule can be judged in no run, by its name.
    };

    Outcome update(const RunMoments& moments, const RunAdditions& additions);

private:
    struct Entry {
        Subject read;
        RunPtr noted; ///< Null while it is out of date.
        RunPtr derived;
        Deriver deriver;
        AlertTracker alerts;
    };

    void outdate(const std::string& id);
    RunPtr noted(const std::string& id);
    RunPtr shaped(const std::string& id, Outcome& outcome);
    std::map<std::string, std::string> findFaults() const;
    std::map<std::string, std::string> findAlertFaults() const;

    std::map<std::string, Entry> m_entries;
    RunAdditions m_additions;
    Derivations m_derivations;
    AlertRules m_alertRules;
    std::set<std::string> m_outdated;
};

} // namespace stepwatch
