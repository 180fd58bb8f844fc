#pragma once

#include "ui/charts/card.h"
#include "ui/charts/step_slider.h"
#include "ui/common/latest_job.h"
#include "ui/media/media_view.h"

#include <QTimer>

class QLabel;

namespace stepwatch::ui {

/// The card of pictures, rows or curves at one step. It follows the crosshair, and otherwise shows its own step, the
/// held position, or the newest items. It reads in the serial queue of its runs' roots, so that it never delays frames.
class MediaCard : public Card {
    Q_OBJECT

public:
    MediaCard(Chart::Kind kind, bool isEnlarged, ViewState& view, QWidget* parent);

    Job prepare(std::shared_ptr<const Frame> frame) override;

    /// The media that are shown; null until something has been read.
    const ReadMedia* media() const { return m_read.get(); }

    bool isUpToDate() const { return m_read && !m_job.isBusy(); }

protected:
    void clear() override;

    std::optional<RunSpot> spotAt(QPoint /*position*/) const override { return std::nullopt; }

    void paintEvent(QPaintEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;

private:
    enum class Reading { IfChosenAnew, ForTheView, Again };

    MediaPosition mediaPosition() const;
    void refresh(Reading reading);
    void readAgainIfInDoubt();
    void goTo(std::optional<Step> step);

    MediaView* m_inside;
    StepSlider* m_slider;
    QLabel* m_place;
    QToolButton* m_newest;
    std::shared_ptr<const Frame> m_frame;
    std::optional<ChosenMedia> m_chosen;
    std::shared_ptr<const ReadMedia> m_read;
    std::optional<Step> m_draggedTo;
    LatestJob m_job;
    QTimer m_doubts;
};

} // namespace stepwatch::ui
