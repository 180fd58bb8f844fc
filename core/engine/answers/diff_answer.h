#pragma once

#include "stepwatch/analysis/launches/launch_differences.h"
#include "stepwatch/engine/answers/table_form.h"
#include "stepwatch/model/run.h"

namespace stepwatch {

/// How the runs' configs, data, code and packages differ, and how each config changed between checkpoints. For a single
/// run, the code and packages are those of its last two launches.
struct DiffAnswer {
    /// Waits for files.
    explicit DiffAnswer(std::vector<RunPtr> compared);

    std::vector<RunPtr> runs;
    LaunchDifferences launches;
    std::vector<std::string> warnings;

    Json json() const;
    TableForm table() const;
};

} // namespace stepwatch
