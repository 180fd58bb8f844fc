#pragma once

#include "stepwatch/analysis/view_settings.h"

namespace stepwatch {

struct MetricSection {
    std::string title;
    std::vector<ChartSpec> charts;

    bool operator==(const MetricSection&) const = default;
};

/// Judged by the name. These are the metrics that should only fall, so that a leap means trouble.
bool isLossOrGradientNorm(std::string_view name);

/// The name most likely to be the training loss; empty if none is a loss.
std::string trainingLoss(std::span<const std::string> names);

/// Groups the names that `filter` matches by their first prefix. `names` are in natural order, and stay so, except
/// that the training loss and its section come first, and deeply nested names last in theirs.
std::vector<MetricSection> sectionsOf(std::span<const std::string> names, std::string_view filter);

/// Globs that match exactly the names that a search box shows; none for an empty search.
std::vector<std::string> globsForSearch(std::string_view search, std::span<const std::string> names);

} // namespace stepwatch
