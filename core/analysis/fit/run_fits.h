#pragma once

#include "stepwatch/analysis/fit/power_law.h"
#include "stepwatch/analysis/x_axis.h"
#include "stepwatch/query/evaluator.h"

namespace stepwatch {

/// What a person asks of a fit.
struct FitRequest {
    std::string metric = {};
    std::string x = {};     ///< `step`, `elapsed` or a metric; unless `alongEach`, also a config key.
    bool alongEach = false; ///< Fit each run's curve, instead of one law through the runs' last points.
    std::optional<double> predictAt = {};

    bool operator==(const FitRequest&) const = default;
};

struct RunFit {
    std::vector<RunPtr> runs; ///< The run of each point, or the single run whose curve was fitted.
    PowerLawFit fit;
    std::optional<Estimate> prediction = {};
    std::vector<std::string> warnings = {};

    /// The formula, the exponent and the prediction, a line each.
    std::vector<std::string> describe(const FitRequest& request) const;
};

struct RunFits {
    std::vector<RunFit> fits;
    std::vector<std::pair<RunPtr, std::string>> leftOut; ///< The runs that were not fitted, each with the reason.
    std::string refusal;                                 ///< Why there is no fit through the last points.
};

RunFits fitRuns(std::span<const Subject> subjects, const FitRequest& request);

/// Fits a law to the means of 40 segments of a curve, without its first tenth, which warm-up distorts. `points` must be
/// clipped to `axis`. The cost hardly grows with their number.
Result<PowerLawFit> fitAlong(const Series& points, const RunAxis& axis);

/// The names that can be the x of a fit. Those that count compute, tokens or parameters come first.
std::vector<std::string> axesForFit(std::span<const Subject> subjects);

} // namespace stepwatch
