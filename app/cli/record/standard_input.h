#pragma once

#include "app/cli/record/record_lines.h"

namespace stepwatch::cli {

/// Records standard input, ends the recorder and returns the exit status. If a signal ended the run, the process
/// instead dies of that signal once the files are written.
int recordStandardInput(Recorder& recorder, RecordLines& lines, const std::string& folder);

} // namespace stepwatch::cli
