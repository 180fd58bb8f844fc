#pragma once

#include "stepwatch/plot/shapes.h"
#include "stepwatch/plot/sketch.h"
#include "ui/common/theme.h"
#include "ui/common/throttle.h"
#include "ui/models/view_state.h"

#include <QChartView>

namespace stepwatch::ui {

/// A sketch as Qt's scatter, line and area series.
class SketchChart : public QChart {
    Q_OBJECT

public:
    SketchChart(const Sketch& sketch, QSizeF size, int fontPixels, const Theme& theme);

signals:
    /// Both are empty when the pointer leaves.
    void dotPointedAt(const std::string& runId, const std::string& words);

private:
    void addLegend(QSizeF size, int fontPixels, const Theme& theme);
    void addDots(std::span<const Shape> shapes, const Theme& theme);
};

/// Shows a sketch. Pointing at a dot names it, and brings its run forward.
class SketchView : public QChartView {
public:
    SketchView(const QString& name, ViewState& view);

    const Sketch& sketch() const { return m_sketch; }

    void setSketch(const Sketch& sketch);

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    void redraw();

    ViewState& m_view;
    Sketch m_sketch;
    const Theme* m_theme = nullptr;
    Throttle m_redraw{100, [this] { redraw(); }};
};

/// For a view of a chart that is made anew for each change.
void replaceChart(QChartView* view, QChart* chart);

} // namespace stepwatch::ui
