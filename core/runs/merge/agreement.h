#pragma once

#include "stepwatch/model/metric_history.h"

#include <span>

/// Whether two sources hold the same curves. Each answer rests on a few samples, so it costs the same at any length.
namespace stepwatch {

enum class Agreement { Unknown, Agree, Differ };

/// Compares two curves at the steps that both have, allowing for rounding in printed values. Constant values never
/// count as agreeing.
Agreement compareAtSteps(const Series& a, const Series& b);

/// Like compareAtSteps, for the first few results (such as losses) that are in both sorted lists under the same name.
Agreement compareResults(std::span<const MetricPtr> a, std::span<const MetricPtr> b);

/// Whether the two sorted lists have a curve of the same name that differs, and is not a copy shifted to other steps.
bool contradict(std::span<const MetricPtr> a, std::span<const MetricPtr> b);

/// Whether some result in one list is the same curve as a result in the other, under any name.
bool shareAResult(std::span<const MetricPtr> a, std::span<const MetricPtr> b);

/// If both curves hold the same sequence of values, the greatest distance in steps between a value and its copy.
std::optional<double> distanceOfCopy(const Series& a, const Series& b);

} // namespace stepwatch
