#pragma once

#include "ui/charts/card.h"
#include "ui/common/latest_job.h"
#include "ui/common/throttle.h"

#include <QPointer>

namespace stepwatch::ui {

/// Has cards worked out and painted on other threads, one frame at a time, so that the window never waits for them.
/// Meanwhile a card shows what it had. A result for a card that has moved on to another chart is dropped.
class FrameRenderer : public QObject {
    Q_OBJECT

public:
    /// `describe` says what there is to draw at present.
    explicit FrameRenderer(std::function<Frame()> describe);

    /// Has the card drawn again soon, and at most once in a sixtieth of a second.
    void outdate(Card* card);
    /// Starts on the outdated cards without that wait, unless a frame is under way.
    void startFrame();

    bool isUpToDate() const { return !m_job.isBusy() && m_outdated.empty(); }

signals:
    void failed(const QString& cause);

private:
    std::function<Frame()> m_describe;
    std::vector<QPointer<Card>> m_outdated;
    LatestJob m_job{"frames"};
    Throttle m_frames;
};

} // namespace stepwatch::ui
