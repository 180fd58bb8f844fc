#pragma once

#include "stepwatch/formats/steps/row_placer.h"

namespace stepwatch {

/// Sorts a log's rows into runs. A count that starts again with another total, or with none, begins a new phase, as
/// fine-tuning after pre-training does.
class Phases {
public:
    Phases(Contents& contents, StepPlan& plan, const NameBook& names)
        : m_contents(contents), m_plan(plan), m_names(names)
    {}

    RowPlacer::Verdict add(const Row& row, std::optional<Step> epochTotal);

    ParsedRun& parsedRun() { return *current().parsedRun; }

    /// Where the last row went.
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
    std::vector<Row> m_undecided; ///< The rows of a phase that has shown no total yet, and so may be none.
    bool m_remarkedOnRanks = false;
};

} // namespace stepwatch
