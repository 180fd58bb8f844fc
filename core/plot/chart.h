#pragma once

#include "stepwatch/analysis/sweep/group_value.h"
#include "stepwatch/analysis/x_axis.h"
#include "stepwatch/plot/scale.h"
#include "stepwatch/series/smoothing.h"

namespace stepwatch {

/// A metric by its name, every metric that a glob matches, a Family by its pattern, or media by their name.
struct MetricChoice {
    enum class Kind { Name, Glob, Family, Media };

    std::string pattern;
    Kind kind = Kind::Name;
    std::string expression = {}; ///< Set where this is what defines a derived metric of that name.
    MediaKind media = MediaKind::Image;

    static MetricChoice of(const MediaName& name) { return {name.name, Kind::Media, {}, name.kind}; }

    bool operator==(const MetricChoice&) const = default;
};

/// The ends of an axis as they were typed. One that is left out follows the data.
struct Bounds {
    std::optional<double> low = {};
    std::optional<double> high = {};

    bool any() const { return low || high; }

    /// If the data lies wholly past the one typed end, the other keeps the data's distance from it.
    Interval appliedTo(Interval fitted) const;

    bool operator==(const Bounds&) const = default;
};

/// What one chart has of its own. Where it has nothing, it goes by the PlotSettings that all charts share.
struct ChartScales {
    std::optional<XAxis> xAxis = {};
    std::optional<Interval> xRange = {}; ///< A zoom, while it stands apart.
    std::optional<bool> logY = {};
    std::optional<Interval> yRange = {}; ///< A zoom.
    std::optional<bool> logX = {};
    Bounds xBounds = {}; ///< What it shows when it is not zoomed, as are the next.
    Bounds yBounds = {};
    std::optional<Smoothing> smoothing = {};
    std::optional<std::string> baseline = {}; ///< A run's id; empty for none.
    bool baselineRatio = false;               ///< Goes with its own baseline.
    bool showsSpikes = false;                 ///< The scale covers them, and not only the body of the curves.

    bool operator==(const ChartScales&) const = default;
};

struct ReferenceLine {
    double value = 0;
    std::string label = {};
    bool isUpright = false; ///< At a place on the x axis, and not on the y axis.

    bool operator==(const ReferenceLine&) const = default;
};

/// What one card of the grid, or one panel of a figure, is to show.
struct Chart {
    enum class Kind { Line, LayerMap, Histogram, Pictures, Sheet, Curves };
    /// What a layer map's colours stand for. By default it is the departure for losses and gradient norms.
    enum class Colouring { Automatic, Value, Departure };

    struct Size {
        int columns = 0; ///< 0 leaves it to the grid, and more than it has is all of them.
        int rows = 1;

        bool operator==(const Size&) const = default;
    };

    std::string id;    ///< Stays the same whatever else changes.
    std::string title; ///< Empty to go by its curves.
    Kind kind = Kind::Line;
    std::vector<MetricChoice> curves = {};
    ChartScales scales = {};
    std::vector<ReferenceLine> references = {};
    Size size = {};
    Colouring colouring = Colouring::Automatic;
    bool showsExpectedEnd = false; ///< See ExpectedEnd.
    std::optional<Step> step = {}; ///< The one whose media it shows, in place of the newest.

    /// Each metric, glob and family has a chart before anyone has edited it, which its id is enough to make.
    static std::string idFor(const MetricChoice& metrics);
    static Chart of(const MetricChoice& metrics);
    static Kind kindFor(const MetricChoice& metrics);
    /// For any other id, a chart with no curves.
    static Chart unedited(const std::string& id);

    /// For one that a person makes. Later ones sort later, and no two windows make the same.
    static std::string newId();
    /// A title that was only the name of its metric goes, since it would be wrong now.
    void setCurves(std::vector<MetricChoice> others);

    /// Whether a person made it from nothing.
    bool isCustom() const { return unedited(id).curves.empty(); }

    /// Whether it is drawn over the x axis. The other kinds show the items of one step.
    bool hasAxes() const { return kind <= Kind::Histogram; }

    /// For a chart of media.
    MediaName mediaName() const { return {curves.front().pattern, curves.front().media}; }

    bool showsMedia() const { return kind >= Kind::Histogram; }

    std::string shownTitle() const;

    /// Globs for exactly its metrics among `names`.
    std::vector<std::string> globs(std::span<const std::string> names) const;

    bool operator==(const Chart&) const = default;
};

/// What all charts share.
struct PlotSettings {
    XAxis xAxis = {};
    bool logX = false;
    std::optional<Interval> xRange = {}; ///< Nothing while the view follows the data.
    bool logY = false;
    bool ignoreOutliers = false;
    Smoothing smoothing = {};
    std::string baseline = {}; ///< A run's id; empty for none.
    bool baselineRatio = false;
    GroupStyle groups = {};
    /// The place on the x axis whose media a figure is to show. The window sets it, and no workspace holds it.
    std::optional<double> held = {};

    bool sharesAxisWith(const Chart& chart) const { return chart.scales.xAxis.value_or(xAxis) == xAxis; }

    /// Whether the chart has an x axis or an x range of its own, and so is zoomed by itself.
    bool standsApart(const Chart& chart) const { return !sharesAxisWith(chart) || chart.scales.xBounds.any(); }

    /// With the chart's own scales in place of the shared ones.
    PlotSettings on(const Chart& chart) const;

    bool operator==(const PlotSettings&) const = default;
};

} // namespace stepwatch
