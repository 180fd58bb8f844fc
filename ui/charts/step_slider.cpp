#include "ui/charts/step_slider.h"

#include "ui/common/controls.h"

#include <QMouseEvent>
#include <QStyle>

namespace stepwatch::ui {

StepSlider::StepSlider() : QSlider(Qt::Horizontal)
{
    named(this, tr("Step"))->setRange(0, 10'000);
    setFocusPolicy(Qt::NoFocus);
    QSizePolicy policy = sizePolicy();
    policy.setRetainSizeWhenHidden(true);
    setSizePolicy(policy);
    setToolTip(tr("Drag to another step, or use the Left and Right keys"));
}

void StepSlider::showStep(StepRange steps, Step step)
{
    m_steps = steps;
    setVisible(steps.first < steps.last);
    setValue(steps.first < steps.last
                 ? qRound(maximum() * (static_cast<double>(step) - static_cast<double>(steps.first)) / stepsCovered())
                 : maximum());
}

void StepSlider::mousePressEvent(QMouseEvent* event)
{
    setSliderDown(event->button() == Qt::LeftButton);
    mouseMoveEvent(event);
}

void StepSlider::mouseMoveEvent(QMouseEvent* event)
{
    const double handle = style()->pixelMetric(QStyle::PM_SliderLength);
    const double share = std::clamp((event->position().x() - handle / 2) / (width() - handle), 0.0, 1.0);
    if (isSliderDown())
        emit dragged(clampedStep(static_cast<double>(m_steps.first) + share * stepsCovered()));
}

void StepSlider::mouseReleaseEvent(QMouseEvent* /*event*/)
{
    if (!isSliderDown())
        return;
    setSliderDown(false);
    emit released();
}

/// Ignore the wheel, so that it scrolls the grid.
void StepSlider::wheelEvent(QWheelEvent* event)
{
    event->ignore();
}

} // namespace stepwatch::ui
