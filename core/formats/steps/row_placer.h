#pragma once

#include "stepwatch/formats/parsed_run.h"
#include "stepwatch/formats/steps/rank_filter.h"
#include "stepwatch/formats/steps/validation_counters.h"

namespace stepwatch {

/// Decides the step of each row of one run, and stores the row's numbers there. Tables and console logs share it.
///
/// The step is the first of these that applies: the row's counter; its epoch, if it is the only such row in the epoch;
/// the count of the progress bar above it; its position. A validation row without the training counter goes to the last
/// training step, and any of its names that training also uses get the prefix `val/`.
class RowPlacer {
public:
    /// In a table every row is meant as data. In a console log, a line without a counter may be a mere remark.
    enum class Origin { Table, Console };

    enum class Verdict { Stored, StoredAtEarlierStep, OfAnotherRank, PassedOver };

    RowPlacer(Origin origin, ParsedRun& parsedRun, StepPlan& plan, const NameBook& names);

    /// Stores the row, or counts its numbers in the run's tally.
    Verdict add(const Row& row);

    /// The step at which the last row was stored.
    Step step() const { return m_step; }

    bool ranksDiffer() const { return m_ranks.sawDifference(); }

    bool hasStored(NameId name) const { return name < m_states.size() && m_states[name].metric.has_value(); }

    MetricTable::Id metricOf(NameId name) const
    {
        return hasStored(name) ? m_states[name].metric.value_or(0) : MetricTable::refused;
    }

    /// Whether the last row was a training row, was placed by its counter, and could not have come from another rank.
    bool wasPlain() const { return m_wasPlain; }

    void transfer(StateArchive& archive);

private:
    /// So many rows settle the axis against a single line of another shape.
    static constexpr std::size_t settlingRows = 3;

    enum class Axis { None, Position, Bar, Epoch, Counter };

    /// Which of a row's names get a prefix if training uses them too.
    enum class Clash { None, Measured, All };

    struct Placement {
        Step step = 0;
        Axis axis = Axis::None;
        Clash clash = Clash::None;
        std::string_view prefix = {};
        bool borrowed = false; ///< The step was taken from another row.
    };

    struct NameState {
        std::optional<MetricTable::Id> metric;
        bool ofTraining = false;
        /// Stored without a prefix, by a row that would have added one had training's use been known.
        bool takenByOthers = false;
        bool ofValidation = false;
        bool takenByTest = false;

        template <typename Archive>
        void serialize(Archive& archive)
        {
            archive(metric, ofTraining, takenByOthers, ofValidation, takenByTest);
        }
    };

    /// The latest row of a split that had a given name as its leading value.
    struct Lead {
        Axis axis = Axis::None;
        Step step = 0;
        std::vector<std::pair<NameId, double>> values;
        std::optional<double> epoch;
        std::size_t barPass = 0;
        std::size_t repeats = 0;
        std::size_t steps = 0;
        std::size_t copies = 0; ///< How many rows at this step only repeated its first.
        bool hasChanged = false;

        template <typename Archive>
        void serialize(Archive& archive)
        {
            archive(axis, step, values, epoch, barPass, repeats, steps, copies, hasChanged);
        }
    };

    struct Value {
        NameId name = 0;
        double number = 0;
    };

    std::optional<Step> rankOf(const Row& row);
    Value leadingValue(const Row& row) const;
    std::optional<NameId> nameThatTrainingLacks(const Row& row) const;
    bool hasStepCounter(const Row& row) const;
    bool isValidation(const Row& row, Value lead) const;
    bool isStray(const Row& row, Value lead, bool counted) const;
    Lead& lastLike(const Row& row, Value lead);
    bool repeats(const Row& row, Value lead, Axis axis, Step step);

    Placement placeValidation(const Row& row, Value lead);
    Placement placeCounted(const Row& row, Value lead);
    Placement placeUncounted(const Row& row, Value lead);
    std::optional<Placement> placeAtEpoch(const Row& row, Value lead);
    std::optional<Placement> placeAtBar(const Row& row, Value lead);
    Placement placeAtPosition(const Row& row, Value lead);

    std::string_view validationPrefix(Split label);
    void noteTraining(const Row& row, const Placement& placement, bool measured);
    StepMeaning meaningOf(const Row& row, Axis axis) const;
    bool isTrainings(NameId name) const;
    bool claimBareName(NameId name, bool isTest);
    void store(const Row& row, const Placement& placement, bool isTraining);

    Origin m_origin;
    ParsedRun& m_parsedRun;
    StepPlan& m_plan;
    const NameBook& m_names;
    ValidationCounters m_validation;
    RankFilter m_ranks;
    std::vector<NameState> m_states;
    std::map<std::pair<NameId, Split>, Lead> m_leads;
    std::map<std::pair<NameId, bool>, RunningCount> m_counts;
    const RunningCount* m_training = nullptr; ///< The counter of the training rows, which the other rows follow.
    Axis m_axis = Axis::None;
    Step m_trainingStep = 0;
    /// The step of a validation row that gave the training counter, if one has come since the last training row.
    std::optional<Step> m_validatedAt;
    Step m_step = 0;
    Axis m_lastAxis = Axis::None; ///< The axis of `m_step`.
    std::optional<Step> m_position;
    std::size_t m_rows = 0; ///< Counted only up to `settlingRows`.
    bool m_sawRankZero = false;
    bool m_ledByMeasure = false;
    bool m_ledWithoutInnerCounter = false;
    bool m_describedRunningOn = false;
    bool m_sawEarlyValidation = false;
    bool m_sawValidationLabel = false;
    bool m_sawTestLabel = false;
    bool m_wasPlain = false;
};

} // namespace stepwatch
