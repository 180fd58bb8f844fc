#include "ui/models/notifier.h"

#include "ui/common/text.h"

#include <QDBusConnection>
#include <QDBusMessage>
#include <QSettings>

namespace stepwatch::ui {

Notifier::Notifier(RunStore& store, QObject* parent, QDBusConnection bus)
    : QObject(parent), m_bus(std::move(bus)), m_throttle(10'000, [this] { send(); })
{
    connect(&store, &RunStore::incidentArose, this, [this](const RunPtr& run, const Incident& incident) {
        if (!isEnabled())
            return;
        m_lines << toQt(run->name + ": " + describeIncident(incident));
        m_throttle.request();
    });
}

bool Notifier::isEnabled()
{
    return QSettings().value("notify", true).toBool();
}

void Notifier::setEnabled(bool enabled)
{
    QSettings().setValue("notify", enabled);
}

void Notifier::send()
{
    const QStringList lines = std::exchange(m_lines, {});
    const QString text =
        lines.mid(0, 3).join('\n') + (lines.size() > 3 ? tr("\nand %1 more").arg(lines.size() - 3) : "");
    QDBusMessage call = QDBusMessage::createMethodCall(
        "org.freedesktop.Notifications", "/org/freedesktop/Notifications", "org.freedesktop.Notifications", "Notify");
    // Escape the text, since the notification server may treat it as markup.
    call << QString("Stepwatch") << 0U << QString("stepwatch") << tr("Trouble in a training run")
         << text.toHtmlEscaped() << QStringList() << QVariantMap() << -1;
    m_bus.send(call);
    emit notified(text);
}

} // namespace stepwatch::ui
