#pragma once

#include "app/cli/record/record_lines.h"

#include <map>

namespace stepwatch::cli {

struct TrainerCommand {
    std::vector<std::string> words;
    std::map<std::string, std::string> variables = {}; ///< Added to its environment.
    /// Where this process writes to a terminal, the command writes to a pseudo-terminal instead of a pipe. If both
    /// streams go to one place, they are one stream for the command too.
    bool mirrorsStreams = false;
};

/// What the end of a command means for its run.
struct CommandEnding {
    Outcome outcome = Outcome::Finished;
    std::string reason;

    static CommandEnding of(int waitStatus);
};

/// Runs the command, and passes its output, signals and exit status through. If a signal ends it, this process dies of
/// the same once the files are written.
///
/// `record` is called in another process. It opens a recorder, and gives it and `input` to `recordRelayed`.
int runTrainer(const TrainerCommand& command, const std::function<void(int input)>& record);

/// Records the output that a Relay sends to `input`, and then ends the recorder.
void recordRelayed(Recorder& recorder, RecordLines& lines, int input);

} // namespace stepwatch::cli
