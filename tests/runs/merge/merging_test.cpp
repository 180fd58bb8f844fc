#include "tests/runs/viewing.h"
#include "tests/support/allocations.h"
#include "tests/support/test_registry.h"

using namespace stepwatch;
using namespace stepwatch::testing;

class MergingTest : public QObject {
    Q_OBJECT

private slots:

    void groupsAndMerges_data()
    {
        QTest::addColumn<Files>("files");
        QTest::addColumn<QString>("expected");
        const auto row = [](const char* name, const Files& files, const QString& expected) {
            QTest::newRow(name) << files << expected;
        };
        row("the only loose file is named for its folder", {{"x.jsonl", rows(1, 2)}}, "a: 1-2=1");
        row("several loose files are a run each", {{"x.jsonl", rows(1, 2)}, {"y.jsonl", rows(1, 3, 2)}},
            "a/x: 1-2=1; a/y: 1-3=2");
        row("loose logs join step files",
            {{stepFile(9), lossOf(9)}, {"x.jsonl", rows(1, 2)}, {"train.log", consoleLog(11, 13, 3)}},
            "a: 1-2=1 9=9 11-13=3");
        row("the journal outranks a table", {{firstLaunch, journal(1, 3, 1)}, {"x.jsonl", rows(1, 3, 2)}}, "a: 1-3=1");
        row("step files outrank the console and are not interleaved with it",
            {{stepFile(2), lossOf(1)}, {stepFile(4), lossOf(1)}, {"train.log", consoleLog(1, 6, 2)}},
            "a: 1=2 2=1 4=1 5-6=2");
        row("a carried-forward value does not come back as a point",
            {{firstLaunch, journal(1, 2, 1) + "{\"step\": 10, \"metrics\": {\"lr\": 1}}\n"},
             {stepFile(10), lossOf(1)},
             {stepFile(20), lossOf(5)}},
            "a: 1-2=1 20=5");
        row("a lesser source supplies what the better one lacks",
            {{"x.jsonl", "{\"step\": 1, \"lr\": 1}\n{\"step\": 9, \"lr\": 1}\n"}, {stepFile(5), lossOf(2)}}, "a: 5=2");
        row("a config alone is no run", {{"config.json", "{\"lr\": 1}"}}, "");
        row("temporary copies are passed over", {{"x.jsonl", rows(1, 2)}, {".x.jsonl.Ab12Cd", rows(1, 3)}}, "a: 1-2=1");
    }

    void groupsAndMerges()
    {
        QFETCH(Files, files);
        Viewing viewing(files);
        QTEST(viewing.poll(), "expected");
        QCOMPARE(viewing.problems, "");
    }

    void aRestartAbandonsTheWholeEarlierAttempt_data()
    {
        QTest::addColumn<std::string>("second");
        QTest::addColumn<Step>("lastStep");
        QTest::addColumn<QString>("name");
        QTest::newRow("another config") << journal(1, 5, 2, R"(, "config": {"lr": 2})") << Step(5) << "a";
        QTest::newRow("the same config") << journal(1, 5, 2, R"(, "config": {"lr": 1})") << Step(5) << "first";
        QTest::newRow("a resume is none") << journal(4, 5, 2) << Step(9) << "first";
        const std::string evaluation = R"({"step": 1, "metrics": {"tokens": 1}})";
        QTest::newRow("nor is a sparse metric that is logged again")
            << journal(1, 0, 2) + evaluation + "\n" + R"({"step": 2, "metrics": {"tokens": 2}})" + "\n"
            << Step(9) << "first";
    }

    void aRestartAbandonsTheWholeEarlierAttempt()
    {
        QFETCH(std::string, second);
        QFETCH(Step, lastStep);
        const std::string first = journal(1, 9, 1, R"(, "config": {"lr": 1})") +
                                  "{\"event\": \"description\", \"name\": \"first\"}\n"
                                  "{\"step\": 1, \"metrics\": {\"tokens\": 1}}\n"
                                  "{\"step\": 9, \"metrics\": {\"tokens\": 9}}\n";
        Viewing viewing(Files{{firstLaunch, first}, {secondLaunch, second}});
        viewing.poll();
        QCOMPARE(viewing.run().lastStep, lastStep);
        QCOMPARE(viewing.run().find("tokens")->points.empty(), lastStep == 5);
        QTEST(QString::fromStdString(viewing.run().name), "name");
    }

    void aPreferredFormatWinsAndIsNamedFirst()
    {
        Viewing viewing(Files{{firstLaunch, journal(1, 3, 1)}, {"x.jsonl", rows(1, 3, 2)}}, "jsonl");
        QCOMPARE(viewing.poll(), "a: 1-3=2");
        QCOMPARE(viewing.run().sources->at(0).path, "/runs/a/x.jsonl");
        QCOMPARE(viewing.run().sources->at(1).format, "journal");
    }

    void finalValuesAloneAreAFinishedRun()
    {
        Viewing viewing(Files{{"metrics.json", lossOf(3)}});
        QCOMPARE(viewing.stateAfter(0), "finished");
        QVERIFY(viewing.run().metrics.empty());
        QCOMPARE(viewing.run().details->finalValues.at(0), (std::pair<std::string, double>("loss", 3)));
    }

    void reportsAResumeOnce_data()
    {
        QTest::addColumn<Files>("files");
        QTest::addColumn<QString>("points");
        QTest::addColumn<QString>("abandoned");
        QTest::addColumn<std::vector<Step>>("resumes");
        const auto row = [](const char* name, const Files& files, const QString& points, const QString& abandoned,
                            const std::vector<Step>& resumes) {
            QTest::newRow(name) << files << points << abandoned << resumes;
        };
        const std::string resumed = rows(1, 150) + rows(100, 120, 2);
        row("a lower step", {{"x.jsonl", resumed}}, "a: 1-99=1 100-120=2", "100-150=1", {100});
        row("a repeated step is none", {{"x.jsonl", rows(1, 3) + rows(3, 4, 2)}}, "a: 1-2=1 3-4=2", "", {});
        row("seen by two metrics",
            {{"x.jsonl",
              rows(1, 4) + "{\"step\": 4, \"lr\": 1}\n{\"step\": 2, \"loss\": 2, \"lr\": 2}\n" + rows(3, 3, 2)}},
            "a: 1=1 2-3=2", "2-4=1", {2});
        row("seen by two sources",
            {{stepFile(1), lossOf(1)},
             {"x.jsonl", resumed},
             {"train.log", consoleLog(1, 150, 1) + consoleLog(100, 120, 2)}},
            "a: 1-99=1 100-120=2", "100-150=1", {100});
        row("declared by a second launch, with the first one's step files still there",
            {{firstLaunch, journal(1, 150, 1)},
             {stepFile(150), lossOf(1)},
             {secondLaunch, journal(101, 120, 2, ", \"resume_step\": 100")}},
            "a: 1-100=1 101-120=2", "101-150=1", {100});
        row("launch 10 follows launch 2",
            {{secondLaunch, journal(1, 5, 1)}, {".stepwatch/launch-10.jsonl", journal(3, 4, 2)}}, "a: 1-2=1 3-4=2",
            "3-5=1", {3});
    }

    void reportsAResumeOnce()
    {
        QFETCH(Files, files);
        QFETCH(std::vector<Step>, resumes);
        Viewing viewing(files);
        QTEST(viewing.poll(), "points");
        QStringList branches;
        for (const Series& branch : viewing.run().find("loss")->abandoned)
            branches << outline(branch);
        QTEST(branches.join("; "), "abandoned");
        QCOMPARE(viewing.run().resumes, resumes);
    }

    void theWorkGrowsInStepWithTheLaunches()
    {
        const auto workOfAStepAfter = [](int launches) {
            Files files;
            std::string last;
            for (int launch = 1; launch <= launches; ++launch) {
                last = ".stepwatch/launch-" + std::to_string(launch) + ".jsonl";
                files[last] = journal(3 * launch, 3 * launch + 4, 1);
            }
            Viewing viewing(files);
            viewing.poll();
            viewing.storage.write("/runs/a/" + last, journal(3 * launches, 3 * launches + 5, 1));
            const std::size_t before = bytesAllocated();
            const FolderUpdate update = viewing.folder.refresh(false, {last});
            return std::pair(bytesAllocated() - before, update.changed.at(0)->resumes.size());
        };
        const auto [few, fewResumes] = workOfAStepAfter(100);
        const auto [many, manyResumes] = workOfAStepAfter(400);
        QVERIFY(fewResumes == 99 && manyResumes == 399);
        QVERIFY2(many <= 6 * few, qPrintable(QString("%1 bytes against %2").arg(many).arg(few)));
    }

    void followsTwoWriters()
    {
        Viewing viewing(Files{{"x.jsonl", rows(1, 1)}});
        QCOMPARE(viewing.poll(), "a: 1=1");
        viewing.storage.append("/runs/a/y.jsonl", rows(1, 2, 2));
        QCOMPARE(viewing.noteEvent("y.jsonl"), "a/x: 1=1; a/y: 1-2=2");
        viewing.storage.append("/runs/a/x.jsonl", rows(2, 2));
        viewing.storage.append("/runs/a/y.jsonl", rows(3, 3, 2));
        QCOMPARE(viewing.poll(1), "a/x: 1-2=1; a/y: 1-3=2");
        viewing.storage.rename("/runs/a/y.jsonl", "/runs/a/z.jsonl");
        QCOMPARE(viewing.poll(1), "a/x: 1-2=1; a/z: 1-3=2");
        viewing.storage.remove("/runs/a/x.jsonl");
        viewing.poll(1);
        QCOMPARE(viewing.poll(60), "a/x (gone): 1-2=1; a/z: 1-3=2");
    }
};

STEPWATCH_TEST(MergingTest)
#include "merging_test.moc"
