#pragma once

#include "stepwatch/query/evaluator.h"

namespace stepwatch {

/// A derived metric, as a person wrote it. A nameless one has its expression for a name.
struct Definition {
    std::string name;
    std::string expression;
    std::size_t column = 0; ///< How many characters came before the expression, where it was typed.

    /// `NAME=EXPRESSION`. A name with `=` or a brace in it goes in braces. An error's column counts in the whole text.
    /// `usage` is the error for a text with no name.
    static Result<Definition> parse(std::string_view text,
                                    std::string_view usage = "write NAME=EXPRESSION, as in ppl=exp(train/loss)");
    /// What `parse` reads.
    std::string text() const;

    bool operator==(const Definition& other) const { return name == other.name && expression == other.expression; }
};

/// Definitions that are parsed, each after those that it uses. Immutable.
class Derivations {
public:
    struct Entry {
        std::string name;
        Expression expression;
    };

    /// Leaves out each that is malformed, defined twice, part of a cycle or past the limit; see `faults`.
    explicit Derivations(std::span<const Definition> definitions = {});

    const std::vector<Entry>& entries() const { return m_entries; }

    /// By name, for those that were left out.
    const std::map<std::string, std::string>& faults() const { return m_faults; }

    /// Those, and the ones that have an unknown name in them or would hide a logged metric.
    std::map<std::string, std::string> faultsAmong(std::span<const Subject> subjects) const;

private:
    void place(const std::string& name, std::map<std::string, Expression>& waiting, std::vector<std::string>& path);

    std::vector<Entry> m_entries;
    std::map<std::string, std::string> m_faults;
};

/// Adds derived metrics to each moment of one run. A metric that has not changed keeps its pointer. Not thread-safe.
class Deriver {
public:
    RunPtr update(const Subject& subject, const Derivations& derivations);

    /// See ProgramRunner::moveTo.
    void moveTo(ColumnFile& file);

    /// By name, why the run lacked some of them at the last update.
    const std::map<std::string, std::string>& lacking() const { return m_lacking; }

private:
    struct State {
        Evaluator evaluator;
        MetricPtr published;
    };

    TextMap<State> m_states;

    std::map<std::string, std::string> m_lacking;
};

/// Counts the runs that lack each derived metric, or what each alert rule needs.
class LackTally {
public:
    struct Lack {
        RunPtr run; ///< The first that lacks it.
        std::string reason;
        std::size_t runs = 0;
    };

    /// Once for every run, also if it lacks nothing. `lacking` has the reasons by name.
    void add(const RunPtr& run, const std::map<std::string, std::string>& lacking);

    const std::map<std::string, Lack>& byName() const { return m_lacks; }

    /// `faults`, and one for each other name that every run lacks.
    std::map<std::string, std::string> addedTo(std::map<std::string, std::string> faults) const;

private:
    std::map<std::string, Lack> m_lacks;
    std::size_t m_runs = 0;
};

/// For what every run lacks, with the reason of one of them.
std::string noValueInAnyRun(const Run& example, std::string_view reason);

} // namespace stepwatch
