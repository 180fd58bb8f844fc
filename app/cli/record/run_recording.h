#pragma once

#include "app/cli/record/run_folder.h"
#include "stepwatch/record/recorder.h"

namespace stepwatch::cli {

/// The recording process of `stepwatch run`, which began at the Unix time `started`. It reads what a Relay sends to
/// `input`.
///
/// It records the printed metrics in `folder` until a Python process opens a run, and then takes back what it recorded.
/// The console output and the exit status go to the runs that were opened.
void recordWrapped(RunFolder folder, const RecorderOptions& options, double started, int input);

} // namespace stepwatch::cli
