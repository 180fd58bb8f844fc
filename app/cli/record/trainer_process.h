#pragma once

#include "app/cli/record/record_lines.h"

namespace stepwatch::cli {

/// Runs the command, and passes its output, signals and exit status through. If a signal ends it, this process dies of
/// the same once the files are written.
///
/// `record` is called in another process. It opens a recorder, and gives it and `input` to `recordRelayed`.
int runTrainer(std::vector<std::string> command, const std::function<void(int input)>& record);

/// Records the output that a Relay sends to `input`, and then ends the recorder.
void recordRelayed(Recorder& recorder, RecordLines& lines, int input);

} // namespace stepwatch::cli
