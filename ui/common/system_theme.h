#pragma once

#include <QDBusConnection>
#include <QDBusVariant>

namespace stepwatch::ui {

/// Tells Theme whether the desktop prefers dark, now and whenever that changes. Qt 6.4 cannot, so this asks the
/// freedesktop.org settings portal, and never waits for it.
class SystemTheme : public QObject {
    Q_OBJECT

public:
    explicit SystemTheme(QDBusConnection bus = QDBusConnection::sessionBus());

private slots:
    void takeSetting(const QString& group, const QString& key, const QDBusVariant& value);
};

} // namespace stepwatch::ui
