#pragma once

#include "stepwatch/model/metric_outline.h"

#include <QSlider>

namespace stepwatch::ui {

/// A slider over steps, which jumps to where it is pressed. It only emits requests; its owner sets its position.
class StepSlider : public QSlider {
    Q_OBJECT

public:
    StepSlider();

    void showStep(StepRange steps, Step step);

signals:
    void dragged(stepwatch::Step step);
    void released();

protected:
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;

private:
    double stepsCovered() const { return static_cast<double>(m_steps.last) - static_cast<double>(m_steps.first); }

    StepRange m_steps;
};

} // namespace stepwatch::ui
