#pragma once

#include "stepwatch/plot/sweep/sweep_views.h"
#include "ui/common/theme.h"
#include "ui/models/run_store.h"

#include <QAbstractScrollArea>

namespace stepwatch::ui {

/// Parallel coordinates. Dragging along an axis makes a brush, dragging a brush moves it, and a click clears it.
/// By keyboard, Left and Right choose an axis, Up and Down move its brush, with Shift they size it, and Delete clears
/// it.
class ParallelView : public QAbstractScrollArea {
    Q_OBJECT

public:
    ParallelView(RunStore& store, ViewState& view);

    const ParallelPlot& plot() const { return *m_plot; }

    void setPlot(std::shared_ptr<const ParallelPlot> plot);
    /// The viewport position of `place` on an axis.
    QPointF pointOn(std::size_t axis, double place) const;

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void leaveEvent(QEvent* event) override;

private:
    struct Drag {
        double start = 0;
        std::optional<Interval> moved; ///< The brush's old range, if it is being moved rather than created.
        bool hasBrushed = false;
    };

    double axisGap() const;
    double placeAt(double y) const;
    std::optional<Interval> brushOn(std::size_t axis) const;
    void brush(Interval places);
    void pointAt(QPointF position);
    std::pair<std::size_t, std::size_t> axesInView() const;
    void paintLines(QPainter& painter, std::span<const std::size_t> runs,
                    const std::function<QPen(std::size_t)>& penOf) const;
    void paintBackdrop(QPainter& painter);
    void paintAxes(QPainter& painter) const;

    RunStore& m_store;
    ViewState& m_view;
    std::shared_ptr<const ParallelPlot> m_plot = std::make_shared<const ParallelPlot>();
    std::size_t m_axis = 0; ///< The axis that is being brushed.
    std::optional<Drag> m_drag;
    QPixmap m_backdrop; ///< All runs in grey, which no brush changes.
    std::tuple<const ParallelPlot*, QSize, int, const Theme*> m_backdropFor;
};

} // namespace stepwatch::ui
