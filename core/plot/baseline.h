#pragma once

#include "stepwatch/plot/curve.h"
#include "stepwatch/series/series_builder.h"

#include <map>

namespace stepwatch {

/// The step ranges of `curve` that lie, on the x axis, inside a gap of the baseline.
Gaps gapsOfBaseline(const Curve& curve, const Curve& baseline);

/// A curve minus, or divided by, the baseline at the same x. The baseline is interpolated between its points. There is
/// no result in its gaps or beyond its ends.
///
/// It is incremental: an update costs only as much as the new points on either curve. Not thread-safe.
class RelativeSeries {
public:
    Series update(const Curve& curve, const Curve& baseline, bool isRatio);

private:
    struct Input {
        Series points;
        RunAxis axis;

        /// How many of a curve's leading points are unchanged since the last update.
        std::size_t unchangedIn(const Curve& now) const;
    };

    std::size_t settledIn(const Curve& curve, const Curve& baseline) const;

    Input m_curve;
    Input m_baseline;
    bool m_isRatio = false;
    SeriesBuilder m_result;
};

/// What one chart keeps from frame to frame, by run and metric.
using RelativeSeriesMap = std::map<std::pair<std::string, std::string>, RelativeSeries>;

} // namespace stepwatch
