#pragma once

#include "ui/charts/chart_view.h"
#include "ui/charts/grid_layout.h"
#include "ui/models/run_store.h"

#include <QAbstractScrollArea>
#include <QThreadPool>

namespace stepwatch::ui {

/// The scrolling grid of charts. Only those in view exist, and they are painted side by side on all cores.
class ChartGrid : public QAbstractScrollArea {
    Q_OBJECT

public:
    ChartGrid(RunStore& store, ViewState& view);

    /// Scrolls to a metric's chart, opening its section if need be.
    void reveal(const std::string& metric);

    void focusFirstChart();
    void toggleAllSections();

    /// In reading order.
    const std::vector<ChartView*>& charts() const { return m_charts; }

    /// Why there are no charts; empty if there are some.
    QString emptyText() const;

    /// Brings every chart up to date now. It otherwise happens by itself, at most once a frame.
    void renderFrame();

signals:
    void chartMenuRequested(const stepwatch::ChartSpec& chart, const QPoint& globalPosition);

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    bool event(QEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void scrollContentsBy(int dx, int dy) override;

private:
    void onViewChanged(const ViewSettings& before);
    void rebuildSections();
    void layOut();
    void placeCharts();
    void render(const std::vector<ChartView*>& charts);

    RunStore& m_store;
    ViewState& m_view;
    std::vector<MetricSection> m_sections;
    GridLayout m_layout;
    std::vector<ChartView*> m_charts;
    QThreadPool m_painters;
    Throttle m_frames;
    bool m_layingOut = false;
};

} // namespace stepwatch::ui
