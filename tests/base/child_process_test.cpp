#include "stepwatch/base/os/child_process.h"
#include "stepwatch/base/os/descriptor.h"
#include "stepwatch/base/os/platform.h"
#include "tests/support/test_registry.h"

#include <sys/wait.h>
#include <unistd.h>

using namespace stepwatch;

class ChildProcessTest : public QObject {
    Q_OBJECT

private slots:

    void givesTheChildItsStreamsAndVariables()
    {
        qputenv("CHILD_KEPT", "kept");
        qputenv("CHILD_REPLACED", "old");
        std::array<int, 2> ends{};
        QVERIFY(platform::openPipe(ends));
        const Descriptor readEnd(ends[0]);
        const Descriptor writeEnd(ends[1]);
        const Result<pid_t> child =
            startChild({.words = {"sh", "-c", "echo $CHILD_KEPT $CHILD_REPLACED >&2; exit 3"},
                        .variables = {{"CHILD_REPLACED", "new"}},
                        .streams = {ChildCommand::inherited, ChildCommand::inherited, writeEnd.get()}});
        int status = 0;
        ::waitpid(child.value(), &status, 0);
        QCOMPARE(WEXITSTATUS(status), 3);
        std::array<char, 64> output{};
        QVERIFY(::read(readEnd.get(), output.data(), output.size() - 1) > 0);
        QCOMPARE(output.data(), "kept new\n");
    }

    void isolatesTheChildAsAsked()
    {
        using enum ChildCommand::Isolation;
        for (const ChildCommand::Isolation isolation : {None, OwnGroup, OwnSession}) {
            const pid_t child = startChild({.words = {"sleep", "60"}, .isolation = isolation}).value();
            const bool leadsGroup = ::getpgid(child) == child;
            const bool leadsSession = ::getsid(child) == child;
            ::kill(child, SIGKILL);
            ::waitpid(child, nullptr, 0);
            QCOMPARE(leadsGroup, isolation != None);
            QCOMPARE(leadsSession, isolation == OwnSession);
        }
    }

    void tellsAMissingProgramFromOneThatCannotRun()
    {
        QCOMPARE(startChild({{"/no/such/program"}}).error().code, Error::Code::Missing);
        QCOMPARE(startChild({{"/dev/null"}}).error().code, Error::Code::Other);
    }
};

STEPWATCH_TEST(ChildProcessTest)
#include "child_process_test.moc"
