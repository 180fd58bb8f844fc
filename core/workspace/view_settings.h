#pragma once

#include "stepwatch/analysis/fit/run_fits.h"
#include "stepwatch/analysis/sweep/brush.h"
#include "stepwatch/plot/chart.h"
#include "stepwatch/query/derived.h"
#include "stepwatch/workspace/figure_style.h"

#include <map>
#include <set>

namespace stepwatch {

/// Which cards the grid shows where. Charts go by their ids.
struct GridSettings {
    std::vector<std::string> pinned = {};
    std::string maximised = {};                                 ///< Empty for none.
    std::set<std::string> collapsed = {};                       ///< The titles of sections.
    std::set<std::string> unfolded = {};                        ///< The patterns of families.
    std::map<std::string, std::vector<std::string>> order = {}; ///< By the title of a section that has been rearranged.

    bool operator==(const GridSettings&) const = default;
};

/// Which runs are drawn, and as what.
struct RunSettings {
    std::string filter = {};
    std::string groupBy = {};  ///< See Grouping::of.
    std::string colourBy = {}; ///< A config key.
    bool showsHidden = false;
    RankRule ranking = {};
    std::vector<Brush> brushes = {}; ///< They narrow what the filter keeps.
    bool followsNewest = false;

    bool operator==(const RunSettings&) const = default;
};

/// How the user has set up the window.
struct ViewSettings {
    PlotSettings plot = {};
    std::map<std::string, Chart> editedCharts = {}; ///< By id. Any other is as Chart::unedited makes it.
    GridSettings grid = {};
    std::string metricFilter = {};
    RunSettings runs = {};
    std::vector<std::string> tableMetrics = {};
    FitRequest fit = {};
    FigureStyle figure = {};
    std::vector<Definition> alerts = {};

    Chart chart(const std::string& id) const;

    /// False for one that a person made and has deleted.
    bool hasChart(const std::string& id) const { return editedCharts.contains(id) || !Chart::unedited(id).isCustom(); }

    void setChart(Chart chart);
    bool isPinned(const std::string& id) const;
    /// The derived metrics, which its charts define.
    std::vector<Definition> definitions() const;
    /// Replaces each run id in it.
    void convertRunIds(const std::function<std::string(const std::string&)>& convert);
    /// Whether no chart is zoomed.
    bool follows() const;

    bool operator==(const ViewSettings&) const = default;
};

} // namespace stepwatch
