#pragma once

#include "stepwatch/plot/metric_sections.h"
#include "stepwatch/workspace/view_settings.h"

namespace stepwatch {

constexpr std::string_view pinnedSection = "Pinned";
/// The section for the charts that a person has made and not pinned.
constexpr std::string_view customSection = "Your charts";

/// The ids of the charts that a person has edited or put in an order.
std::set<std::string> arrangedCharts(const ViewSettings& view);

/// The grid's sections for the metrics of `runs`, in order. A derived metric is on the chart that defines it.
std::vector<MetricSection> gridSectionsOf(std::span<const std::string> names, const ViewSettings& view,
                                          std::span<const MediaName> media = {}, std::span<const RunPtr> runs = {});

/// The id of a metric's main chart: the chart that defines it, its family's heat map while that is folded, the chart
/// that it shares with its other splits, or else the one named after it.
std::string chartShowing(const std::string& metric, std::span<const std::string> names, const ViewSettings& view,
                         std::span<const RunPtr> runs = {});

} // namespace stepwatch
