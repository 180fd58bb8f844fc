#include "stepwatch/runs/library.h"
#include "tests/runs/viewing.h"
#include "tests/support/files.h"
#include "tests/support/media_files.h"
#include "tests/support/test_registry.h"

#include <QRegularExpression>

using namespace stepwatch;
using namespace stepwatch::testing;

namespace {

/// Logged a second apart, from the time `start`.
std::string picturesAt(std::initializer_list<int> steps, double start)
{
    using namespace tfevents;
    std::string bytes = record(proto::real(1, start) + proto::bytes(3, "brain.Event:2"));
    for (const int step : steps)
        bytes += record(proto::real(1, ++start) + proto::integer(2, step) + summary("p", oldImage("P")));
    return bytes;
}

QString mediaOutline(const Run& run)
{
    const auto stepsOf = [](const MediaItems& items) {
        QStringList steps;
        for (const MediaItem& item : items.all())
            steps << QString::number(item.step);
        return steps.join(' ');
    };
    QStringList lines;
    for (const MediaPtr& series : run.media)
        lines << QString::fromStdString(series->name + ": " + series->placeOf(0)).remove(QRegularExpression("0$")) +
                     stepsOf(series->items) +
                     (series->abandoned.empty() ? "" : " (" + stepsOf(series->abandoned) + ")");
    return lines.join("; ");
}

} // namespace

class RunMediaTest : public QObject {
    Q_OBJECT

private slots:

    void aRunOfOnlyImagesIsARun()
    {
        Viewing viewing({{"events.out.tfevents.1.a", picturesAt({1, 2}, 100)}});
        QCOMPARE(viewing.poll(), "a");
        QCOMPARE(mediaOutline(viewing.run()), "p: step 1 2");
        QCOMPARE(viewing.run().lastStep, 2);
        QCOMPARE(viewing.problems, "");
    }

    void aLaterFileAbandonsWhatItGoesBackOver_data()
    {
        QTest::addColumn<QByteArray>("later");
        QTest::addColumn<QString>("expected");
        const auto row = [](const char* name, const std::string& later, const char* expected) {
            QTest::newRow(name) << QByteArray::fromStdString(later) << expected;
        };
        row("it goes on", picturesAt({4}, 200), "p: step 1 2 3 4");
        row("it goes back", picturesAt({2}, 200), "p: step 1 2 (2 3)");
        row("it was written alongside", picturesAt({1, 2}, 100), "p: step 1 1 2 2 3");
        row("it names no step", picturesAt({0}, 200), "p: step 0 1 2 3");
        row("it only purges", tfevents::opening() + tfevents::record(tfevents::eventAt(3, tfevents::start())),
            "p: step 1 2 (3)");
    }

    void aLaterFileAbandonsWhatItGoesBackOver()
    {
        QFETCH(QByteArray, later);
        QFETCH(QString, expected);
        Viewing viewing({{"events.out.tfevents.1.a", picturesAt({1, 2, 3}, 100)},
                         {"events.out.tfevents.2.a", later.toStdString()}});
        viewing.poll();
        QCOMPARE(mediaOutline(viewing.run()), expected);
    }

    void aLaunchThatResumesAbandonsAndOneThatEvaluatesDoesNot()
    {
        const auto textAt = [](int step) {
            return R"({"event": "media", "name": "t", "kind": "text", "text": "", "step": )" + std::to_string(step) +
                   "}\n";
        };
        Viewing viewing(
            {{firstLaunch, journal(1, 9, 1) + textAt(4) + textAt(8)}, {secondLaunch, journal(1, 0, 1) + textAt(4)}});
        viewing.poll();
        QCOMPARE(mediaOutline(viewing.run()), "t: step 4 4 8");
        viewing.storage.write("/runs/a/.stepwatch/launch-3.jsonl", journal(5, 6, 1, R"(, "resume_step": 4)"));
        viewing.poll(1);
        QCOMPARE(mediaOutline(viewing.run()), "t: step 4 4 (8)");
    }

    void findsNumberedPicturesAsTheyComeAndGo()
    {
        Viewing viewing({{"log.jsonl", rows(1, 100)},
                         {"samples/50.png", ""},
                         {"samples/100.png", ""},
                         {"fakes7.png", ""},
                         {"data/images/1.png", ""},
                         {"eval/metrics.jsonl", rows(1, 2)},
                         {"eval/step_1.png", ""}});
        viewing.poll();
        QCOMPARE(mediaOutline(viewing.run()), "fakes: no. 7; samples: step 50 100");
        viewing.counted.takeCalls();
        viewing.poll(1);
        QCOMPARE(viewing.counted.listings.load(), 1);

        viewing.storage.write("/runs/a/samples/75.png", "");
        viewing.noteEvent("samples/75.png");
        QCOMPARE(mediaOutline(viewing.run()), "fakes: no. 7; samples: step 50 75 100");
        viewing.storage.remove("/runs/a/samples");
        viewing.storage.remove("/runs/a/fakes7.png");
        viewing.poll(1);
        QCOMPARE(mediaOutline(viewing.run()), "");
    }

    void takesForTheStepTheLargestNumberThatChanges_data()
    {
        QTest::addColumn<QString>("pattern");
        for (const char* const pattern :
             {"samples/sample_0_%1.png", "samples/256x256_%1.png", "samples/2024-01-05_%1.png",
              "samples/000%1_ddim_500steps.png", "samples/seed999_%1.png", "out/step_%1/a.png"})
            QTest::newRow(pattern) << pattern;
    }

    void takesForTheStepTheLargestNumberThatChanges()
    {
        QFETCH(QString, pattern);
        Files files{{"log.jsonl", rows(1, 100)}, {"samples/log.txt", ""}};
        for (int step = 10; step <= 100; step += 10)
            files[pattern.arg(step).toStdString()];
        Viewing viewing(files);
        viewing.poll();
        QCOMPARE(mediaOutline(viewing.run()).section(": ", 1), "step 10 20 30 40 50 60 70 80 90 100");
    }

    void picturesThatAResumeWentBackOverAreAbandonedUntilItGetsThere()
    {
        Viewing viewing({{"log.jsonl", rows(1, 90) + rows(41, 50)}, {"out/step_40.png", ""}, {"out/step_60.png", ""}});
        viewing.poll();
        QCOMPARE(mediaOutline(viewing.run()), "out: step 40 (60)");
        viewing.storage.append(logPath, rows(51, 60));
        viewing.poll(1);
        QCOMPARE(mediaOutline(viewing.run()), "out: step 40 60");
    }

    void aFolderOfLogsGetsThePicturesBesideIt()
    {
        const ScratchFolder folder;
        folder.write("exp/tb/events.out.tfevents.1.a", tfevents::opening() + tfevents::scalar(20, "loss", 1));
        folder.write("exp/samples/step_20.png", "");
        QCOMPARE(mediaOutline(*loadRuns(std::vector{folder.path("exp")}).runs.at(0)), "samples: step 20");
        QCOMPARE(mediaOutline(*loadRuns(std::vector{folder.path("exp/tb")}).runs.at(0)), "");
    }

    void picturesAloneAreNoRun() { QCOMPARE(Viewing(Files{{"samples/step_1.png", ""}}).poll(), ""); }

    void findsMlflowsImagesAndTables()
    {
        Viewing viewing({{"meta.yaml", "status: 3\nrun_id: a\n"},
                         {"metrics/loss", "1 1 1\n"},
                         {"tags/mlflow.loggedArtifacts", R"([{"path": "t/eval.json", "type": "table"}])"},
                         {"artifacts/images/v#a%step%3%timestamp%1%x.png", ""}});
        viewing.poll();
        QCOMPARE(mediaOutline(viewing.run()), "t/eval: 0; v/a: step 3");
    }
};

STEPWATCH_TEST(RunMediaTest)
#include "run_media_test.moc"
