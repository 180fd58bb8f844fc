#include "tests/runs/viewing.h"
#include "tests/support/test_registry.h"

using namespace stepwatch;
using namespace stepwatch::testing;

class FollowingTest : public QObject {
    Q_OBJECT

private slots:

    void carriesOnWhenALongerCopyIsRenamedOver()
    {
        Viewing viewing(Files{{"log.jsonl", rows(1, 900)}});
        viewing.poll();
        viewing.storage.write("/runs/a/.log.jsonl.Xy12Ab", rows(1, 950));
        QCOMPARE(viewing.poll(1), "a: 1-900=1");
        viewing.storage.rename("/runs/a/.log.jsonl.Xy12Ab", logPath);
        QCOMPARE(viewing.poll(1), "a: 1-950=1");
        QVERIFY(viewing.run().resumes.empty());
    }

    void waitsForZerosToBeFilledIn_data()
    {
        QTest::addColumn<int>("arrivedUpTo");
        QTest::addColumn<int>("zerosUpTo");
        QTest::addColumn<QString>("meanwhile");
        QTest::newRow("at the tail") << 3 << 9 << "a: 1-3=1";
        QTest::newRow("from the first byte") << 0 << 9 << "";
    }

    void waitsForZerosToBeFilledIn()
    {
        QFETCH(int, arrivedUpTo);
        QFETCH(int, zerosUpTo);
        std::string bytes = rows(1, arrivedUpTo);
        bytes.resize(rows(1, zerosUpTo).size());
        Viewing viewing(Files{{"log.jsonl", bytes}});
        viewing.poll();
        QTEST(viewing.poll(60), "meanwhile");
        QCOMPARE(viewing.problems, "");
        viewing.storage.fillIn(logPath, rows(1, zerosUpTo));
        QCOMPARE(viewing.poll(1), "a: 1-9=1");
    }

    void readsAHoleOnceItIsFilledIn()
    {
        Viewing viewing(Files{{"log.jsonl", rows(1, 500)}});
        viewing.poll();
        viewing.storage.append(logPath, std::string(rows(501, 510).size(), '\0') + rows(511, 999));
        viewing.poll(1);
        viewing.storage.fillIn(logPath, rows(1, 999));
        QCOMPARE(viewing.poll(1), "a: 1-999=1");
        QCOMPARE(viewing.problems, "");
    }

    void keepsWhatItHadDuringAWrite_data()
    {
        QTest::addColumn<Files>("files");
        QTest::addColumn<std::string>("name");
        QTest::addColumn<std::string>("whole");
        QTest::addColumn<QString>("expected");
        const auto row = [](const char* title, const Files& files, const std::string& name, const std::string& whole,
                            const QString& expected) { QTest::newRow(title) << files << name << whole << expected; };
        row("a table", {{"log.jsonl", rows(1, 3)}}, "log.jsonl", rows(1, 4, 2), "a: 1-4=2");
        row("a document", {{"h.json", "{\"loss\": [1, 1]}"}}, "h.json", "{\"loss\": [2, 2, 2]}", "a: 0-2=2");
        row("a new step file", {{stepFile(1), lossOf(1)}}, stepFile(2), lossOf(2), "a: 1=1 2=2");
        row("a new checkpoint's config", {{stepFile(1), lossOf(1)}}, "step1/config.json", "{\"lr\": 1}", "a: 1=1");
    }

    void keepsWhatItHadDuringAWrite()
    {
        QFETCH(Files, files);
        QFETCH(std::string, name);
        QFETCH(std::string, whole);
        Viewing viewing(files);
        const QString before = viewing.poll();
        for (const std::size_t length : {std::size_t(0), whole.size() / 2 - 1}) {
            viewing.storage.write("/runs/a/" + name, whole.substr(0, length));
            QCOMPARE(viewing.poll(0.1), before);
            QCOMPARE(viewing.problems, "");
            QVERIFY(viewing.unfinished);
        }
        viewing.storage.write("/runs/a/" + name, whole);
        QTEST(viewing.poll(0.1), "expected");
        QCOMPARE(viewing.problems, "");
    }

    void aHalfWrittenLineWaitsForItsEnd()
    {
        Viewing viewing(Files{{"log.jsonl", rows(1, 2) + "{\"step\": 3, \"loss\": 1"}});
        viewing.poll();
        QCOMPARE(viewing.poll(60), "a: 1-2=1");
        viewing.storage.append(logPath, "7}\n");
        QCOMPARE(viewing.noteEvent("log.jsonl"), "a: 1-2=1 3=17");
        QCOMPARE(viewing.problems, "");
    }

    void anEmptiedFileIsNotRetriedForEver()
    {
        Viewing viewing(Files{{"log.jsonl", rows(1, 2)}});
        viewing.poll();
        viewing.storage.write(logPath, "");
        viewing.poll(1);
        QCOMPARE(viewing.poll(10), "a: 1-2=1");
        QVERIFY(!viewing.unfinished);
        viewing.storage.append(logPath, rows(1, 1, 2));
        QCOMPARE(viewing.poll(1), "a: 1=2");
    }

    void anAppendCostsOneReadAndAQuietPollOneListing()
    {
        Viewing viewing(Files{{"log.jsonl", rows(1, 900)}, {"config.json", "{\"lr\": 1}"}, {"notes.txt", "hello"}});
        viewing.poll();
        viewing.counted.takeCalls();
        viewing.poll(1);
        QCOMPARE(viewing.counted.takeCalls(), "1 list, 0 stat, 0 read, 0 batch");
        viewing.storage.append(logPath, rows(901, 901));
        QCOMPARE(viewing.noteEvent("log.jsonl"), "a: 1-901=1");
        QCOMPARE(viewing.counted.takeCalls(), "0 list, 0 stat, 1 read, 0 batch");
    }

    void stepFilesComeInBatchesAndAListingShowsARewrite()
    {
        Viewing viewing(Files{{stepFile(1), lossOf(1)}});
        viewing.poll();
        for (int step = 2; step <= 400; ++step)
            viewing.storage.write("/runs/a/" + stepFile(step), lossOf(1));
        viewing.counted.takeCalls();
        QCOMPARE(viewing.poll(1), "a: 1-400=1");
        QCOMPARE(viewing.counted.takeCalls(), "1 list, 0 stat, 0 read, 1 batch");
        viewing.storage.write("/runs/a/" + stepFile(399), lossOf(2));
        QCOMPARE(viewing.poll(1), "a: 1-398=1 399=2 400=1");
    }

    void theFilesOfAHugeFolderTakeTurnsToGiveTheirVersions()
    {
        Viewing viewing(Files{{stepFile(1), lossOf(1)}});
        for (int step = 2; step <= 1800; ++step)
            viewing.storage.write("/runs/a/" + stepFile(step), lossOf(1));
        QCOMPARE(viewing.poll(), "a: 1-1800=1");
        for (const int step : {10, 11, 12, 13, 1790})
            viewing.storage.write("/runs/a/" + stepFile(step), lossOf(2));
        viewing.storage.write("/runs/a/" + stepFile(1801), lossOf(1));
        const std::string first = viewing.poll(1).toStdString();
        QVERIFY2(first.ends_with("1790=2 1791-1801=1") && !contains(first, "10-13=2"), first.c_str());
        viewing.poll(1);
        viewing.poll(1);
        QCOMPARE(viewing.poll(1), "a: 1-9=1 10-13=2 14-1789=1 1790=2 1791-1801=1");
    }

    void noticesANewStartBeforeAnOldEnd()
    {
        Viewing viewing(Files{{"log.jsonl", rows(1, 900)}});
        viewing.poll();
        viewing.storage.write(logPath, rows(1, 1, 2) + rows(2, 901));
        viewing.poll(1);
        QCOMPARE(viewing.poll(10), "a: 1=2 2-901=1");
    }

    void noticesARewrite_data()
    {
        QTest::addColumn<std::string>("bytes");
        QTest::addColumn<QString>("expected");
        QTest::newRow("longer") << rows(1, 990, 2) << "a: 1-990=2";
        QTest::newRow("the same size") << rows(1, 900, 2) << "a: 1-900=2";
        QTest::newRow("one digit in the middle")
            << rows(1, 449) + rows(450, 450, 2) + rows(451, 900) << "a: 1-449=1 450=2 451-900=1";
        QTest::newRow("shorter") << rows(1, 5, 2) << "a: 1-5=2";
    }

    void noticesARewrite()
    {
        QFETCH(std::string, bytes);
        Viewing viewing(Files{{"log.jsonl", rows(1, 900)}});
        viewing.poll();
        viewing.storage.write(logPath, bytes);
        viewing.poll(1);
        QTEST(viewing.poll(3), "expected");
        QVERIFY(viewing.run().resumes.empty());
    }
};

STEPWATCH_TEST(FollowingTest)
#include "following_test.moc"
