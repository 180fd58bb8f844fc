#pragma once

#include "stepwatch/analysis/fit/run_fits.h"
#include "stepwatch/engine/answers/table_form.h"
#include "stepwatch/engine/loaded_request.h"

namespace stepwatch {

/// Power laws through the runs' last points, or along each run.
struct FitAnswer {
    FitRequest request;
    RunFits fits;
    std::vector<std::string> warnings = {};
    std::string refusal = {}; ///< Why there is no fit; empty if there is one.

    /// Fails if the request names a metric that no run has.
    static Result<FitAnswer> of(const LoadedRequest& input, const FitRequest& request);

    Json json() const;
    TableForm table() const;
};

} // namespace stepwatch
