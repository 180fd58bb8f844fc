#include "tests/bench/window_bench.h"
#include "ui/charts/media_card.h"

#include <QMouseEvent>
#include <QThread>

#include <set>

namespace stepwatch::bench {

/// The pointer moves every 8 ms. A frame is all that the window's thread does in one turn of its loop.
QJsonObject timeStepSlider(ui::MainWindow& window)
{
    constexpr int moves = 400;
    QJsonObject figures;
    window.resize(2200, 1200);
    for (const QString suffix : {"", "_enlarged"}) {
        window.view().apply(edits::maximise(suffix.isEmpty() ? "" : "image:samples"));
        runFor(500);
        const auto* const card = qobject_cast<ui::MediaCard*>(window.grid().cards().back());
        auto* const slider = card->findChild<ui::StepSlider*>();
        std::set<Step> shown;
        double longest = 0;
        for (int move = 0; move <= moves; ++move) {
            const QEvent::Type type = move == 0       ? QEvent::MouseButtonPress
                                      : move == moves ? QEvent::MouseButtonRelease
                                                      : QEvent::MouseMove;
            const QPointF position(1.0 * move * slider->width() / moves, 5);
            QCoreApplication::postEvent(slider, new QMouseEvent(type, position, slider->mapToGlobal(position),
                                                                Qt::LeftButton, Qt::LeftButton, {}));
            for (const double next = now() + 8; now() < next; QThread::usleep(200)) {
                const double start = now();
                QCoreApplication::processEvents();
                longest = std::max(longest, now() - start);
                shown.insert(card->media()->step);
            }
        }
        figures["longest" + suffix] = longest;
        figures["shown" + suffix] = static_cast<int>(shown.size());
    }
    return figures;
}

} // namespace stepwatch::bench
