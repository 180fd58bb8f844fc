#pragma once

#include "app/cli/record/record_lines.h"

namespace stepwatch::cli {

/// Why a run ended whose input did, between its `start` and its `finish`.
constexpr std::string_view trainerWentAway = "the trainer went away without finishing";

/// Records standard input, ends the recorder and returns the exit status. If a signal ended the run, the process
/// instead dies of that signal once the files are written.
int recordStandardInput(Recorder& recorder, RecordLines& lines, const std::string& folder);

} // namespace stepwatch::cli
