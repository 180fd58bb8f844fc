#pragma once

#include "stepwatch/engine/answers/table_form.h"
#include "stepwatch/model/run.h"

namespace stepwatch {

/// The incidents of the runs, alerts among them. The table joins those that belong to one episode.
struct CheckAnswer {
    std::vector<RunPtr> runs; ///< Read by a request that finds incidents.

    /// Whether any is trouble that no resume has rolled back.
    bool hasTrouble() const;

    Json json() const;
    TableForm table() const;
};

} // namespace stepwatch
