#pragma once

#include <QTest>

#include <functional>
#include <memory>

namespace stepwatch::testing {

bool registerTest(const char* file, std::function<std::unique_ptr<QObject>()> create);

/// Runs the class of the file named by the first argument, or every class if there is none.
/// The other arguments go to Qt Test.
int runRegisteredTests(int argc, char** argv);

} // namespace stepwatch::testing

/// Ends a `<name>_test.cpp`, just before the include of its `.moc`.
#define STEPWATCH_TEST(Class)                                                                                          \
    static const bool registered##Class =                                                                              \
        stepwatch::testing::registerTest(__FILE__, [] { return std::make_unique<Class>(); });
