#pragma once

#include "ui/charts/grid_layout.h"
#include "ui/models/view_state.h"

class QDropEvent;
class QRubberBand;

namespace stepwatch::ui {

class ChartGrid;

/// Takes what is dropped on the grid: a metric joins the chart that it lands on, or makes a new one, and a chart moves
/// to where it lands.
class GridDrops : public QObject {
public:
    GridDrops(ChartGrid& grid, ViewState& view);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    struct Landing {
        QRect shown; ///< The drop marker's rectangle, in the grid's coordinates.
        ViewEdit edit;
    };

    std::optional<Landing> landingOf(const QDropEvent& event) const;
    std::optional<Landing> landingOfChart(const std::string& id, QPoint position) const;

    ChartGrid& m_grid;
    ViewState& m_view;
    QRubberBand* m_marker;
};

} // namespace stepwatch::ui
