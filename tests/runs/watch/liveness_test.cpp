#include "stepwatch/control/recorder_status.h"
#include "tests/runs/viewing.h"
#include "tests/support/test_registry.h"

using namespace stepwatch;
using namespace stepwatch::testing;

class LivenessTest : public QObject {
    Q_OBJECT

private slots:

    void anEditedPolicyIsNoGrowth()
    {
        Viewing viewing(Files{{firstLaunch, journal(1, 1, 1)}});
        viewing.poll();
        viewing.storage.write("/runs/a/.stepwatch/policy.json", "{}");
        viewing.noteEvent(".stepwatch/policy.json");
        QVERIFY(viewing.run().policyText && !viewing.grew);
        viewing.storage.write("/runs/a/" + firstLaunch, journal(1, 2, 1));
        viewing.noteEvent(firstLaunch);
        QVERIFY(viewing.grew);
    }

    void judgesSilenceByTheRunsOwnPace_data()
    {
        QTest::addColumn<QList<int>>("gaps");
        QTest::addColumn<int>("silence");
        QTest::addColumn<QString>("state");
        QTest::newRow("just written") << QList<int>{} << 10 << "live";
        QTest::newRow("never seen growing") << QList<int>{} << 600 << "stopped";
        QTest::newRow("a fast run pauses") << QList<int>(5, 1) << 20 << "live";
        QTest::newRow("a fast run is killed") << QList<int>(5, 1) << 60 << "stalled";
        QTest::newRow("a slow run between steps") << QList<int>(5, 3600) << 5000 << "live";
        QTest::newRow("a slow run is killed") << QList<int>(5, 3600) << 20000 << "stalled";
        QTest::newRow("another evaluation") << QList<int>{1, 300} + QList<int>(20, 1) << 400 << "live";
        QTest::newRow("killed after a night in the queue")
            << QList<int>{1, 40000} + QList<int>(20, 1) << 2000 << "stalled";
    }

    void judgesSilenceByTheRunsOwnPace()
    {
        QFETCH(QList<int>, gaps);
        QFETCH(int, silence);
        Viewing viewing(Files{{"log.jsonl", rows(1, 1)}});
        viewing.poll();
        int step = 1;
        for (const int gap : gaps) {
            ++step;
            viewing.storage.append(logPath, rows(step, step));
            QCOMPARE(viewing.stateAfter(gap), "live");
        }
        QTEST(viewing.stateAfter(silence), "state");
    }

    void takesAJournalsWordOnTheEnd_data()
    {
        QTest::addColumn<QString>("how");
        for (const char* how : {"finished", "crashed", "stopped"})
            QTest::newRow(how) << how;
    }

    void takesAJournalsWordOnTheEnd()
    {
        QFETCH(QString, how);
        Viewing viewing(
            {{firstLaunch, journal(1, 2, 1) + "{\"event\": \"ended\", \"how\": \"" + how.toStdString() + "\"}\n"},
             {"metrics.json", lossOf(1)}});
        QCOMPARE(viewing.stateAfter(0), how);
        viewing.storage.write("/runs/a/" + secondLaunch, journal(3, 4, 1));
        QCOMPARE(viewing.stateAfter(1), "live");
    }

    void aFinishedRunCanGoOn()
    {
        Viewing viewing(Files{{stepFile(1), lossOf(1)}, {"metrics.json", lossOf(1)}});
        QCOMPARE(viewing.stateAfter(3600), "finished");
        viewing.storage.write("/runs/a/" + stepFile(2), lossOf(1));
        QCOMPARE(viewing.stateAfter(1), "live");
        viewing.storage.write("/runs/a/metrics.json", lossOf(2));
        QCOMPARE(viewing.stateAfter(1), "finished");
    }

    void judgesAHeartbeatOnItsOwnClock()
    {
        Viewing viewing(Files{{firstLaunch, journal(1, 2, 1)}});
        RecorderStatus status{.launch = 1, .lastStep = 2};
        const auto beat = [&status, &storage = viewing.storage](double secondsSinceStep) {
            ++status.heartbeat;
            status.secondsSinceStep = secondsSinceStep;
            storage.write("/runs/a/.stepwatch/status.json", status.text());
        };
        beat(0);
        QCOMPARE(viewing.stateAfter(7200), "stopped");
        beat(1);
        QCOMPARE(viewing.stateAfter(1), "live");
        beat(100);
        QCOMPARE(viewing.stateAfter(1), "stalled");
        // The journal shows the end of a stall before the status does.
        viewing.storage.write("/runs/a/" + std::string(firstLaunch), journal(1, 3, 1));
        QCOMPARE(viewing.stateAfter(1), "live");
    }
};

STEPWATCH_TEST(LivenessTest)
#include "liveness_test.moc"
