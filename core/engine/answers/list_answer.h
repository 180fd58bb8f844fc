#pragma once

#include "stepwatch/engine/answers/table_form.h"
#include "stepwatch/model/run.h"

namespace stepwatch {

/// The runs with their states. For a single run, the table has its metrics and media too.
struct ListAnswer {
    std::vector<RunPtr> runs;

    Json json() const;
    TableForm table() const;
};

} // namespace stepwatch
