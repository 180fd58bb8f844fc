#pragma once

#include "stepwatch/engine/request.h"
#include "stepwatch/engine/run_set.h"

namespace stepwatch {

/// A RunSet that is driven by a request, where the window's is driven by a person. Not thread-safe.
class RequestedRuns {
public:
    /// Why the request has no answer. The message names the option, or the workspace's part.
    struct Fault {
        enum class Kind { Expression, NoRunPasses, MalformedFilter };

        Kind kind = Kind::Expression;
        std::string message;
    };

    /// The request has taken its workspace. See Pipeline::Options for `columns`.
    explicit RequestedRuns(Request request, std::shared_ptr<ColumnFile> columns = {});

    /// Examines some snapshots. See Pipeline::advance.
    void take(const RunSnapshots& snapshots, bool areAllLoaded, bool pastIsNews = false);

    bool hasNews() const { return m_set.pipeline()->hasNews(); }

    /// Brings the runs, faults and warnings up to date. Returns the new incidents of the runs that are kept. A run
    /// for whose id `staysKept` is true is kept whatever the filters say.
    std::vector<NewIncident> update(const std::function<bool(const std::string&)>& staysKept = {});

    /// Those that pass the request's filters and globs and that its workspace lists, in natural order. There are
    /// none between `take` and `update`.
    const std::vector<RunPtr>& runs() const { return m_runs; }

    /// Those, and the ones that only the workspace's brushes leave out. A ranking judges them all.
    std::vector<Subject> unbrushed() const;

    /// Says how many runs the workspace's archive keeps out of those. Empty if it keeps none out.
    std::string archiveNote() const { return noteOnArchived(m_set.entries()); }

    const std::vector<Fault>& faults() const { return m_faults; }

    const std::vector<std::string>& warnings() const { return m_warnings; }

    RunPtr asRead(const std::string& id) const { return m_set.asRead(id); }

    std::vector<Incident> holdingAlerts(const std::string& id) const { return m_set.pipeline()->holdingAlerts(id); }

    std::vector<std::string> partsOf(const std::string& id) const { return m_set.partsOf({&id, 1}); }

    const Request& request() const { return m_request; }

    /// The workspace's, with the runs' present ids, or else the default settings.
    const ViewSettings& view() const { return m_view; }

    /// The request's own question, on top of the view's.
    Question question() const;

    /// The runs as `view` lists, colours and groups them. A run is ticked unless the workspace says otherwise.
    const RunSet& show(const ViewSettings& view, bool ticksAll);

private:
    std::vector<RunPtr> chooseRuns(std::span<const FilterVerdict> verdicts);
    void keepMatchesOfGlobs(std::vector<RunPtr>& runs);
    void report(const std::map<std::string, std::string>& faults, std::span<const Definition> own,
                std::string_view option, std::string_view part);
    void reportUnusedAliases();
    void reportUnlisted(const RunSet& set);
    void reportLacks(const Pipeline::Outcome& outcome);

    Request m_request;
    ViewSettings m_view;
    RunSet m_set;
    std::map<std::string, RunPtr> m_all; ///< Out of the pipeline, by id.
    std::vector<RunPtr> m_chosen;        ///< By the request's own filters and globs.
    std::optional<FilterVerdict> m_viewVerdict;
    std::vector<RunPtr> m_runs;
    std::vector<Fault> m_faults;
    std::vector<std::string> m_warnings;
};

} // namespace stepwatch
