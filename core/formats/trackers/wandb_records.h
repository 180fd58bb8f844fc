#pragma once

#include "stepwatch/formats/steps/own_clocks.h"
#include "stepwatch/formats/steps/tracker_points.h"
#include "stepwatch/formats/trackers/settings_table.h"
#include "stepwatch/formats/trackers/wandb_launch.h"

namespace stepwatch {

/// Which of a W&B run's keys is the step.
struct WandbSteps {
    std::string metric;        ///< The key that is the step; empty for W&B's own `_step`.
    bool isSettled = false;    ///< An earlier pass over the file has determined `metric`.
    bool hasChosenKey = false; ///< The file has the key that the user chose as the step.
    /// The step metrics that go on counting while the run's step stands still. Each is a clock for its own metrics.
    OwnClocks::Keys ownClocks = {};

    template <typename Archive>
    void serialize(Archive& archive)
    {
        archive(metric, isSettled, hasChosenKey, ownClocks);
    }
};

/// Reads W&B's Record messages. Throws protozero's exceptions.
class WandbReader {
public:
    /// `stepFrom` is the user's choice of the step, and may be empty.
    WandbReader(Contents& contents, std::string path, std::string stepFrom, WandbSteps steps);

    SettingsTable settings;
    WandbLaunch launch;

    /// `offset` is where the record's first byte lies in the file.
    void read(std::string_view bytes, std::uint64_t offset);

    /// Set once a record shows that the earlier rows were put at the wrong steps.
    const std::optional<WandbSteps>& betterSteps() const { return m_betterSteps; }

    void transfer(StateArchive& archive)
    {
        archive(settings, launch, m_points, m_steps, m_definitions, m_assigned, m_rows, m_lastStep, m_distinctSteps,
                m_sharedSteps, m_countsCalls, m_clocks);
    }

private:
    struct History;

    struct Definition {
        std::string name;
        bool isGlob = false;
        std::string stepMetric;
        std::optional<Better> better = {};

        template <typename Archive>
        void serialize(Archive& archive)
        {
            archive(name, isGlob, stepMetric, better);
        }
    };

    void readHistory(std::string_view bytes, std::uint64_t offset);
    std::optional<Step> stepOf(const History& row);
    void noticeSharedStep(const History& row);
    void addAtStepMetric(const History& row);
    void noteStepKeys(const History& row, MetricTable::Id firstNew);
    void useCallsAsSteps();
    void useStepMetric(const std::string& metric);
    void describeStep(const History& row);
    void readMetricDefinition(std::string_view bytes);
    void applyDefinition(const Definition& definition, MetricTable::Id id);
    void assignAxes();
    void readSummary(std::string_view bytes);
    void readSystemSample(std::string_view bytes);
    void readConfig(std::string_view config);
    void readRun(std::string_view run);
    void readExit(std::string_view exit);

    Contents& m_contents;
    ParsedRun& m_parsedRun;
    std::string m_path;
    std::string m_stepFrom;
    TrackerPoints m_points;
    WandbSteps m_steps;
    std::optional<WandbSteps> m_betterSteps;
    std::vector<Definition> m_definitions;
    MetricTable::Id m_assigned = 0; ///< Metrics with an id below this have had their axes assigned.
    Step m_rows = 0;
    Step m_lastStep = 0;
    std::size_t m_distinctSteps = 0;
    std::size_t m_sharedSteps = 0; ///< Rows that replaced a value.
    bool m_countsCalls = true;
    OwnClocks m_clocks{m_steps.ownClocks};
};

/// Adds the numbers in one value of a run's summary as final values. If `name` is empty, `value` is the whole summary.
void addWandbSummary(ParsedRun& parsedRun, const std::string& name, const Json& value);

} // namespace stepwatch
