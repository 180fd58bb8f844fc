#include "tests/support/test_registry.h"
#include "ui/common/theme.h"

#include <QApplication>
#include <QTemporaryDir>

#include <unistd.h>

int main(int argc, char** argv)
{
    // The walk moves the real pointer, so it starts again on a screen of its own.
    if (qEnvironmentVariableIsEmpty("STEPWATCH_WALKING")) {
        qputenv("STEPWATCH_WALKING", "1");
        std::vector<const char*> words{"xvfb-run", "--auto-servernum",
                                       "--server-args=-screen 0 1280x720x24 -nolisten tcp"};
        words.insert(words.end(), argv, argv + argc + 1);
        ::execvp(words[0], const_cast<char**>(words.data()));
        qFatal("cannot start xvfb-run");
    }
    const QTemporaryDir home;
    qputenv("XDG_CONFIG_HOME", home.path().toLocal8Bit());
    qputenv("DBUS_SESSION_BUS_ADDRESS", "disabled:");
    qputenv("QT_QPA_PLATFORM", "xcb");
    QApplication::setAttribute(Qt::AA_DontUseNativeDialogs);
    const QApplication application(argc, argv);
    QApplication::setOrganizationName("stepwatch");
    QApplication::setApplicationName("stepwatch");
    return stepwatch::testing::runRegisteredTests(argc, argv);
}
