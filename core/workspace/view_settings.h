#pragma once

#include "stepwatch/analysis/fit/run_fits.h"
#include "stepwatch/analysis/sweep/brush.h"
#include "stepwatch/plot/chart.h"
#include "stepwatch/query/derived.h"
#include "stepwatch/workspace/aliases.h"
#include "stepwatch/workspace/figure_style.h"
#include "stepwatch/workspace/table_settings.h"

#include <map>
#include <set>

namespace stepwatch {

/// Which cards the grid shows, and where. Charts are identified by their ids.
struct GridSettings {
    std::vector<std::string> pinned = {};
    std::string maximised = {};           ///< The id of the maximised chart; empty for none.
    std::set<std::string> collapsed = {}; ///< The titles of the collapsed sections.
    std::set<std::string> unfolded = {};  ///< The patterns of the unfolded families.
    /// The order of the charts in each rearranged section, by the section's title.
    std::map<std::string, std::vector<std::string>> order = {};

    bool operator==(const GridSettings&) const = default;
};

/// Which runs are drawn, and as what.
struct RunSettings {
    std::string filter = {};
    std::string groupBy = {};  ///< See Grouping::of.
    std::string colourBy = {}; ///< The config key that runs are coloured by.
    bool showsArchived = false;
    RankRule ranking = {};
    std::vector<Brush> brushes = {}; ///< Brushes further narrow the runs that the filter keeps.
    bool followsNewest = false;

    bool operator==(const RunSettings&) const = default;
};

/// How the user has set up the window.
struct ViewSettings {
    PlotSettings plot = {};
    std::map<std::string, Chart> editedCharts = {}; ///< By id. All other charts come from Chart::unedited.
    GridSettings grid = {};
    std::string metricFilter = {};
    RunSettings runs = {};
    TableSettings table = {};
    FitRequest fit = {};
    FigureStyle figure = {};
    std::vector<Definition> alerts = {};
    std::vector<Alias> aliases = {};
    std::set<std::string> distinctNames = {}; ///< The names in the offered aliases that a person has declined.

    Chart chart(const std::string& id) const;

    /// Returns false only for a chart that a person made and has since deleted.
    bool hasChart(const std::string& id) const { return editedCharts.contains(id) || !Chart::unedited(id).isCustom(); }

    void setChart(Chart chart);
    bool isPinned(const std::string& id) const;
    /// The derived metrics, which its charts define.
    std::vector<Definition> definitions() const;
    /// Replaces each run id in the settings with `convert(id)`.
    void convertRunIds(const std::function<std::string(const std::string&)>& convert);
    /// Whether the charts follow new data, which they do while none is zoomed.
    bool follows() const;

    bool operator==(const ViewSettings&) const = default;
};

} // namespace stepwatch
