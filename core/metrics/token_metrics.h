#pragma once

#include "stepwatch/base/result.h"

#include <cstdint>
#include <span>

/// Metrics over batches of tokens. Each keeps a few sums, which `merge` or an all-reduce can add up across ranks.
/// `compute` gives NaN until something has been counted.
namespace stepwatch {

/// PyTorch's default for targets that do not count.
constexpr std::int64_t defaultIgnoreIndex = -100;

/// The state of a metric: `sum` over `count`. Both add up across ranks.
struct MetricSums {
    double sum = 0;
    std::int64_t count = 0;
};

class TokenMetric {
public:
    explicit TokenMetric(std::int64_t ignoreIndex = defaultIgnoreIndex) : m_ignoreIndex(ignoreIndex) {}

    /// The metric's sums. They are writable so that an all-reduce can work in place.
    MetricSums& sums() { return m_sums; }

    const MetricSums& sums() const { return m_sums; }

    void merge(const MetricSums& other);

    void reset() { m_sums = {}; }

protected:
    double ratio() const;
    std::int64_t countTargets(std::span<const std::int64_t> targets) const;

    /// `logits` must hold one row for each target, and each target must lie in its row or be ignored.
    Result<void> checkShapes(std::span<const float> logits, std::span<const std::int64_t> targets,
                             std::size_t vocabulary) const;

    std::int64_t m_ignoreIndex;
    MetricSums m_sums;
};

/// The share of targets that have the highest logit. The first of tied logits wins, and NaN beats any number.
class Accuracy : public TokenMetric {
public:
    using TokenMetric::TokenMetric;

    Result<void> update(std::span<const float> logits, std::span<const std::int64_t> targets, std::size_t vocabulary);

    double compute() const { return ratio(); }
};

/// Cross-entropy in nats, averaged over tokens and not over batches.
class Loss : public TokenMetric {
public:
    using TokenMetric::TokenMetric;

    /// `meanLoss` is the batch's mean over its counted targets. A batch with none is skipped.
    void update(double meanLoss, std::span<const std::int64_t> targets);
    Result<void> update(std::span<const float> logits, std::span<const std::int64_t> targets, std::size_t vocabulary);

    double compute() const { return ratio(); }
};

/// Cross-entropy for each byte of the original text, which compares models whose tokenizers differ.
class BitsPerByte : public TokenMetric {
public:
    using TokenMetric::TokenMetric;

    /// `bytes` is the length of the text that the batch's tokens stand for.
    void update(double meanLoss, std::span<const std::int64_t> targets, std::int64_t bytes);
    Result<void> update(std::span<const float> logits, std::span<const std::int64_t> targets, std::size_t vocabulary,
                        std::int64_t bytes);
    double compute() const;

    double natsPerByte() const { return ratio(); }
};

} // namespace stepwatch
