#pragma once

#include "stepwatch/model/flat_config.h"
#include "stepwatch/model/run.h"
#include "stepwatch/query/expression.h"
#include "stepwatch/query/program.h"

#include <map>

namespace stepwatch {

/// A run with its config flattened, as expressions see it.
struct Subject {
    RunPtr run;
    std::shared_ptr<const FlatConfig> config;

    static Subject of(RunPtr run);
    /// For a later moment of the run. The config is flattened again only if it has changed.
    Subject movedOnTo(RunPtr later) const;
};

/// What an expression comes to on one run.
struct Answer {
    History history;
    std::optional<double> number = {}; ///< In place of the points, if it is one number for the whole run.
    bool indexed = false;              ///< See MetricHistory, also for the next two.
    Gaps gaps = {};
    Gaps abandonedGaps = {};
};

/// Works out one expression on one run, moment after moment; see ProgramRunner for the cost. Not thread-safe.
class Evaluator {
public:
    /// `term` holds no bare names of a query. An error says what the run lacks.
    Result<Answer> update(const Term& term, const Run& run, const FlatConfig& config);

    /// See ProgramRunner::moveTo.
    void moveTo(ColumnFile& file);

private:
    class Binder;
    /// By the offset of a term, and the place of a metric among those that its glob matches.
    using Runners = std::map<std::pair<std::size_t, std::size_t>, ProgramRunner>;

    std::vector<Series> abandonedBranches(const Program& program);

    ProgramRunner m_result;
    Runners m_parts;
    std::vector<ProgramRunner> m_branches;
};

/// Whether it has a character that means something in a glob.
bool isGlob(std::string_view name);

/// The metric of that name, or else the logged ones that it matches as a glob. A derived metric is never part of its
/// own mean.
std::vector<MetricPtr> metricsMeantBy(std::string_view nameOrGlob, const Run& run);

} // namespace stepwatch
