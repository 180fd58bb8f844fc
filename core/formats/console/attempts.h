#pragma once

#include "stepwatch/formats/console/shape_history.h"
#include "stepwatch/formats/steps/row_placer.h"

namespace stepwatch {

/// How far a training has counted, in steps or in epochs.
struct AttemptProgress {
    Step count = 0;
    std::optional<Step> total;
    bool isEpoch = false;

    template <typename Archive>
    void serialize(Archive& archive)
    {
        archive(count, total, isEpoch);
    }
};

/// Splits a log's rows into runs. A count that starts again is a restart of the same run, unless:
///
/// - a label such as `fold 2` has changed since the run began;
/// - a heading or a setting above it, such as `=== GRU ===`, differs from that above the earlier attempt;
/// - it is another stage's, such as that of `Inference step 1`;
/// - its total differs, as that of fine-tuning does after pre-training, which begins a phase;
/// - or the user has chosen to split by `attempt`.
class Attempts {
public:
    Attempts(Contents& contents, StepPlan& plan, const NameBook& names, std::string splitBy);

    /// Notes a label that holds for the following rows. Returns whether its value is new.
    bool noteLabel(std::string_view key, std::string_view value);

    /// Notes a label on a line that sums up, as in `Fold 1 accuracy: 0.9`. Returns whether it names the rows above.
    bool noteClosingLabel(std::string_view key, std::string_view value);

    /// Notes a line that is no data, and so may be among those that open the next attempt.
    void noteOpeningLine(std::string_view text);

    /// Notes a heading such as `Running inference`, which names the next row's run if that row begins one.
    void noteStage(std::string_view stage) { m_stage = stage; }

    /// Chooses the run of a row whose shape has noted it. Returns whether the row begins a run.
    bool choose(const Row& row, ShapeState& shape, std::string_view words, bool hasOwnLabel,
                std::optional<Step> epochTotal);

    /// Stores the row in the chosen run.
    RowPlacer::Verdict add(const Row& row);

    ParsedRun& parsedRun() { return m_contents.parsedRuns[m_current]; }

    /// The step at which the last row was stored.
    Step step() const { return m_runs[m_current].placer.step(); }

    bool hasStored(NameId name) const { return m_runs[m_current].placer.hasStored(name); }

    /// The placer of the last row, if it would be chosen for any later row of that shape with a higher count.
    const RowPlacer* settledPlacer() const;

    void transfer(StateArchive& archive);

private:
    using Labels = std::map<std::string, std::string, std::less<>>;

    using Progress = AttemptProgress;

    struct Run {
        RowPlacer placer;
        std::optional<Labels> labels = {}; ///< Those that held at its first row with a place.
        std::string stage = {};
        std::string heading = {};     ///< What its opening lines say that the first run's do not.
        std::string closingName = {}; ///< From noteClosingLabel.
        PrintedPlace place = {};
        std::optional<Progress> progress = {};
    };

    bool differs(const Labels& earlier) const;
    void begin(std::string name);
    void rename(std::string name);
    std::string nameBy(const Labels& labels) const;
    bool followLabels(const ShapeState& shape, bool startsAgain, bool hasOwnLabel);
    bool followStages(const Row& row, const ShapeState& shape, std::string_view words, bool startsAgain);
    bool followHeadings(bool isAnotherPass);
    void noteRestart();
    std::optional<Progress> progressOf(const Row& row, std::optional<Step> epochTotal) const;
    bool beginsPhase(const Row& row, const Progress& progress) const;
    void followPhases(const Row& row, const Progress& progress);

    Contents& m_contents;
    StepPlan& m_plan;
    const NameBook& m_names;
    std::string m_splitBy;
    std::deque<Run> m_runs; ///< In the order of Contents::parsedRuns.
    std::size_t m_current = 0;
    std::size_t m_attempt = 1; ///< Rises at each new run, and at each restart from the beginning.
    Labels m_labels;
    std::set<std::string> m_varyingKeys;
    TextMap<std::size_t> m_timesNamed;
    std::string m_stage;
    std::optional<Progress> m_progress; ///< That of the row that was chosen for last.
    std::deque<std::string> m_opening;  ///< The last lines that were no data, since the last training row.
    std::optional<std::deque<std::string>> m_firstOpening;
    std::optional<std::vector<Row>> m_undecided; ///< The rows of a tentative phase, which has shown no total yet.
    std::set<std::string> m_said;
};

} // namespace stepwatch
