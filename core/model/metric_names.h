#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

/// What a metric's name says about its numbers. Names are judged by whole words, in any case and with any separator,
/// so `retrieval_loss` has no `eval` in it, and `weighted_loss` no `weight`.
namespace stepwatch {

enum class Split { Unknown, Training, Validation, Test };

constexpr bool isHeldOut(Split split)
{
    return split == Split::Validation || split == Split::Test;
}

enum class Better { Lower, Higher };

enum class MetricRole {
    Unknown,
    Loss,
    Error, ///< A result that should fall, and is not called a loss: a perplexity, a word error rate, FID.
    Score, ///< A result that should rise: an accuracy, mIoU, PSNR.
    Reward,
    GradientNorm,
    Activation, ///< The size of activations or logits.
    LearningRate,
    Throughput,
    Duration,
    Setting, ///< What a person or a schedule chose, such as `loss_weight` or a steered value.
};

MetricRole roleByName(std::string_view name);

/// Nothing where the name does not tell.
std::optional<Better> betterByName(std::string_view name);

/// The first split that a word of `text` names, as in `val_loss`, `Epoch(train)` or `on test set`.
Split splitNamedIn(std::string_view text);

/// Whether a word of `name` is one of `words`, which are in lower case.
bool hasWord(std::string_view name, std::initializer_list<std::string_view> words);

/// These are the metrics in which a leap means trouble.
bool isLossOrGradientNorm(std::string_view name);

/// Whether it surely names a result, such as a loss or an accuracy, even in the output of an unknown program.
bool soundsMeasured(std::string_view name);

/// Whether it may name the number of a process among those that train together.
bool namesRank(std::string_view name);

/// The name most likely to be the training loss; empty if none is a loss.
std::string trainingLoss(std::span<const std::string> names);

/// The name most likely to say how well a run did: a reward, the validation loss, the training loss, a score, or else
/// the first.
std::string resultMetric(std::span<const std::string> names);

/// The few metrics that say whether training is healthy, the most telling first.
std::vector<std::string> overviewMetrics(std::span<const std::string> names);

} // namespace stepwatch
