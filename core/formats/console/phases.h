#pragma once

#include "stepwatch/formats/steps/row_placer.h"

namespace stepwatch {

/// Splits a log's rows into runs. A counter that restarts with a different total, or with no total, begins a new phase,
/// such as fine-tuning after pre-training.
class Phases {
public:
    Phases(Contents& contents, StepPlan& plan, const NameBook& names)
        : m_contents(contents), m_plan(plan), m_names(names)
    {}

    RowPlacer::Verdict add(const Row& row, std::optional<Step> epochTotal);

    ParsedRun& parsedRun() { return *current().parsedRun; }

    /// The step at which the last row was stored.
    Step step() const { return m_current ? m_current->placer.step() : 0; }

    bool hasStored(NameId name) const { return m_current && m_current->placer.hasStored(name); }

private:
    struct Phase {
        ParsedRun* parsedRun = nullptr;
        RowPlacer placer;
        std::optional<Step> reached = {};
        std::optional<Step> total = {};
        bool countsEpochs = false;
    };

    struct Progress {
        Step count = 0;
        std::optional<Step> total;
        bool isEpoch = false;
    };

    Phase& current();
    std::optional<Progress> progressOf(const Row& row, std::optional<Step> epochTotal) const;
    bool beginsPhase(const Row& row, const Progress& progress) const;
    void choosePhase(const Row& row, const Progress& progress);

    Contents& m_contents;
    StepPlan& m_plan;
    const NameBook& m_names;
    std::unique_ptr<Phase> m_current;
    std::unique_ptr<Phase> m_earlier;
    std::vector<Row> m_undecided; ///< The rows of a tentative phase, which has shown no total yet.
    bool m_remarkedOnRanks = false;
};

} // namespace stepwatch
