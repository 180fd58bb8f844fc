#pragma once

#include "stepwatch/model/metric_outline.h"

namespace stepwatch {

/// Ranges of steps that a capture policy left unrecorded, in any order. They may overlap. An empty range still
/// separates the steps before its `first` from the others.
using Gaps = std::vector<StepRange>;

/// Whether `series` has no point in `steps`.
bool hasNoPointIn(const Series& series, StepRange steps);

/// The non-empty parts of `series` between its gaps, in order. A range in which the series has a point is ignored.
std::vector<Series> splitAtGaps(const Series& series, const Gaps& gaps);

/// `series` less its points in any of `ranges`.
Series withoutSteps(Series series, std::span<const StepRange> ranges);

/// Whether a gap lies between two neighbouring points.
bool hasGapBetween(Step before, Step after, const Gaps& gaps);

} // namespace stepwatch
