#pragma once

#include "stepwatch/formats/steps/running_count.h"

#include <unordered_map>

namespace stepwatch {

/// Tells validation rows that count their own batches or epochs from those that give the training step.
///
/// The first row of each kind decides, since a later low count may be the evaluation at the start of a resume.
class ValidationCounters {
public:
    ValidationCounters(StepPlan& plan, const NameBook& names) : m_plan(plan), m_names(names) {}

    /// Whether the row's counter is its own. `kind` is a name that identifies this kind of row, and `training` is the
    /// counter of the last training row.
    bool countsItself(const Row& row, NameId kind, const RunningCount& training, Step trainingStep);

    /// Like `countsItself`, for a row that precedes all training rows.
    bool isKnownToCountItself(NameId kind);

    bool hasOwnCounter(NameId kind) const;

    template <typename Archive>
    void serialize(Archive& archive)
    {
        archive(m_kinds);
    }

private:
    enum class Verdict { Open, Own, Shared, ProbablyShared };

    struct Kind {
        Verdict verdict = Verdict::Open;
        bool cameBeforeTraining = false;
        Step lastCount = 0;
        Step trainingStep = 0;

        template <typename Archive>
        void serialize(Archive& archive)
        {
            archive(verdict, cameBeforeTraining, lastCount, trainingStep);
        }
    };

    static Verdict firstVerdict(const Row& row, const RunningCount& training);

    StepPlan& m_plan;
    const NameBook& m_names;
    std::unordered_map<NameId, Kind> m_kinds;
};

/// Whether the row gives, as its step, the number of the epoch that has just ended. MMEngine's validation rows do.
bool countsEpochs(const Row& row, const RunningCount& training);

} // namespace stepwatch
