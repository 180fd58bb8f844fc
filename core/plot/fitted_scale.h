#pragma once

#include "stepwatch/plot/plot.h"

namespace stepwatch {

struct ScaleFit {
    Bounds typed;
    bool logarithmic = false;
    bool ignoresOutliers = false;
    bool shouldFall = false;           ///< The curves are losses or the like, so a spike may be left off the top.
    double headroom = 0;               ///< Extra space above the curves, as a fraction of the height.
    std::vector<double> included = {}; ///< Values that a linear scale includes, whatever the curves are.
};

/// Sets the plot's `y` and `hasSpikes` from its strokes, which must still hold values rather than pixel rows.
void fitScale(Plot& plot, const ScaleFit& fit, bool showsSpikes);

/// A mark for each stretch in which a curve is above or below the plot's y range.
std::vector<OffScaleMark> offScaleMarksOf(const Plot& plot, double pixelRatio);

} // namespace stepwatch
