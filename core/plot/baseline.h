#pragma once

#include "stepwatch/plot/curve.h"
#include "stepwatch/series/series_builder.h"

#include <map>

namespace stepwatch {

/// The steps of `curve` that lie, on the x axis, between the two points around a gap of the baseline.
Gaps gapsOfBaseline(const Curve& curve, const Curve& baseline);

/// One curve less, or over, the baseline at the same x. Between the baseline's points it is interpolated; in its gaps
/// and beyond its ends there is nothing to compare with.
///
/// It keeps what it has worked out, so a new point on either curve costs its own size. Not thread-safe.
class RelativeSeries {
public:
    Series update(const Curve& curve, const Curve& baseline, bool isRatio);

private:
    struct Input {
        Series points;
        RunAxis axis;

        /// How many of a curve's leading points lie as they did.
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
