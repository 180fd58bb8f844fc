#pragma once

#include "stepwatch/formats/steps/tracker_points.h"
#include "stepwatch/formats/trackers/settings_table.h"

namespace stepwatch {

/// Which of a W&B run's keys is the step.
struct WandbSteps {
    std::string metric;     ///< The key that is the step; empty for W&B's own `_step`.
    bool isSettled = false; ///< An earlier pass over the file has determined `metric`.

    template <typename Archive>
    void serialize(Archive& archive)
    {
        archive(metric, isSettled);
    }
};

/// Reads W&B's Record messages. Throws protozero's exceptions.
class WandbReader {
public:
    WandbReader(Contents& contents, std::string path, WandbSteps steps)
        : m_contents(contents), m_parsedRun(contents.parsedRun()), m_path(std::move(path)),
          m_points(contents, m_parsedRun, TrackerPoints::Order::AsLogged), m_steps(std::move(steps))
    {}

    SettingsTable settings;

    /// `offset` is where the record's first byte lies in the file.
    void read(std::string_view bytes, std::uint64_t offset);

    /// Set once a record shows that the earlier rows were put at the wrong steps.
    const std::optional<WandbSteps>& betterSteps() const { return m_betterSteps; }

    void transfer(StateArchive& archive)
    {
        archive(settings, m_points, m_steps, m_definitions, m_assigned, m_rows, m_lastStep, m_distinctSteps,
                m_sharedSteps, m_saidStepIsShared, m_countsCalls);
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
    void useStepMetric(const std::string& metric);
    void describeStep(const History& row);
    void readMetricDefinition(std::string_view bytes);
    void applyDefinition(const Definition& definition, MetricTable::Id id);
    void assignAxes();
    void readSummary(std::string_view bytes);
    void readConfig(std::string_view config);
    void readRun(std::string_view run);
    void readExit(std::string_view exit);

    Contents& m_contents;
    ParsedRun& m_parsedRun;
    std::string m_path;
    TrackerPoints m_points;
    WandbSteps m_steps;
    std::optional<WandbSteps> m_betterSteps;
    std::vector<Definition> m_definitions;
    MetricTable::Id m_assigned = 0; ///< Metrics with an id below this have had their axes assigned.
    Step m_rows = 0;
    Step m_lastStep = 0;
    std::size_t m_distinctSteps = 0;
    std::size_t m_sharedSteps = 0; ///< Rows that replaced a value.
    bool m_saidStepIsShared = false;
    bool m_countsCalls = true;
};

/// Adds the numbers in one value of a run's summary as final values. If `name` is empty, `value` is the whole summary.
void addWandbSummary(ParsedRun& parsedRun, const std::string& name, const Json& value);

} // namespace stepwatch
