#pragma once

#include "stepwatch/analysis/sweep/ranking.h"

namespace stepwatch {

/// The `overviewMetrics`, or if no name tells what it measures, the first few that are no counters or samples.
std::vector<std::string> mainMetrics(std::span<const std::string> names);

/// One metric of one run in a few numbers. Every surviving point counts, and all steps are the run's.
struct MetricDigest {
    /// Consecutive points. `values` leaves out those that are not finite.
    struct Part {
        StepRange steps;
        Summary values;
    };

    struct Value {
        double value = 0;
        Step step = 0;
    };

    std::size_t points = 0;
    std::size_t nonFinite = 0;
    std::vector<Part> trend = {}; ///< The quarters of the points; fewer if there are not four.
    Value last = {};
    double recent = 0; ///< The mean of the last `recentPoints`, by which a ranking judges this run alone.
    std::size_t recentPoints = 1;
    std::optional<Value> lowest = {}; ///< This and `highest` are unknown if no value is finite.
    std::optional<Value> highest = {};

    /// The metric is one of the run's, and has points. The cost hardly grows with their number.
    static MetricDigest of(const RunPtr& run, const MetricHistory& metric);
};

} // namespace stepwatch
