#pragma once

#include <QCoreApplication>
#include <QPointer>
#include <QThreadPool>

namespace stepwatch::ui {

/// Runs `work` on another thread, since a slow mount must not freeze the window. Its result goes to `done` on the
/// window's thread, unless `receiver` has gone by then.
template <typename Work, typename Done>
void inBackground(QObject* receiver, Work work, Done done)
{
    QThreadPool::globalInstance()->start([guard = QPointer(receiver), work = std::move(work), done = std::move(done)] {
        QMetaObject::invokeMethod(
            QCoreApplication::instance(),
            [guard, done, result = work()] {
                if (guard)
                    done(result);
            },
            Qt::QueuedConnection);
    });
}

} // namespace stepwatch::ui
