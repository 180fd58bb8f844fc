#include "tests/runs/viewing.h"
#include "tests/support/test_registry.h"

using namespace stepwatch;
using namespace stepwatch::testing;

class DiscoveryTest : public QObject {
    Q_OBJECT

private slots:

    void aNewFileThatStaysBrokenIsNamed()
    {
        Viewing viewing(Files{{stepFile(1), lossOf(1)}});
        viewing.poll();
        viewing.storage.write("/runs/a/step1/config.json", "{\"lr\"");
        viewing.noteEvent("step1");
        viewing.clock.advance(5);
        QCOMPARE(viewing.take(viewing.folder.refresh(false)), "a: 1=1");
        QVERIFY(viewing.problems.startsWith("/runs/a/step1/config.json: "));
    }

    void findsAFileThatStartsEmptyAmongManyOthers()
    {
        Viewing viewing(Files{{"x.jsonl", ""}});
        for (int i = 0; i < 300; ++i)
            viewing.storage.write("/runs/a/note" + std::to_string(i) + ".txt", "words");
        QCOMPARE(viewing.poll(), "");
        viewing.storage.append("/runs/a/x.jsonl", rows(1, 2));
        QCOMPARE(viewing.poll(1), "a: 1-2=1");
    }

    void stepFilesWithDifferentStemsAreDifferentRuns()
    {
        Viewing viewing(Files{{"alder_step1.json", lossOf(4)}, {"alder_step2.json", lossOf(3)}});
        QCOMPARE(viewing.poll(), "a: 1=4 2=3");
        Viewing two(Files{{"alder_step1.json", lossOf(4)}, {"birch_step1.json", lossOf(6)}});
        const QString runs = two.poll();
        QVERIFY2(runs.contains("a/alder: 1=4") && runs.contains("a/birch: 1=6"), qPrintable(runs));
    }

    void aSlowlyDeletedRunKeepsItsCurves()
    {
        Viewing viewing(Files{{stepFile(1), lossOf(1)}, {"step1/config.json", "{}"}});
        viewing.poll();
        viewing.storage.remove("/runs/a/" + stepFile(1));
        viewing.poll(1);
        viewing.poll(60);
        viewing.storage.remove("/runs/a");
        QCOMPARE(viewing.poll(1), "a (gone): 1=1");
        QCOMPARE(viewing.stateAfter(0), "stopped");
        QCOMPARE(viewing.problems, "");
    }

    void namesWhatItMayNotRead_data()
    {
        QTest::addColumn<Files>("files");
        QTest::addColumn<QString>("path");
        const auto row = [](const char* title, const std::string& name, const std::string& bytes) {
            QTest::newRow(title) << Files{{name, bytes}} << QString::fromStdString("/runs/a/" + name);
        };
        row("a table", "log.jsonl", rows(1, 1));
        row("a step file", stepFile(1), lossOf(1));
        row("a journal", firstLaunch, journal(1, 1, 1));
        QTest::newRow("the folder") << Files{{"log.jsonl", rows(1, 1)}} << "/runs/a";
    }

    void namesWhatItMayNotRead()
    {
        QFETCH(Files, files);
        QFETCH(QString, path);
        Viewing viewing(files);
        viewing.storage.refuse(path.toStdString());
        QCOMPARE(viewing.poll(), "");
        QVERIFY2(viewing.problems.startsWith(path + ": "), qPrintable(viewing.problems));
        QVERIFY(viewing.problems.endsWith("Permission denied"));
        viewing.storage.refuse(path.toStdString(), "");
        QCOMPARE(viewing.poll(1), "a: 1=1");
        QCOMPARE(viewing.problems, "");
        viewing.storage.refuse(path.toStdString());
        QCOMPARE(viewing.poll(5), "a: 1=1");
        QVERIFY(viewing.problems.endsWith("Permission denied"));
    }

    void neverListsACheckpoint()
    {
        Viewing viewing(Files{{stepFile(1), lossOf(1)},
                              {"step1/config.json", "{\"lr\": 1}"},
                              {"step1/.metadata.json", "{}"},
                              {"step1/shards/log.jsonl", rows(1, 5)},
                              {"checkpoint-2/rank0/log.jsonl", rows(1, 5)}});
        const FolderUpdate update = viewing.folder.refresh(true);
        QVERIFY(update.subfolders.empty());
        QCOMPARE(viewing.take(update), "a: 1=1");
        QCOMPARE(viewing.counted.listings.load(), 1);
        QCOMPARE(viewing.run().details->checkpoints.size(), 1U);
    }
};

STEPWATCH_TEST(DiscoveryTest)
#include "discovery_test.moc"
