#pragma once

#include "app/demo/byte_model.h"
#include "stepwatch/record/metric_logger.h"
#include "stepwatch/record/recorder.h"

#include <sstream>

namespace stepwatch::demo {

struct TrainerOptions {
    std::string sweepFolder;
    std::string name;
    double learningRate = 0;
    Step steps = 0;
    /// Both must outlive the trainer.
    std::string_view trainingText;
    std::string_view heldOutText;
};

/// Trains one model and records it in `<sweepFolder>/<name>`, using only the library's installed headers.
class Trainer {
public:
    static Result<std::unique_ptr<Trainer>> create(TrainerOptions options);

    /// A run that has not ended by itself is recorded as stopped.
    ~Trainer() { end(Outcome::Stopped); }

    void step();

    /// After its last step, or once it has diverged.
    bool ended() const { return m_ended; }

private:
    Trainer(TrainerOptions options, std::unique_ptr<Recorder> recorder);

    double learningRate() const;
    void evaluate();
    void drawSamples();
    void saveCheckpoint();
    void end(Outcome outcome, const std::string& reason = {});

    TrainerOptions m_options;
    std::unique_ptr<Recorder> m_recorder;
    std::ostringstream m_evalLine;
    MetricLogger m_trainLog;
    MetricLogger m_evalLog;
    ByteModel m_model;
    std::mt19937 m_random;
    Batch m_heldOut;
    Step m_step = 0;
    bool m_ended = false;
};

} // namespace stepwatch::demo
