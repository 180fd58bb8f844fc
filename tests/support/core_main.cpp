#include "tests/support/test_registry.h"

#include <QCoreApplication>

/// The linker takes this only for a suite that has no `main` of its own.
int main(int argc, char** argv)
{
    const QCoreApplication application(argc, argv);
    return stepwatch::testing::runRegisteredTests(argc, argv);
}
