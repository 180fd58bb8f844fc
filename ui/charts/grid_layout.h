#pragma once

#include "stepwatch/plot/metric_sections.h"

#include <QRect>

#include <map>
#include <set>

namespace stepwatch::ui {

/// Where the headers and charts of the grid lie. Charts fill each row from the left, and a section's last row is
/// stretched to the full width.
class GridLayout {
public:
    struct Section {
        MetricSection metrics;
        bool collapsed = false;
        QRect header;
        std::vector<QRect> areas = {}; ///< The areas of the section's charts; empty if it is collapsed.
    };

    struct Place {
        std::size_t section = 0;
        std::string chart; ///< The chart's id.
        QRect area;
    };

    /// The sizes of the charts that have a custom size, by id.
    using Sizes = std::map<std::string, Chart::Size>;

    GridLayout() = default;
    GridLayout(std::vector<MetricSection> sections, const std::set<std::string>& collapsed, const Sizes& sizes,
               QSize viewport);

    int height() const { return m_height; }

    const std::vector<Section>& sections() const { return m_sections; }

    /// The charts that reach into the rows from `top` to `bottom`.
    std::vector<Place> placesBetween(int top, int bottom) const;
    /// A chart's area in the last section that has it, which is its own section rather than the pinned one.
    std::optional<QRect> areaOf(const std::string& chart, std::string_view section = {}) const;

private:
    void spreadOut(int charts, QSize viewport);
    void placeCharts(Section& section, const Sizes& sizes, int columns, bool firstIsWide);

    std::vector<Section> m_sections;
    int m_columns = 1;
    QSize m_cell;
    int m_height = 0;
};

} // namespace stepwatch::ui
