#pragma once

#include "ui/charts/plot_item.h"
#include "ui/common/theme.h"
#include "ui/models/view_state.h"

#include <QChartView>

class QToolButton;

namespace stepwatch::ui {

/// One chart, with its zooming, panning and pointing. The grid reuses it for another metric as it scrolls.
class ChartView : public QChartView {
    Q_OBJECT

public:
    ChartView(ViewState& view, QWidget* parent);

    const ChartSpec& spec() const { return m_spec; }

    void setSpec(const ChartSpec& spec);

    /// What the next `prepare` needs from the window's thread.
    struct Frame {
        std::span<const ShownRun> runs;
        std::optional<Interval> extent;
        const Theme* theme = nullptr;
        double pixelRatio = 1;
    };

    /// Works out and paints the curves. It may run on another thread while the window's waits.
    void prepare(const Frame& frame);

    /// Puts what was prepared on screen.
    void present();

    const Plot& plot() const { return m_item->plot; }

    const ChartContent& content() const { return m_item->content; }

    QRect plotArea() const { return m_area; }

signals:
    void menuRequested(const QPoint& globalPosition);

protected:
    bool viewportEvent(QEvent* event) override;
    void changeEvent(QEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void focusInEvent(QFocusEvent* event) override;
    void focusOutEvent(QFocusEvent* event) override;
    void contextMenuEvent(QContextMenuEvent* event) override;

private:
    struct Drag {
        QPointF start;
        Scale x;
        bool pans = false;
    };

    void updateButtons();
    void moveReadout();
    void pointAt(QPointF position);
    void zoomToSelection();
    QString toolTipAt(QPoint position) const;
    Scale currentScale() const;

    double shareAt(double x) const { return (x - m_area.left()) / m_area.width(); }

    double heightAt(double y) const { return 1 - (y - m_area.top()) / m_area.height(); }

    ViewState& m_view;
    ChartSpec m_spec;
    PlotItem* m_item;
    QToolButton* m_pin;
    QToolButton* m_maximise;
    QRect m_area;
    std::optional<Drag> m_drag;
    bool m_pointedAt = false;
};

} // namespace stepwatch::ui
