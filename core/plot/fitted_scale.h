#pragma once

#include "stepwatch/plot/plot.h"

namespace stepwatch {

struct ScaleFit {
    Bounds typed;
    bool logarithmic = false;
    bool ignoresOutliers = false;
    bool shouldFall = false; ///< The curves are losses or the like, so a spike may be left off the top.
    double headroom = 0;     ///< As a share of the height.
};

/// Sets the plot's `y` and `hasSpikes` from its strokes, which must still be values.
void fitScale(Plot& plot, const ScaleFit& fit, bool showsSpikes);

/// One for each stretch in which a curve is above or below `y`.
std::vector<OffScaleMark> offScaleMarksOf(const Plot& plot, double pixelRatio);

} // namespace stepwatch
