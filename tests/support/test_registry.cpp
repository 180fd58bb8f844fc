#include "tests/support/test_registry.h"

#include <QFileInfo>

#include <map>

namespace stepwatch::testing {
namespace {

std::map<QString, std::function<std::unique_ptr<QObject>()>>& registry()
{
    static std::map<QString, std::function<std::unique_ptr<QObject>()>> tests;
    return tests;
}

} // namespace

bool registerTest(const char* file, std::function<std::unique_ptr<QObject>()> create)
{
    return registry().emplace(QFileInfo(file).baseName(), std::move(create)).second;
}

int runRegisteredTests(int argc, char** argv)
{
    // Property tests are seeded, unless the caller asks for something else.
    if (qEnvironmentVariableIsEmpty("RC_PARAMS"))
        qputenv("RC_PARAMS", "seed=1");
    // A run's files and metrics must not depend on how long a test takes. The sampler's own tests switch it on.
    qputenv("STEPWATCH_SYSTEM_INTERVAL", "off");
    QStringList arguments(argv, argv + argc);
    const QString wanted = argc > 1 ? arguments.takeAt(1) : QString();
    if (!wanted.isEmpty() && !registry().contains(wanted))
        qFatal("no test is registered as %s", qPrintable(wanted));
    int failures = 0;
    for (const auto& [name, create] : registry()) {
        if (wanted.isEmpty() || name == wanted)
            failures += QTest::qExec(create().get(), arguments);
    }
    return failures == 0 ? 0 : 1;
}

} // namespace stepwatch::testing
