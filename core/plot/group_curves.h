#pragma once

#include "stepwatch/plot/curves.h"
#include "stepwatch/plot/trace.h"

namespace stepwatch {

/// Gathers the curves of grouped runs, and gives each group or colour a key. Both come in the order of their values.
/// Members that diverged or are short stay curves of their own.
void gatherGroups(std::span<const ShownRun> runs, ChartContent& content);

/// One trace for several: the centre of their lines, inside its band. Each line is interpolated between its points, so
/// members need not log at the same steps. A range covers all their points.
Trace groupTrace(std::span<const Trace> members, const GroupStyle& style, const TraceOptions& options);

/// Of the logged points nearest to `x`, among the members that pass it. Where none does, of those that end nearest.
std::optional<Reading> groupReading(const ChartContent& content, const CurveGroup& group, double x);

} // namespace stepwatch
