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
    std::string expression = {}; ///< Set if this choice defines a derived metric named `pattern`.
    MediaKind media = MediaKind::Image;

    static MetricChoice of(const MediaName& name) { return {name.name, Kind::Media, {}, name.kind}; }

    bool operator==(const MetricChoice&) const = default;
};

/// The ends of an axis as the user typed them. An end that is not set follows the data.
struct Bounds {
    std::optional<double> low = {};
    std::optional<double> high = {};

    bool any() const { return low || high; }

    /// Applies the bounds to the data's range. If all data lies beyond the only typed end, the other end keeps the
    /// data's distance from it.
    Interval appliedTo(Interval fitted) const;

    bool operator==(const Bounds&) const = default;
};

/// One chart's own scale settings. Those that are not set come from the shared PlotSettings.
struct ChartScales {
    std::optional<XAxis> xAxis = {};
    std::optional<Interval> xRange = {}; ///< The x zoom, used while PlotSettings::standsApart is true.
    std::optional<bool> logY = {};
    std::optional<Interval> yRange = {}; ///< The y zoom.
    std::optional<bool> logX = {};
    Bounds xBounds = {}; ///< `xBounds` and `yBounds` are the ranges shown while not zoomed.
    Bounds yBounds = {};
    std::optional<Smoothing> smoothing = {};
    std::optional<std::string> baseline = {}; ///< The baseline run's id; an empty id means none.
    bool baselineRatio = false;               ///< Applies only together with the chart's own `baseline`.
    bool showsSpikes = false;                 ///< The y scale includes spikes, instead of leaving them off the top.

    bool operator==(const ChartScales&) const = default;
};

struct ReferenceLine {
    double value = 0;
    std::string label = {};
    bool isUpright = false; ///< A vertical line at an x value, instead of a horizontal one at a y value.

    bool operator==(const ReferenceLine&) const = default;
};

/// What one card of the grid, or one panel of a figure, is to show.
struct Chart {
    enum class Kind { Line, LayerMap, Histogram, Pictures, Sheet, Curves };
    /// What a layer map's colours stand for. Automatic means Departure for losses and gradient norms, and otherwise
    /// Value.
    enum class Colouring { Automatic, Value, Departure };

    struct Size {
        int columns = 0; ///< The width in grid columns; 0 is automatic, and too many means the full width.
        int rows = 1;

        bool operator==(const Size&) const = default;
    };

    std::string id;    ///< Stays the same whatever else changes.
    std::string title; ///< If empty, the title is made from the curves.
    Kind kind = Kind::Line;
    std::vector<MetricChoice> curves = {};
    ChartScales scales = {};
    std::vector<ReferenceLine> references = {};
    Size size = {};
    Colouring colouring = Colouring::Automatic;
    bool showsExpectedEnd = false; ///< See ExpectedEnd.
    std::optional<Step> step = {}; ///< The step whose media are shown; nullopt for the newest.

    /// The id of the default chart of a metric, glob or family. `unedited` can rebuild that chart from the id alone.
    static std::string idFor(const MetricChoice& metrics);
    /// The id of the default chart of one quantity's splits; see splitsAmong. No name may hold a `|`.
    static std::string idOfSplits(std::span<const std::string> names);
    static Chart of(const MetricChoice& metrics);
    static Kind kindFor(const MetricChoice& metrics);
    /// The default chart for an id from `idFor` or `idOfSplits`; for any other id, a chart with no curves.
    static Chart unedited(const std::string& id);

    /// Makes an id for a custom chart. Later ids sort later, and no two windows make the same one.
    static std::string newId();
    /// Replaces the curves, and clears a title that was only the name of the old metric.
    void setCurves(std::vector<MetricChoice> others);

    /// Whether a person created the chart, as opposed to editing a default one.
    bool isCustom() const { return unedited(id).curves.empty(); }

    /// Whether the chart is drawn over the x axis. The other kinds show the items of one step.
    bool hasAxes() const { return kind <= Kind::Histogram; }

    /// The media that the chart shows. Valid only if `showsMedia`.
    MediaName mediaName() const { return {curves.front().pattern, curves.front().media}; }

    bool showsMedia() const { return kind >= Kind::Histogram; }

    std::string shownTitle() const;

    /// Globs that match exactly the chart's metrics among `names`.
    std::vector<std::string> globs(std::span<const std::string> names) const;

    bool operator==(const Chart&) const = default;
};

/// What all charts share.
struct PlotSettings {
    XAxis xAxis = {};
    bool logX = false;
    std::optional<Interval> xRange = {}; ///< The zoomed range; nullopt while the view follows the data.
    bool logY = false;
    bool ignoreOutliers = false;
    Smoothing smoothing = {};
    std::string baseline = {}; ///< The baseline run's id; empty for none.
    bool baselineRatio = false;
    GroupStyle groups = {};
    /// The x position whose media a figure shows. The window sets it, and it is never saved in a workspace.
    std::optional<double> held = {};

    bool sharesAxisWith(const Chart& chart) const { return chart.scales.xAxis.value_or(xAxis) == xAxis; }

    /// Whether the chart has an x axis or an x range of its own, and so is zoomed by itself.
    bool standsApart(const Chart& chart) const { return !sharesAxisWith(chart) || chart.scales.xBounds.any(); }

    /// Returns these settings, overridden by the chart's own scales.
    PlotSettings on(const Chart& chart) const;

    bool operator==(const PlotSettings&) const = default;
};

} // namespace stepwatch
