#pragma once

#include "stepwatch/plot/plot.h"

#include <QPainter>
#include <QRegion>

namespace stepwatch::ui {

struct ReadoutOptions {
    double x = 0;
    AxisUnit unit = AxisUnit::Step;
    /// Show a box with names, as the chart under the pointer does, instead of values on the axis.
    bool detailed = false;
    std::string pointedRun;
    std::optional<LayerMap::Cell> cell; ///< The layer map's cell under the pointer, which is at `pointerRow`.
    double pointerRow = 0;
};

/// The crosshair on one chart, with each curve's smoothed and logged values. It is laid out apart from being painted,
/// so that a move repaints only the part of the chart that it covers.
class Readout {
public:
    Readout() = default;
    Readout(const QRectF& area, const Plot& plot, const ChartContent& content, const ReadoutOptions& options);

    /// The region that the read-out covers; empty if there is nothing to show.
    const QRegion& bounds() const { return m_bounds; }

    void paint(QPainter& painter) const;

private:
    struct Row {
        QColor colour;
        std::array<std::string, 3> cells; ///< Name, the line's value, and the logged value and step where they differ.
        bool pointed = false;
    };

    void addCell(const QRectF& area, const ReadoutOptions& options);
    void addRows(std::vector<Reading> readings, const QRectF& area, const Scale& y, const ReadoutOptions& options);
    void placeBox(const QRectF& area, double pointerRow);
    void addQuietValues(std::vector<Reading> readings, const QRectF& area, const Scale& x,
                        const ReadoutOptions& options);
    void paintBox(QPainter& painter) const;
    void paintStrip(QPainter& painter) const;

    QRect m_line;
    std::vector<std::pair<QRect, QColor>> m_dots;
    std::string m_heading;
    std::vector<Row> m_rows;
    std::array<double, 3> m_widths{};
    QRect m_box;
    double m_roomAbove = 0; ///< Space kept free for the values of spikes that have run off the top.
    QRect m_strip;          ///< Used instead of `m_box` when the rows are laid side by side.
    double m_stripStart = 0;
    QRegion m_bounds;
};

} // namespace stepwatch::ui
