#pragma once

#include "ui/models/run_store.h"

#include <QDBusConnection>

namespace stepwatch::ui {

/// Raises a desktop notification for new faults in a live run. A run that diverges has many incidents at once, so they
/// are gathered into one message.
class Notifier : public QObject {
    Q_OBJECT

public:
    Notifier(RunStore& store, QObject* parent, QDBusConnection bus = QDBusConnection::sessionBus());

    static bool isEnabled();
    static void setEnabled(bool enabled);

signals:
    void notified(const QString& text);

private:
    void send();

    QDBusConnection m_bus;
    QStringList m_lines;
    Throttle m_throttle;
};

} // namespace stepwatch::ui
