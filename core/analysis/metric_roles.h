#pragma once

#include <span>
#include <string>
#include <vector>

namespace stepwatch {

/// Judged by the name. These are the metrics that should only fall, so that a leap means trouble.
bool isLossOrGradientNorm(std::string_view name);

/// The name most likely to be the training loss; empty if none is a loss.
std::string trainingLoss(std::span<const std::string> names);

/// The name most likely to say how well a run did: a reward, the validation loss, the training loss, a score, or else
/// the first.
std::string resultMetric(std::span<const std::string> names);

/// The few metrics that say whether training is healthy, the most telling first.
std::vector<std::string> overviewMetrics(std::span<const std::string> names);

/// Judged by the name: accuracies, rewards and throughputs are, and losses and most others are not.
bool higherIsBetter(std::string_view metric);

} // namespace stepwatch
