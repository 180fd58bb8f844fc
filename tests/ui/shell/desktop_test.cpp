#include "tests/support/sweep.h"
#include "tests/support/test_registry.h"
#include "tests/ui/window_driver.h"
#include "ui/common/system_theme.h"
#include "ui/common/text.h"
#include "ui/common/theme.h"
#include "ui/models/notifier.h"
#include "ui/models/recent_paths.h"

#include <QDBusMessage>
#include <QDBusVirtualObject>
#include <QDir>
#include <QProcess>
#include <QSettings>

using namespace stepwatch;
using namespace stepwatch::testing;

/// Stands in for the settings portal, which prefers dark, and for the notification service.
class FakeDesktop : public QDBusVirtualObject {
public:
    QList<QDBusMessage> notifications;

    QString introspect(const QString& /*path*/) const override { return {}; }

    bool handleMessage(const QDBusMessage& message, const QDBusConnection& bus) override
    {
        if (message.member() == "Notify")
            QMetaObject::invokeMethod(this, [this, message] { notifications << message; });
        return bus.send(message.createReply(QVariant::fromValue(QDBusVariant(QVariant::fromValue(QDBusVariant(1U))))));
    }
};

namespace {

bool windowIsDark()
{
    return &ui::Theme::current() != &ui::Theme::light();
}

} // namespace

class DesktopTest : public QObject {
    Q_OBJECT

private slots:

    void theHelpNeedsNoDisplay()
    {
        const std::string program = STEPWATCH_BIN_DIR "/stepwatch-gui";
        const CommandResult help =
            runCommand("env", {"-u", "DISPLAY", "-u", "WAYLAND_DISPLAY", "-u", "QT_QPA_PLATFORM", program, "--help"});
        QVERIFY(help.status == 0 && contains(help.output, "--pattern"));
    }

    void initTestCase()
    {
        m_folder.write("bus.conf",
                       "<busconfig><listen>unix:path=" + m_folder.path("bus") +
                           "</listen><policy context='default'><allow own='*'/><allow send_destination='*'/>"
                           "<allow receive_sender='*'/></policy></busconfig>");
        m_daemon.start("dbus-daemon",
                       {"--nofork", "--print-address", ui::toQt("--config-file=" + m_folder.path("bus.conf"))});
        QVERIFY(m_daemon.waitForReadyRead());
        const QString address = m_daemon.readLine().trimmed();
        QDBusConnection::connectToBus(address, "window");
        QDBusConnection desktop = QDBusConnection::connectToBus(address, "desktop");
        QVERIFY(desktop.registerService("org.freedesktop.portal.Desktop") &&
                desktop.registerService("org.freedesktop.Notifications"));
        QVERIFY(desktop.registerVirtualObject("/org", &m_desktop, QDBusConnection::SubPath));
    }

    void cleanupTestCase()
    {
        for (const char* name : {"window", "desktop"})
            QDBusConnection::disconnectFromBus(name);
        m_daemon.terminate();
        m_daemon.waitForFinished();
    }

    void theThemeFollowsTheDesktopUnlessOneIsChosen()
    {
        const ui::SystemTheme follower(QDBusConnection("window"));
        QVERIFY(eventually(windowIsDark));
        ui::Theme::choose(ui::Theme::Choice::Light);
        QVERIFY(!windowIsDark());
        ui::Theme::choose(ui::Theme::Choice::System);
        QVERIFY(windowIsDark());
        QDBusMessage change = QDBusMessage::createSignal("/org/freedesktop/portal/desktop",
                                                         "org.freedesktop.portal.Settings", "SettingChanged");
        QDBusConnection("desktop").send(change << "org.freedesktop.appearance"
                                               << "color-scheme" << QVariant::fromValue(QDBusVariant(2U)));
        QVERIFY(eventually([] { return !windowIsDark(); }));
    }

    void aNotificationReachesTheDesktopAsText()
    {
        WindowDriver driver;
        const auto live = recordSweep(driver.folder.path());
        QVERIFY(driver.open(7));
        const ui::Notifier notifier(driver.window.store(), nullptr, QDBusConnection("window"));
        live->log({{"<b>loss", notANumber}}, 321);
        QVERIFY(eventually([&] { return !m_desktop.notifications.empty(); }));
        QCOMPARE(m_desktop.notifications[0].signature(), "susssasa{sv}i");
        QCOMPARE(m_desktop.notifications[0].arguments()[4], "live: non-finite in &lt;b&gt;loss at step 321: NaN");
    }

    void readsTheSettingsOfVersion1()
    {
        QSettings().sync();
        QDir().mkpath(QFileInfo(QSettings().fileName()).path());
        QFile::remove(QSettings().fileName());
        QVERIFY(QFile::copy(STEPWATCH_SOURCE_DIR "/tests/data/settings/version-1.conf", QSettings().fileName()));
        QSettings().sync();
        QCOMPARE(ui::recentPaths(), QStringList({"/runs/b", "/runs/a, with a comma"}));
        QCOMPARE(ui::Theme::choice(), ui::Theme::Choice::Dark);
        QVERIFY(!ui::Notifier::isEnabled());
        QSettings().clear();
    }

private:
    ScratchFolder m_folder;
    QProcess m_daemon;
    FakeDesktop m_desktop;
};

STEPWATCH_TEST(DesktopTest)
#include "desktop_test.moc"
