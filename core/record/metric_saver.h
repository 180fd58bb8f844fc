#pragma once

#include "stepwatch/record/capture_policy.h"
#include "stepwatch/record/metrics.h"

#include <unordered_map>

namespace stepwatch {

struct MetricSaverOptions {
    CapturePolicy policy = {};
    /// `{step}`, or a padded form such as `{step:06d}`, stands for the step.
    std::string stepFileName = "metrics_step{step}.json";
    std::string finalFileName = "metrics.json";
    /// Also saves at the first step past a multiple of the interval, for trainers that log at 49, 99, 149.
    bool saveOnCrossing = false;
    /// The process's rank; only rank 0 writes. By default it is read from the variables of torchrun, Slurm and MPI.
    std::optional<int> rank = {};
};

/// Keeps the latest value of each captured metric, and writes them all as a JSON file at chosen steps and at the end.
/// The files are byte for byte those of OLMo-core's MetricSaverCallback.
///
/// It writes on the caller's thread and is not thread-safe. Use Recorder to keep disk access out of the training step.
class MetricSaver {
public:
    /// Validates the options, and writes nothing yet. An error names the option.
    static Result<MetricSaver> create(std::string folder, MetricSaverOptions options = {});

    /// Logs values at `step`. A step below the latest is dropped. The saver stays usable after a failed write.
    Result<void> log(Step step, const Metrics& metrics);

    /// Changes the policy, and forgets the metrics that the new one does not capture.
    Result<void> setPolicy(CapturePolicy policy);

    /// Forgets all values and the latest step, so that lower steps are accepted again.
    void reset();

    /// Resets, and makes `saveOnCrossing` count from `step`.
    void resumeFrom(Step step);

    const Metrics& latest() const { return m_latest; }

    /// Writes the final file if anything was logged, and resets.
    Result<void> close();

private:
    friend class SaveFolderWriter;

    MetricSaver(std::string folder, MetricSaverOptions options);
    Result<void> write(const std::string& name, std::optional<Step> step) const;
    /// The step in a step file's name; nullopt for any other name.
    std::optional<Step> stepOfFile(std::string_view name) const;

    std::string m_folder;
    MetricSaverOptions m_options;
    /// Set by a recorder to write files its own way, instead of replacing whatever file has the name.
    std::function<Result<void>(const std::string& name, std::string_view bytes, std::optional<Step>)> m_write;
    Metrics m_latest;
    /// Each name's index in `m_latest`; nullopt if the name is not captured.
    std::unordered_map<std::string, std::optional<std::size_t>> m_places;
    std::optional<Step> m_step;
    std::optional<Step> m_resumedFrom;
    bool m_stepIsDue = false;
};

} // namespace stepwatch
