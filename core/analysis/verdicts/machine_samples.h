#pragma once

#include "stepwatch/model/run.h"

/// Looks up a run's system samples by time, which is in Unix seconds throughout.
namespace stepwatch {

constexpr std::string_view gpuDevices = "system/gpu/";
constexpr std::string_view nodeDevices = "system/node/";

/// One quantity, such as `memory_bytes`, of every device that has samples of it. `devices` is one of the two above.
std::vector<MetricPtr> samplesOfEach(const Run& run, std::string_view devices, std::string_view quantity);

/// Another quantity of the device that `samples` is of; null if it has none.
MetricPtr samplesBeside(const Run& run, const MetricHistory& samples, std::string_view quantity);

/// Names the device that `samples` is of: "node 1 (node17)", or "GPU 3" if it has no label.
std::string describeDevice(const Run& run, const MetricHistory& samples);

/// Summarises the samples taken after `from`, up to and including `to`.
Summary samplesBetween(const MetricHistory& samples, double from, double to);

/// The value of the last sample taken by `time`; NaN if there is none.
double sampleAt(const MetricHistory& samples, double time);

/// The time of the newest sample in any of `metrics`; minus infinity if there is none.
double newestSampleTime(std::span<const MetricPtr> metrics);

/// Describes the Xid and uncorrected ECC errors from five minutes before `from` until `to`; empty if there were none.
std::string describeGpuErrors(const Run& run, double from, double to);

} // namespace stepwatch
