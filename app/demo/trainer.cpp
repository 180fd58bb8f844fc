#include "app/demo/trainer.h"

#include "stepwatch/metrics/token_metrics.h"

#include <nlohmann/json.hpp>

#include <chrono>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <numbers>
#include <stdexcept>
#include <utility>

namespace stepwatch::demo {
namespace {

constexpr unsigned modelSeed = 1;
constexpr Step batchSize = 64;
constexpr std::size_t heldOutSize = 512;
constexpr Step warmupSteps = 500;
constexpr Step evalInterval = 25;
constexpr Step sampleInterval = 50;
constexpr Step printInterval = 250;
constexpr Step saveInterval = 500;
constexpr Step checkpointInterval = 1000;
constexpr Step memoryInterval = 100;
/// Two minutes at the usual pace.
constexpr Step longestWait = 3000;

/// A batch of the wrong shape is a fault in the trainer.
void require(const Result<void>& result)
{
    if (!result)
        throw std::logic_error(result.error().message);
}

Json configOf(const TrainerOptions& options)
{
    return {
        {"model",
         {{"context", ByteModel::context}, {"embedding", ByteModel::embedding}, {"hidden", ByteModel::hidden}}},
        {"optim",
         {{"name", "sgd"},
          {"lr", options.learningRate},
          {"momentum", ByteModel::momentum},
          {"warmup_steps", warmupSteps}}},
        {"data", {{"batch_size", batchSize}, {"bytes", options.trainingText.size()}}},
        {"seed", modelSeed},
        {"max_steps", options.steps},
    };
}

} // namespace

Result<std::unique_ptr<Trainer>> Trainer::create(TrainerOptions options)
{
    auto recorder = Recorder::open(options.sweepFolder + "/" + options.name,
                                   {.metrics = {.policy = {.saveInterval = saveInterval}, .rank = 0},
                                    .config = {.rank = 0},
                                    .actions = {"checkpoint", "evaluate", "stop"},
                                    .knobs = {{"lr_scale", 1, 0, 2}},
                                    // The demo's code is not in the folder where the user happens to be.
                                    .provenance = false});
    if (!recorder)
        return failure(recorder.error());
    const Json config = configOf(options);
    (*recorder)->setConfig(config);
    (*recorder)->setDataPaths({"built-in:logbook"});
    (*recorder)->setTotalSteps(options.steps);

    return std::unique_ptr<Trainer>(new Trainer(std::move(options), std::move(*recorder)));
}

Trainer::Trainer(TrainerOptions options, std::unique_ptr<Recorder> recorder)
    : m_options(std::move(options)), m_recorder(std::move(recorder)),
      m_trainLog({.batchSize = batchSize, .prefix = "train", .sink = m_recorder.get(), .console = nullptr}),
      m_evalLog({.prefix = "eval", .buffer = false, .sink = m_recorder.get(), .console = &m_evalLine}),
      m_model(modelSeed), m_random(modelSeed), m_heldOut(Batch::draw(m_options.heldOutText, heldOutSize, m_random)),
      m_memories{{0, m_model}}
{}

double Trainer::learningRate() const
{
    const double peak = m_options.learningRate * m_recorder->knob("lr_scale");
    if (m_step <= warmupSteps)
        return peak * static_cast<double>(m_step) / warmupSteps;
    const double progress =
        static_cast<double>(m_step - warmupSteps) / static_cast<double>(m_options.steps - warmupSteps);
    return peak * (0.55 + 0.45 * std::cos(std::numbers::pi * progress));
}

void Trainer::step()
{
    for (const std::string& action : m_recorder->poll(m_divergence ? m_memories.front().step : m_step))
        obey(action);
    if (m_ended)
        return;
    if (m_divergence)
        awaitRescue();
    else
        train();
}

void Trainer::obey(const std::string& action)
{
    if (action == "stop") {
        m_recorder->done(action);
        return end(Outcome::Stopped);
    }
    if (m_divergence)
        return m_recorder->done(action, "the model has diverged; lower lr_scale first");
    if (action == "evaluate")
        evaluate();
    m_recorder->done(action, action == "checkpoint" && !saveCheckpoint() ? "the checkpoint cannot be written" : "");
}

void Trainer::noteDivergence()
{
    const std::string advice =
        m_options.name + " diverged at step " + std::to_string(m_step) +
        ", and waits a while to be rescued. Select it, open the Steer tab, and set lr_scale to " +
        "0.1: it will go on from step " + std::to_string(m_memories.front().step) + ".";
    std::cerr << advice << '\n';
    m_trainLog.close();
    m_recorder->logText("advice", advice, m_step);
    m_divergence = {m_recorder->knob("lr_scale"), std::min(longestWait, m_options.steps - m_step)};
}

void Trainer::awaitRescue()
{
    if (m_recorder->knob("lr_scale") < m_divergence->scale) {
        m_memories.resize(1, m_memories.front());
        m_step = m_memories.front().step;
        m_model = m_memories.front().model;
        m_recorder->resumeFrom(m_step);
        m_divergence.reset();
        std::cerr << m_options.name << " | goes on from step " << m_step << '\n';
    } else if (--m_divergence->turnsLeft < 0) {
        end(Outcome::Crashed, "diverged: the loss is three times that of a blind guess");
    }
}

void Trainer::train()
{
    ++m_step;
    const auto start = std::chrono::steady_clock::now();
    const Batch batch = Batch::draw(m_options.trainingText, batchSize, m_random);
    const auto logits = m_model.forward(batch.contexts);
    Loss loss;
    Accuracy accuracy;
    require(loss.update(logits, batch.targets, ByteModel::vocabulary));
    require(accuracy.update(logits, batch.targets, ByteModel::vocabulary));
    const double gradientNorm = m_model.learn(batch, learningRate());
    const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;

    m_trainLog.log(m_step, {{"loss", loss.compute()},
                            {"accuracy", accuracy.compute()},
                            {"grad_norm", gradientNorm},
                            {"lr", learningRate()},
                            {"tokens", m_step * batchSize},
                            {"step_time", took.count()}});
    // Left alone, the loss passes 1e20 on its way to NaN, and flattens every other curve on its chart.
    if (!(loss.compute() < 3 * std::log(ByteModel::vocabulary)))
        return noteDivergence();

    const bool isLast = m_step == m_options.steps;
    const auto due = [&](Step interval) { return isLast || m_step % interval == 0; };
    if (due(evalInterval) || m_step == 1)
        evaluate();
    if (due(sampleInterval) || m_step == evalInterval)
        drawSamples();
    if (due(printInterval) || m_step == evalInterval)
        std::cerr << m_options.name << " | " << m_evalLine.str();
    if (due(checkpointInterval))
        saveCheckpoint();
    if (m_step % memoryInterval == 0)
        m_memories = {m_memories.back(), {m_step, m_model}};
    if (isLast)
        end(Outcome::Finished);
}

void Trainer::evaluate()
{
    if (m_evaluatedAt == m_step)
        return;
    m_evaluatedAt = m_step;
    const auto logits = m_model.forward(m_heldOut.contexts);
    Loss loss;
    Accuracy accuracy;
    BitsPerByte bits;
    require(loss.update(logits, m_heldOut.targets, ByteModel::vocabulary));
    require(accuracy.update(logits, m_heldOut.targets, ByteModel::vocabulary));
    bits.update(loss.compute(), m_heldOut.targets, std::ssize(m_heldOut.targets));
    m_evalLine.str({});
    m_evalLog.log(m_step,
                  {{"loss", loss.compute()}, {"accuracy", accuracy.compute()}, {"bits_per_byte", bits.compute()}});
    m_recorder->logHistogram("train/weights", {m_model.weights().begin(), m_model.weights().end()}, m_step);
}

void Trainer::drawSamples()
{
    Json rows = Json::array();
    std::mt19937 random(static_cast<unsigned>(m_step));
    for (const char* const prompt : {"At dawn the wind", "The relief keeper", "Three grey seals"}) {
        const ByteModel::Continuation sample = m_model.sample(prompt, 80, random);
        rows.push_back(Json::array({sample.text, std::round(10 * sample.logProbability) / 10}));
    }
    m_recorder->logTable("eval/samples", {"text", "log probability"}, std::move(rows), m_step);
}

bool Trainer::saveCheckpoint()
{
    const auto folder =
        std::filesystem::path(m_options.sweepFolder) / m_options.name / ("step" + std::to_string(m_step));
    std::error_code ignored;
    std::filesystem::create_directories(folder, ignored);
    const auto bytes = std::as_bytes(m_model.weights());
    std::ofstream file(folder / "weights.f32", std::ios::binary);
    if (!file.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes)).flush()) {
        std::cerr << folder.string() << ": cannot save the checkpoint; training goes on\n";
        return false;
    }
    m_recorder->checkpointSaved(m_step);
    return true;
}

void Trainer::end(Outcome outcome, const std::string& reason)
{
    m_ended = true;
    m_trainLog.close();
    m_recorder->end(outcome, reason);
}

} // namespace stepwatch::demo
