#include "ui/common/system_theme.h"

#include "ui/common/theme.h"

#include <QDBusPendingCallWatcher>
#include <QDBusPendingReply>

namespace stepwatch::ui {
namespace {

constexpr auto appearanceGroup = "org.freedesktop.appearance";
constexpr auto schemeKey = "color-scheme";

} // namespace

SystemTheme::SystemTheme(QDBusConnection bus)
{
    QDBusMessage call = QDBusMessage::createMethodCall(
        "org.freedesktop.portal.Desktop", "/org/freedesktop/portal/desktop", "org.freedesktop.portal.Settings", "Read");
    call << QString(appearanceGroup) << QString(schemeKey);
    // The slot is found by the names of its types.
    qRegisterMetaType<QDBusVariant>();
    bus.connect(call.service(), call.path(), call.interface(), "SettingChanged", this,
                SLOT(takeSetting(QString, QString, QDBusVariant)));
    connect(new QDBusPendingCallWatcher(bus.asyncCall(call), this), &QDBusPendingCallWatcher::finished, this,
            [this](const QDBusPendingCallWatcher* answer) {
                if (const QDBusPendingReply<QDBusVariant> reply = *answer; reply.isValid())
                    takeSetting(appearanceGroup, schemeKey, reply.value());
            });
}

void SystemTheme::takeSetting(const QString& group, const QString& key, const QDBusVariant& value)
{
    if (group != appearanceGroup || key != schemeKey)
        return;
    // The portal's Read method wraps the value twice. It is 1 for dark, 2 for light, and 0 for no preference.
    const QVariant inner = value.variant();
    const uint scheme =
        (inner.metaType() == QMetaType::fromType<QDBusVariant>() ? inner.value<QDBusVariant>().variant() : inner)
            .toUInt();
    Theme::setSystemDark(scheme == 1);
}

} // namespace stepwatch::ui
