#include "app/demo/byte_model.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace stepwatch::demo {
namespace {

/// A dense layer's place among the weights: a row of `outputs` for each input.
struct Layer {
    std::size_t start, inputs, outputs;

    constexpr std::size_t row(std::size_t input) const { return start + input * outputs; }
};

constexpr Layer embeddings{0, ByteModel::vocabulary, ByteModel::embedding};
constexpr Layer lower{embeddings.row(embeddings.inputs), ByteModel::context* ByteModel::embedding, ByteModel::hidden};
constexpr Layer upper{lower.row(lower.inputs), ByteModel::hidden, ByteModel::vocabulary};
constexpr std::size_t weightCount = upper.row(upper.inputs);
constexpr float leak = 0.1F;

/// A portable uniform number. The standard distributions differ between libraries, and so would the step at which a run
/// diverges.
float uniform(std::mt19937& random)
{
    return static_cast<float>(random() >> 8) / (1 << 24);
}

void addScaled(float* to, const float* from, float scale, std::size_t count)
{
    for (std::size_t i = 0; i < count; ++i)
        to[i] += scale * from[i];
}

float dot(const float* left, const float* right, std::size_t count)
{
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (std::size_t i = 0; i < count; ++i)
        sum += left[i] * right[i];
    return sum;
}

std::array<float, ByteModel::vocabulary> softmax(std::span<const float> logits)
{
    std::array<float, ByteModel::vocabulary> shares{};
    const float highest = std::ranges::max(logits);
    float sum = 0;
    // The floor keeps denormal numbers, which are slow, out of the gradient.
    for (std::size_t i = 0; i < shares.size(); ++i)
        sum += shares[i] = std::exp(std::max(logits[i] - highest, -30.0F));
    for (float& share : shares)
        share /= sum;
    return shares;
}

} // namespace

Batch Batch::draw(std::string_view text, std::size_t size, std::mt19937& random)
{
    Batch batch;
    while (batch.targets.size() < size) {
        const std::size_t start = random() % (text.size() - ByteModel::context);
        batch.contexts.push_back(text.substr(start, ByteModel::context));
        batch.targets.push_back(static_cast<unsigned char>(text[start + ByteModel::context]));
    }
    return batch;
}

ByteModel::ByteModel(unsigned seed) : m_weights(weightCount), m_gradient(weightCount), m_velocity(weightCount)
{
    std::mt19937 random(seed);
    for (std::size_t i = 0; i < weightCount; ++i)
        m_weights[i] = (2 * uniform(random) - 1) * (i < lower.start ? 1.0F : 0.1F);
}

std::span<const float> ByteModel::forward(std::span<const std::string_view> contexts)
{
    const auto apply = [&](const Layer& layer, const std::vector<float>& in, std::vector<float>& out) {
        out.assign(contexts.size() * layer.outputs, 0);
        for (std::size_t example = 0; example < contexts.size(); ++example) {
            for (std::size_t i = 0; i < layer.inputs; ++i)
                addScaled(&out[example * layer.outputs], &m_weights[layer.row(i)], in[example * layer.inputs + i],
                          layer.outputs);
        }
    };
    m_inputs.clear();
    for (const std::string_view bytes : contexts) {
        for (const char byte : bytes) {
            const float* const row = &m_weights[embeddings.row(static_cast<unsigned char>(byte))];
            m_inputs.insert(m_inputs.end(), row, row + embedding);
        }
    }
    apply(lower, m_inputs, m_activations);
    for (float& activation : m_activations)
        activation *= activation < 0 ? leak : 1;
    apply(upper, m_activations, m_logits);
    return m_logits;
}

double ByteModel::learn(const Batch& batch, double learningRate)
{
    const auto passBack = [&](const Layer& layer, const float* in, const float* outSlopes, float* inSlopes) {
        for (std::size_t i = 0; i < layer.inputs; ++i) {
            addScaled(&m_gradient[layer.row(i)], outSlopes, in[i], layer.outputs);
            inSlopes[i] = dot(&m_weights[layer.row(i)], outSlopes, layer.outputs);
        }
    };
    std::ranges::fill(m_gradient, 0.0F);
    for (std::size_t example = 0; example < batch.targets.size(); ++example) {
        auto logitSlopes = softmax(std::span(m_logits).subspan(example * vocabulary, vocabulary));
        logitSlopes[batch.targets[example]] -= 1;
        std::array<float, hidden> hiddenSlopes{};
        const float* const activations = &m_activations[example * hidden];
        passBack(upper, activations, logitSlopes.data(), hiddenSlopes.data());
        for (std::size_t i = 0; i < hidden; ++i)
            hiddenSlopes[i] *= activations[i] < 0 ? leak : 1;
        std::array<float, lower.inputs> inputSlopes{};
        passBack(lower, &m_inputs[example * lower.inputs], hiddenSlopes.data(), inputSlopes.data());
        for (std::size_t i = 0; i < context; ++i)
            addScaled(&m_gradient[embeddings.row(static_cast<unsigned char>(batch.contexts[example][i]))],
                      &inputSlopes[i * embedding], 1, embedding);
    }
    const float mean = 1 / static_cast<float>(batch.targets.size());
    for (std::size_t i = 0; i < weightCount; ++i)
        m_velocity[i] = static_cast<float>(momentum) * m_velocity[i] + mean * m_gradient[i];
    addScaled(m_weights.data(), m_velocity.data(), static_cast<float>(-learningRate), weightCount);
    return mean * std::sqrt(dot(m_gradient.data(), m_gradient.data(), weightCount));
}

ByteModel::Continuation ByteModel::sample(std::string prompt, std::size_t length, std::mt19937& random)
{
    // Only ASCII is drawn, because JSON cannot hold bytes that are not text.
    constexpr std::size_t lastAscii = 127;
    Continuation result{std::move(prompt)};
    for (std::size_t drawn = 0; drawn < length && !result.text.ends_with('\n'); ++drawn) {
        const std::string_view recent = std::string_view(result.text).substr(result.text.size() - context);
        const auto shares = softmax(forward({&recent, 1}));
        float mass = 0;
        for (std::size_t byte = 0; byte <= lastAscii; ++byte)
            mass += shares[byte];
        std::size_t byte = 0;
        for (float left = uniform(random) * mass; byte < lastAscii && left >= shares[byte]; ++byte)
            left -= shares[byte];
        result.text += static_cast<char>(byte);
        result.logProbability += std::log(shares[byte]);
    }
    return result;
}

} // namespace stepwatch::demo
