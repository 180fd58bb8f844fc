#pragma once

#include "stepwatch/plot/curves.h"
#include "stepwatch/plot/trace.h"

namespace stepwatch {

/// Fits a power law to each curve whose run has steps left. Results go into the legend; warnings and failures into the
/// notes.
void addExpectedEnds(const XAxis& axis, ChartContent& content);

/// The extrapolation from the curve's last point to the planned end, with the interval as its band.
Trace expectedTrace(const ExpectedEnd& expected, const Curve& curve, const Scale& x, const TraceOptions& options);

} // namespace stepwatch
