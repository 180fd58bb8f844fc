#pragma once

#include "stepwatch/plot/caption.h"
#include "stepwatch/workspace/figure_style.h"
#include "ui/common/theme.h"

#include <QChart>

namespace stepwatch::ui {

/// Lays out Qt's legend in columns, at the requested side. Qt's own layout silently drops entries that do not fit; here
/// the last entry counts them.
class ChartLegend {
public:
    explicit ChartLegend(QChart* chart);

    /// Shows the legend, and sets the chart's margins to make space for it. Set the chart's size first.
    void show(std::span<const Caption::Key> keys, FigureStyle::Legend place, const Theme& theme);
    /// Call when the chart's plot area has moved. A legend inside it moves to the corner that covers the least of
    /// `plot`.
    void followPlot(const Plot& plot);

    bool coversData() const { return m_coversData; }

    std::size_t unlisted() const { return m_unlisted; }

    /// By how much a panel must grow for its plot to keep a fair size beside all the keys.
    static QSizeF extraRoom(std::span<const Caption::Key> keys, FigureStyle::Legend place, QSizeF panel);

private:
    QChart* m_chart;
    std::vector<QAbstractSeries*> m_keys; ///< Empty series that exist only to be legend entries.
    FigureStyle::Legend m_place = FigureStyle::Legend::Right;
    QSizeF m_size;
    std::size_t m_unlisted = 0;
    bool m_coversData = false;
};

} // namespace stepwatch::ui
