#include "tests/support/test_registry.h"
#include "ui/common/theme.h"

#include <QApplication>
#include <QStandardPaths>
#include <QTemporaryDir>

int main(int argc, char** argv)
{
    // Settings go to a folder of their own, and no window reaches the user's desktop unless a platform is named.
    const QTemporaryDir home;
    qputenv("XDG_CONFIG_HOME", home.path().toLocal8Bit());
    qputenv("DBUS_SESSION_BUS_ADDRESS", "disabled:");
    qputenv("QT_QPA_PLATFORM", qEnvironmentVariable("STEPWATCH_TEST_PLATFORM", "offscreen").toLocal8Bit());
    const QApplication application(argc, argv);
    QApplication::setOrganizationName("stepwatch");
    QApplication::setApplicationName("stepwatch");
    stepwatch::ui::Theme::install();
    return stepwatch::testing::runRegisteredTests(argc, argv);
}
