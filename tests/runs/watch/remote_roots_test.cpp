#include "stepwatch/runs/watch/folder_pacing.h"
#include "tests/runs/watch/shelf.h"
#include "tests/support/database_writer.h"
#include "tests/support/remote_host.h"
#include "tests/support/test_registry.h"

#include <csignal>

using namespace stepwatch;
using namespace stepwatch::testing;

namespace {

using LinkState = LinkStatus::State;

LinkStatus onlyLinkOf(const Shelf& shelf)
{
    return shelf.library.links().begin()->second;
}

} // namespace

class RemoteRootsTest : public QObject {
    Q_OBJECT

private slots:

    void aLostLinkCostsNothing_data()
    {
        QTest::addColumn<int>("number");
        QTest::newRow("ssh is killed") << SIGKILL;
        QTest::newRow("it hangs without closing") << SIGSTOP;
    }

    void aLostLinkCostsNothing()
    {
        QFETCH(int, number);
        const RemoteHost host;
        host.files.write("a/log.jsonl", rows(1, 900) + "{\"step\": 901, \"lo");
        Shelf shelf;
        QCOMPARE(shelf.load(host.url()), "a: 1-900=1");
        host.setReachable(false);
        host.signalLinks(number);
        EVENTUALLY(onlyLinkOf(shelf).asOf.has_value(), true);
        host.files.append("a/log.jsonl", "ss\": 1}\n" + rows(902, 1000));
        QCOMPARE(shelf.runs(), "a: 1-900=1");
        QCOMPARE(shelf.run(host.url("a"))->state, RunState::Live);
        QCOMPARE(outline(shelf.library.problems()), "");
        host.setReachable(true);
        EVENTUALLY(shelf.runs(), "a: 1-1000=1");
        QVERIFY(shelf.run(host.url("a"))->resumes.empty());
        EVENTUALLY(onlyLinkOf(shelf).state, LinkState::Connected);
    }

    void aRefusedLoginIsNotRepeatedUnasked()
    {
        const RemoteHost host;
        host.files.write("a/log.jsonl", rows(1, 2));
        Shelf shelf;
        QCOMPARE(shelf.load(host.url()), "a: 1-2=1");
        host.configure({}, "PubkeyAuthentication no");
        host.signalLinks(SIGKILL);
        EVENTUALLY(onlyLinkOf(shelf).state, LinkState::Halted);
        QVERIFY(contains(onlyLinkOf(shelf).cause, "Permission denied"));
        host.configure({});
        host.files.append("a/log.jsonl", rows(3, 3));
        shelf.open(host.url());
        EVENTUALLY(shelf.runs(), "a: 1-3=1");
        const std::vector<std::string> logins = host.logins();
        QCOMPARE(logins.size(), 3U);
        QVERIFY(contains(logins[1], "BatchMode") && !contains(logins[2], "BatchMode"));
    }

    void aFolderSeenBeforeOpensWithNoLinkAndCatchesUp()
    {
        const RemoteHost host;
        host.files.write("a/log.jsonl", rows(1, 2));
        host.files.write("b/" + stepFile(1), lossOf(5));
        QCOMPARE(Shelf().load(host.url()), "a: 1-2=1; b: 1=5");
        host.files.append("a/log.jsonl", rows(3, 3));
        host.files.write("b/" + stepFile(2), lossOf(5));
        host.files.write("c/log.jsonl", rows(1, 1));
        host.setReachable(false);
        host.signalLinks(SIGKILL);
        Shelf shelf;
        QCOMPARE(shelf.load(host.url()), "a: 1-2=1; b: 1=5");
        QCOMPARE(outline(shelf.library.problems()), "");
        QVERIFY(onlyLinkOf(shelf).asOf <= Clock::system().wall() && onlyLinkOf(shelf).asOf > 0);
        host.setReachable(true);
        EVENTUALLY(shelf.runs(), "a: 1-3=1; b: 1-2=5; c: 1=1");
        QVERIFY(!onlyLinkOf(shelf).asOf);
    }

    void catchingUpFindsAnEditInTheMiddleOfALog()
    {
        const RemoteHost host;
        host.files.write("a/log.jsonl", rows(1, 3000));
        QCOMPARE(Shelf().load(host.url()), "a: 1-3000=1");
        host.files.write("a/log.jsonl", rows(1, 1499) + rows(1500, 1500, 2) + rows(1501, 3001));
        host.setReachable(false);
        host.signalLinks(SIGKILL);
        Shelf shelf;
        QCOMPARE(shelf.load(host.url()), "a: 1-3000=1");
        host.setReachable(true);
        EVENTUALLY(shelf.runs(), Shelf().load(host.files.path()));
    }

    void rootsOnOneHostShareItsLinkAndMixWithLocalOnes()
    {
        const RemoteHost host;
        const ScratchFolder local;
        host.files.write("sweep/a/log.jsonl", rows(1, 1));
        host.files.write("b/log.jsonl", rows(1, 2));
        host.bucket.write("c/log.jsonl", rows(1, 3));
        local.write("d/log.jsonl", rows(1, 4));
        Shelf shelf;
        for (const std::string& root : {host.url("sweep"), std::string("cluster:sweep/a"), host.url("b"), local.path()})
            shelf.load(root);
        QCOMPARE(shelf.load("rclone://store"), "a: 1=1; b: 1-2=1; c: 1-3=1; d: 1-4=1");
        QCOMPARE(host.logins().size(), 1U);
        host.bucket.append("c/log.jsonl", rows(4, 5));
        EVENTUALLY(shelf.runs(), "a: 1=1; b: 1-2=1; c: 1-5=1; d: 1-4=1");
    }

    void aRootCanBeClosedDuringAnOutage()
    {
        const RemoteHost host;
        host.files.write("a/log.jsonl", rows(1, 2));
        Shelf shelf;
        shelf.load(host.url());
        host.setReachable(false);
        host.signalLinks(SIGKILL);
        EVENTUALLY(host.logins().size() > 2, true);
        shelf.library.close(host.url());
        EVENTUALLY(shelf.runs(), "");
    }

    void noCheckpointIsFetched()
    {
        const RemoteHost host;
        host.files.write("a/log.jsonl", rows(1, 2));
        for (const char* const name : {"a/model.pt", "a/step2/model.safetensors", "a/step2/model_and_optim/__0.distcp",
                                       "a/checkpoint-1/optimizer.bin"})
            host.files.write(name, "weights");
        host.files.write("a/step2/config.json", R"({"lr": 2})");
        Shelf shelf({.watch = false});
        QCOMPARE(shelf.load(host.url()), "a: 1-2=1");
        QVERIFY(shelf.run(host.url("a"))->details->checkpoints.back().config != nullptr);
        QVERIFY(contains(host.serverLog(), "config.json\" flags READ"));
        QVERIFY(!containsAny(host.serverLog(), {".pt\"", ".safetensors\"", ".distcp\"", ".bin\""}));
    }

    void aLiveDatabaseIsFollowed_data()
    {
        QTest::addColumn<QString>("mode");
        QTest::newRow("with a log") << "WAL";
        QTest::newRow("with a rollback journal") << "DELETE";
    }

    void aLiveDatabaseIsFollowed()
    {
        QFETCH(QString, mode);
        const RemoteHost host;
        DatabaseWriter writer(host.files.path("project.db"), mode.toStdString());
        writer.run(
            "CREATE TABLE metrics (id INTEGER PRIMARY KEY, timestamp TEXT, run_name TEXT, step INTEGER, metrics TEXT)");
        const auto log = [&](int step) {
            writer.run("INSERT INTO metrics VALUES (NULL, '', 'r', " + std::to_string(step) + ", '{\"loss\": 1}')");
        };
        log(1);
        Shelf shelf;
        QVERIFY(shelf.load(host.url()).endsWith(": 1=1"));
        log(2);
        log(3);
        EVENTUALLY(shelf.runs().section(": ", 1), "1-3=1");
    }

    void pollingIsKind_data()
    {
        QTest::addColumn<double>("actual");
        QTest::addColumn<double>("expected");
        QTest::newRow("a live run") << remotePollInterval({.live = true}, {}, false) << 0.5;
        QTest::newRow("in a bucket") << remotePollInterval({.live = true}, {.isBucket = true}, false) << 3.0;
        QTest::newRow("unseen") << remotePollInterval({.live = true}, {.isWatched = false}, false) << 20.0;
        QTest::newRow("slow to log") << remotePollInterval({.live = true, .quietFor = 60}, {}, false) << 2.0;
        QTest::newRow("a long listing") << remotePollInterval({.live = true, .files = 9000}, {}, true) << 9.0;
        QTest::newRow("long finished") << remotePollInterval({.quietFor = 86400}, {}, true) << 300.0;
    }

    void pollingIsKind()
    {
        QFETCH(double, actual);
        QFETCH(double, expected);
        QCOMPARE(actual, expected);
    }
};

STEPWATCH_TEST(RemoteRootsTest)
#include "remote_roots_test.moc"
