#pragma once

#include <cstdint>
#include <random>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace stepwatch::demo {

/// A training batch: some positions in a text, each with the bytes before it and the byte to predict.
struct Batch {
    std::vector<std::string_view> contexts;
    std::vector<std::int64_t> targets;

    static Batch draw(std::string_view text, std::size_t size, std::mt19937& random);
};

/// Predicts a byte from those before it: an embedding, one hidden layer and a softmax, trained by SGD with momentum.
/// Nothing clips or normalises, so too high a learning rate makes it diverge.
class ByteModel {
public:
    static constexpr std::size_t vocabulary = 256;
    static constexpr std::size_t context = 12;
    static constexpr std::size_t embedding = 12;
    static constexpr std::size_t hidden = 96;
    static constexpr double momentum = 0.9;

    explicit ByteModel(unsigned seed);

    /// Returns a row of logits for each context, valid until the next call.
    std::span<const float> forward(std::span<const std::string_view> contexts);

    /// Takes one optimiser step on the batch last passed to `forward`, and returns the norm of the gradient.
    double learn(const Batch& batch, double learningRate);

    struct Continuation {
        std::string text;
        double logProbability = 0;
    };

    /// Samples up to `length` bytes to follow `prompt`, which must have at least `context` bytes.
    Continuation sample(std::string prompt, std::size_t length, std::mt19937& random);

    std::span<const float> weights() const { return m_weights; }

private:
    std::vector<float> m_weights;
    std::vector<float> m_gradient;
    std::vector<float> m_velocity;
    std::vector<float> m_inputs;
    std::vector<float> m_activations;
    std::vector<float> m_logits;
};

} // namespace stepwatch::demo
