#pragma once

#include "stepwatch/engine/answers/table_form.h"
#include "stepwatch/model/run.h"

namespace stepwatch {

/// How the runs' configs and data differ, and how each config changed between checkpoints.
struct DiffAnswer {
    explicit DiffAnswer(std::vector<RunPtr> compared);

    std::vector<RunPtr> runs;
    std::vector<std::string> warnings;

    Json json() const;
    TableForm table() const;
};

} // namespace stepwatch
