#pragma once

#include "stepwatch/analysis/alerts/alert_rules.h"

namespace stepwatch {

/// Where a rule would have fired, had it been there from the start.
struct AlertPreview {
    struct Row {
        std::string runId;
        std::size_t firings = 0;
        std::string account; ///< The first steps, or why the run cannot be judged.
        /// Where the condition held, and how far the run got, as shares of all the runs' steps.
        std::vector<std::pair<double, double>> stretches = {};
        std::pair<double, double> extent = {};
    };

    std::vector<Row> rows; ///< Those with firings first.
    std::string summary;

    /// Fails, with the column and the cause, for a condition that is malformed or has a name that no run has.
    static Result<AlertPreview> of(std::string_view condition, std::span<const Subject> subjects);
};

} // namespace stepwatch
