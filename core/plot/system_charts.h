#pragma once

#include "stepwatch/model/system_metrics.h"
#include "stepwatch/plot/chart.h"
#include "stepwatch/plot/ticks.h"

#include <set>

/// What sets the charts of a machine's samples apart from others.
namespace stepwatch {

constexpr std::string_view systemSection = "System";

/// The ids of the charts for the samples among `names` that `filter` matches.
///
/// A quantity has one chart: a line for each of a few devices, or a map of many, whose members follow it if its pattern
/// is in `unfolded`. If the filter matches only some of the devices, each of those has a chart. A limit is drawn on the
/// chart of what it limits.
std::vector<std::string> systemChartsOf(std::span<const std::string> names, std::string_view filter,
                                        const std::set<std::string>& unfolded);

/// The name or pattern of the chart's first curve, if all its curves are samples in the same unit; otherwise empty.
std::string_view sampleShownOn(const Chart& chart);

/// The limit that a run's device had last, if `metric` is a sample that has one.
std::optional<double> limitOf(const Run& run, std::string_view metric);

/// The values that the scale of a sample includes in any case, such as 0% and 100%.
std::vector<double> usualRangeOf(std::string_view metric);

/// Ticks for the values of a metric, in its unit if it is a sample.
std::vector<Tick> valueTicks(std::string_view metric, const Scale& scale, int count);

} // namespace stepwatch
