#pragma once

#include "stepwatch/analysis/config_keys.h"
#include "stepwatch/analysis/plot.h"

/// Runs seen against each other: grouped, coloured by a setting, or measured from a baseline.
namespace stepwatch {

/// The label of the group that a run falls in. `key` is a config key, or a glob whose first `*` picks the part of the
/// run's name that members share, as in `*-seed*`.
std::string groupLabel(std::string_view key, std::string_view name, const FlatConfig& config);

/// Gives the runs of each `category` one colour, in the order of the categories' values.
void colourByCategory(std::span<ShownRun> runs);

/// `curve` less, or over, the baseline at the same x. Between the baseline's points it is interpolated; beyond them
/// there is nothing to compare with.
Series relativeTo(const Curve& curve, const Curve& baseline, bool ratio);

/// One trace for several: the mean of their lines, inside a band over all their points.
Trace meanTrace(std::span<const Trace> members, int columns);

} // namespace stepwatch
