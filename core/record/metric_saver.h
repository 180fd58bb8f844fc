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
    /// Only rank 0 writes. By default it is read from the variables of torchrun, Slurm and MPI.
    std::optional<int> rank = {};
};

/// Keeps the latest value of each captured metric, and writes them all as a JSON file at chosen steps and at the end.
/// The files are byte for byte those of OLMo-core's MetricSaverCallback.
///
/// It writes on the caller's thread and is not thread-safe; Recorder is the way to keep the disk out of a step.
class MetricSaver {
public:
    /// An error names the option. Nothing is written yet.
    static Result<MetricSaver> create(std::string folder, MetricSaverOptions options = {});

    /// A step below the latest is late, and is dropped. A failed write leaves the saver in working order.
    Result<void> log(Step step, const Metrics& metrics);

    /// Forgets the metrics that the new policy does not capture.
    Result<void> setPolicy(CapturePolicy policy);

    /// Forgets everything, so that steps from before the latest are no longer late.
    void reset();

    /// Resets, and counts crossings from `step`.
    void resumeFrom(Step step);

    const Metrics& latest() const { return m_latest; }

    /// Writes the final file if anything was logged, and resets.
    Result<void> close();

private:
    friend class SaveFolderWriter;

    MetricSaver(std::string folder, MetricSaverOptions options);
    Result<void> write(const std::string& name, std::optional<Step> step) const;
    /// Nothing unless `name` is that of a step file.
    std::optional<Step> stepOfFile(std::string_view name) const;

    std::string m_folder;
    MetricSaverOptions m_options;
    /// A recorder's way to write, in place of replacing what has the name.
    std::function<Result<void>(const std::string& name, std::string_view bytes, std::optional<Step>)> m_write;
    Metrics m_latest;
    std::unordered_map<std::string, std::optional<std::size_t>> m_places; ///< Nothing for a name not captured.
    std::optional<Step> m_step;
    std::optional<Step> m_resumedFrom;
    bool m_stepIsDue = false;
};

} // namespace stepwatch
