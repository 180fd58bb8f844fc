#pragma once

#include "stepwatch/engine/answers/table_form.h"
#include "stepwatch/model/run.h"

namespace stepwatch {

/// The incidents of the runs, alerts among them. The table joins those that belong to one episode.
struct CheckAnswer {
    std::vector<RunPtr> runs; ///< Read by a request that finds incidents.

    /// Whether there is a major incident that no resume has rolled back. If `isStrict`, minor spikes and NaNs count.
    bool fails(bool isStrict) const;

    Json json() const;
    TableForm table() const;
};

} // namespace stepwatch
