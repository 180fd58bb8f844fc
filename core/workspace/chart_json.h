#pragma once

#include "stepwatch/base/types.h"
#include "stepwatch/plot/chart.h"

/// The parts of a workspace's file that describe charts. The readers throw nlohmann's exceptions.
namespace stepwatch {

Json rangeJson(const std::optional<Interval>& range);
std::optional<Interval> rangeIn(const Json& pair);

/// A smoothing is stored as a number of steps, `{"weight": w}`, or "automatic".
Json smoothingJson(const Smoothing& smoothing);
Smoothing smoothingIn(const Json& json);

MetricChoice metricsIn(const Json& curve);

Json chartJson(const Chart& chart);
Chart chartIn(const Json& json);

} // namespace stepwatch
