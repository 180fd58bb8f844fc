#pragma once

#include "app/demo/byte_model.h"
#include "stepwatch/record/metric_logger.h"
#include "stepwatch/record/recorder.h"

#include <deque>
#include <optional>
#include <sstream>

namespace stepwatch::demo {

struct TrainerOptions {
    std::string sweepFolder;
    std::string name;
    double learningRate = 0;
    Step steps = 0;
    /// Both texts must outlive the trainer.
    std::string_view trainingText;
    std::string_view heldOutText;
};

/// Trains one model and records it in `<sweepFolder>/<name>`, using only the library's installed headers.
class Trainer {
public:
    static Result<std::unique_ptr<Trainer>> create(TrainerOptions options);

    /// A run that has not ended by itself is recorded as stopped.
    ~Trainer() { end(Outcome::Stopped); }

    /// Obeys commands, and trains for one step. Once it has diverged, it waits for a lower `lr_scale` instead.
    void step();

    /// True after the last step, after a `stop`, or once a diverged run has waited in vain for a lower `lr_scale`.
    bool ended() const { return m_ended; }

private:
    /// An in-memory checkpoint, from which training can resume.
    struct Memory {
        Step step = 0;
        ByteModel model;
    };

    /// The state of a diverged run while it waits for a lower `lr_scale`.
    struct Divergence {
        double scale = 1; ///< The `lr_scale` at which the run diverged.
        Step turnsLeft = 0;
    };

    Trainer(TrainerOptions options, std::unique_ptr<Recorder> recorder);

    void train();
    void obey(const std::string& action);
    void noteDivergence();
    void awaitRescue();
    double learningRate() const;
    void evaluate();
    void drawSamples();
    bool saveCheckpoint();
    void end(Outcome outcome, const std::string& reason = {});

    TrainerOptions m_options;
    std::unique_ptr<Recorder> m_recorder;
    std::ostringstream m_evalLine;
    MetricLogger m_trainLog;
    MetricLogger m_evalLog;
    ByteModel m_model;
    std::mt19937 m_random;
    Batch m_heldOut;
    std::deque<Memory> m_memories; ///< The last two in-memory checkpoints, oldest first.
    std::optional<Divergence> m_divergence;
    Step m_evaluatedAt = -1;
    Step m_step = 0;
    bool m_ended = false;
};

} // namespace stepwatch::demo
