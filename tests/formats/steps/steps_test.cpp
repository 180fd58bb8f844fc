#include "stepwatch/base/text/dates.h"
#include "tests/formats/followed_file.h"
#include "tests/formats/tracker_files.h"
#include "tests/support/test_registry.h"

#include <numeric>
#include <random>

using namespace stepwatch;
using namespace stepwatch::testing;

namespace {

void stepRow(const char* behaviour, const std::string& name, const std::string& bytes, const char* points,
             const char* words)
{
    QTest::newRow(behaviour) << name << bytes << QString(points) << QString(words);
}

void addTableStepRows()
{
    const auto row = [](const char* behaviour, const char* bytes, const char* points, const char* words) {
        stepRow(behaviour, "log.csv", bytes, points, words);
    };
    row("Stable-Baselines3", "time/total_timesteps,train/loss\n512,3\n1024,2\n",
        "time/total_timesteps 512:512 1024:1024; train/loss 512:3 1024:2", "the column 'time/total_timesteps'");
    row("a plain step outranks a tool's", "step,training_iteration\n5,1\n", "training_iteration 5:1",
        "the column 'step'");
    row("a counter that restarts", "epoch,iter,loss\n1,10,4\n1,20,3\n2,10,2\n",
        "epoch 10:1 20:1 30:2; loss 10:4 20:3 30:2", "restarts with each");
    row("validation's own batches", "mode,step,loss\ntrain,50,4\nval,0,9\nval,1,8\ntrain,100,3\nval,0,7\n",
        "loss 50:4 100:3; val/loss 50:8 100:7", "the column 'step'");
    row("the same when they outnumber training's",
        "mode,epoch,iter,loss\ntrain,1,20,4\nval,1,90,9\ntrain,2,20,3\nval,2,90,8\n",
        "epoch 20:1 40:2; loss 20:4 40:3; val/loss 20:9 40:8", "restarts with each");
    row("validation by the epoch", "step,epoch,loss,score\n20,1,4,\n1,,,7\n40,2,3,\n2,,,8\n",
        "epoch 20:1 40:2; loss 20:4 40:3; score 20:7 40:8", "the column 'step'");
    row("a late evaluation keeps its step", "step,loss,val_loss\n130,4,\n100,,9\n230,3,\n200,,8\n",
        "loss 130:4 230:3; val_loss 100:9 200:8", "the column 'step'");
    row("so does one that opens a resume", "step,loss,val_loss\n10,4,\n10,,9\n90,3,\n10,,8\n20,2,\n30,1,\n",
        "loss 10:4 20:2 30:1 (90:3); val_loss 10:8", "the column 'step'");
    row("an epoch's summary", "epoch,step,loss\n1,5,4\n1,,9\n", "epoch 5:1; epoch/loss 5:9; loss 5:4",
        "the column 'step'");
    row("rows that share an epoch", "epoch,loss\n1,4\n1,3\n1,2\n", "epoch 0:1 1:1 2:1; loss 0:4 1:3 2:2",
        "the row's position");
    row("ranks that share a file", "rank,step,loss\n0,1,4\n0,2,3\n1,1,4\n1,2,3\n", "loss 1:4 2:3; rank 1:0 2:0",
        "the column 'step'");
    row("a second attempt whose steps are higher",
        "epoch,iter,loss\n1,10,9\n1,20,8\n2,10,7\n1,125,4\n1,250,3\n2,125,2\n",
        "epoch 125:1 250:1 375:2 (10:1 20:1 30:2); loss 125:4 250:3 375:2 (10:9 20:8 30:7)", "restarts with each");
    row("or lie between the first one's", "epoch,iter,loss\n1,10,9\n1,20,8\n2,10,7\n1,15,4\n2,15,3\n",
        "epoch 15:1 30:2 (10:1 20:1 30:2); loss 15:4 30:3 (10:9 20:8 30:7)", "restarts with each");
    row("rows that share an epoch and a flat loss", "epoch,loss,lr\n1,0,1\n1,0,2\n1,0,3\n",
        "epoch 0:1 1:1 2:1; loss 0:0 1:0 2:0; lr 0:1 1:2 2:3", "the row's position");
    row("one epoch logged again", "epoch,loss\n1,4\n2,9\n2,3\n", "loss 1:4 2:3", "the epoch");
}

void addTrackerStepRows()
{
    const auto events = [](const char* behaviour, const std::string& bytes, const char* points) {
        stepRow(behaviour, "tfevents.1", tfevents::opening() + bytes, points, "");
    };
    const auto zeroAt = [](double time, float value) { return tfevents::scalarAt(time, 0, "a", value); };
    const auto one = [](Step step, float value) { return tfevents::scalar(step, "a", value); };
    events("never given a step", one(0, 4) + one(0, 3) + one(0, 2), "a 0:4 1:3 2:2");
    events("step 0 logged again", one(0, 4) + one(0, 3) + one(0, 2) + one(1, 1), "a 0:2 1:1");
    events("a closing value", one(1, 4) + one(2, 3) + zeroAt(2e9, 9), "a 1:4 2:3");
    events("a fresh start", one(1, 4) + one(2, 3) + zeroAt(2e9, 9) + one(1, 8), "a 0:9 1:8 (1:4 2:3)");
    std::string laps;
    for (int i = 0; i < 6; ++i)
        laps += one(i % 2, static_cast<float>(9 - i)) + tfevents::scalar(i % 2, "epoch",
                                                                         i < 2   ? 1.F
                                                                         : i < 4 ? 2.F
                                                                                 : 3.F);
    events("steps that restart as the epoch rises", laps, "a 0:9 1:8 2:7 3:6 4:5 5:4; epoch 0:1 1:1 2:2 3:2 4:3 5:3");
    const auto mlflow = [](const char* behaviour, const char* bytes, const char* points) {
        stepRow(behaviour, "metrics/a", bytes, points, "");
    };
    mlflow("late rows fill their places", "1 4 10\n2 2 30\n3 3 20\n4 1 40\n", "a 10:4 20:3 30:2 40:1");
    mlflow("a late step 0", "1 3 10\n2 4 0\n3 2 20\n", "a 0:4 10:3 20:2");
    mlflow("a late copy is no resume", "1 4 10\n2 3 20\n3 4 10\n4 2 30\n", "a 10:4 20:3 30:2");
    mlflow("a known step is", "1 4 10\n2 9 20\n3 8 30\n4 3 20\n5 2 30\n", "a 10:4 20:3 30:2 (20:9 30:8)");
    mlflow("also if it starts with the same value", "1 4 10\n2 9 20\n3 8 30\n4 4 10\n5 3 20\n",
           "a 10:4 20:3 (10:4 20:9 30:8)");
}

void addWandbStepRows()
{
    using namespace wandb;
    const auto row = [](const char* behaviour, std::initializer_list<std::string> records, const char* points,
                        const char* words) { stepRow(behaviour, "run-a.wandb", file(records), points, words); };
    const auto logged = [](Step call, const char* key, const char* step, const char* loss) {
        return history(call, item({key}, step) + item({"loss"}, loss));
    };
    row("a step metric for all", {stepMetric("*", "t"), logged(0, "t", "50", "4"), history(1, item({"acc"}, "1"))},
        "acc 50:1; loss 50:4; t 50:50", "'t'");
    row("one that is named late", {logged(0, "t", "50", "4"), stepMetric("*", "t"), logged(1, "t", "99", "3")},
        "loss 50:4 99:3; t 50:50 99:99", "'t'");
    row("one that is not whole", {stepMetric("*", "t"), logged(0, "t", "5", "4"), logged(1, "t", "5.5", "3")},
        "loss 0:4 1:3; t 0:5 1:5.5", "'_step'");
    row("Lightning's, which may go unnamed", {logged(0, "trainer/global_step", "49", "4")},
        "loss 49:4; trainer/global_step 49:49", "'trainer/global_step'");
    row("one that rows share",
        {stepMetric("*", "epoch"), logged(0, "epoch", "1", "4"), logged(1, "epoch", "1", "3"),
         logged(2, "epoch", "1", "2")},
        "epoch 0:1 1:1 2:1; loss 0:4 1:3 2:2", "'_step'");
    row("a fresh trainer's closing value",
        {logged(0, "trainer/global_step", "49", "4"), logged(1, "trainer/global_step", "0", "9")},
        "loss 49:4; trainer/global_step 49:49", "'trainer/global_step'");
    row("shared mode", {proto::bytes(2, item({"loss"}, "4")), proto::bytes(2, item({"loss"}, "3"))}, "loss 0:4 1:3",
        "position");
}

} // namespace

class StepsTest : public QObject {
    Q_OBJECT

private slots:

    void placesEachPoint_data()
    {
        QTest::addColumn<std::string>("name");
        QTest::addColumn<std::string>("bytes");
        QTest::addColumn<QString>("points");
        QTest::addColumn<QString>("words");
        addTableStepRows();
        addTrackerStepRows();
        addWandbStepRows();
    }

    void placesEachPoint()
    {
        QFETCH(std::string, name);
        QFETCH(std::string, bytes);
        QFETCH(QString, words);
        FollowedFile file(name, bytes);
        QTEST(file.read(), "points");
        QCOMPARE(file.problems(), "");
        const std::string& said = file.contents().parsedRun().step.words;
        QVERIFY2(contains(said, words.toStdString()), said.c_str());
        QCOMPARE(cuttingFault(name, bytes, false), "");
    }

    void theLimitOnReadingsIsReported()
    {
        // Each name is first a validation's and then training's, which takes another reading.
        std::string table;
        std::string log;
        for (int i = 0; i < 20; ++i) {
            const QString name = QString("loss_") + QChar('a' + i);
            table += QString("{\"step\": %1, \"loss\": 1}\n{\"mode\": \"val\", \"step\": %1, \"%2\": 3}\n"
                             "{\"step\": %1, \"%2\": 2}\n")
                         .arg(i + 1)
                         .arg(name)
                         .toStdString();
            log += QString("step %1 loss 1\nvalid | step %1 | %2 3\nstep %1 %2 2\n").arg(i + 1).arg(name).toStdString();
        }
        for (const auto& [name, bytes] : {std::pair{"log.jsonl", table}, {"train.log", log}}) {
            FollowedFile file(name, bytes);
            file.read();
            QCOMPARE(file.problems().count("read 16 times"), 1);
        }
    }

    void otherRanksRowsAreCounted()
    {
        FollowedFile file("log.csv", "rank,step,loss\n0,1,4\n0,2,3\n1,1,4\n");
        file.read();
        QCOMPARE(file.ledger(), "6 numbers: 4 on curves, 2 repeated");
    }

    void aClosingValueIsFinalAndAStrayOneIsReported()
    {
        FollowedFile file("metrics/a", "1 5 0\n2 4 10\n3 9 0\n");
        QCOMPARE(file.read(), "a 0:5 10:4");
        QCOMPARE(file.contents().parsedRun().details().finalValues.at(0).second, 9);
        file.append("4 3 20\n");
        QCOMPARE(file.read(), "a 0:5 10:4 20:3");
        QVERIFY(file.contents().parsedRun().details().finalValues.empty());
        QVERIFY(file.problems().startsWith("'a' was logged without a step in the middle of its curve, as 9"));
    }

    void manyValuesAtOneStepAreReported()
    {
        FollowedFile mixed("metrics/a", "1 5 0\n2 4 0\n3 3 0\n4 2 0\n5 1 8\n");
        QCOMPARE(mixed.read(), "a 0:5 1:4 2:3 3:2 4:1");
        for (int step = 9; step < 20; ++step)
            mixed.append(std::to_string(step) + " 1 " + std::to_string(step) + "\n");
        QVERIFY(mixed.read().startsWith("a 0:2 8:1 9:1"));
        QCOMPARE(mixed.ledger(), "16 numbers: 13 on curves, 3 superseded");
        QVERIFY(mixed.problems().startsWith("'a' was logged with steps, and also several times without one"));
        using namespace wandb;
        FollowedFile between("run-a.wandb",
                             file({history(0, item({"train/global_step"}, "5")), history(1, item({"a"}, "1")),
                                   history(2, item({"a"}, "2")), history(3, item({"a"}, "3"))}));
        QCOMPARE(between.read(), "a 0:1 1:2 2:3; train/global_step 5:5");
        QVERIFY(between.problems().startsWith("'a' has several values at each step"));
    }

    void mlflowsRowsMayComeInAnyOrder()
    {
        for (unsigned seed = 1; seed <= 4; ++seed) {
            std::vector<Step> steps(3000);
            std::iota(steps.begin(), steps.end(), 1);
            std::shuffle(steps.begin(), steps.end(), std::mt19937(seed));
            FollowedFile file("metrics/a", "");
            for (std::size_t i = 0; i < steps.size(); i += 500) {
                std::string rows;
                for (std::size_t row = i; row < i + 500; ++row)
                    rows += std::to_string(row) + " " + std::to_string(-steps[row]) + " " + std::to_string(steps[row]) +
                            "\n";
                file.append(rows);
                file.read();
            }
            const MetricPtr metric = file.contents().parsedRun().metrics.snapshot().at(0);
            QVERIFY(metric->points.size() == steps.size() && metric->abandoned.empty());
            for (std::size_t i = 0; i < steps.size(); ++i)
                QVERIFY(metric->points.step(i) == Step(i + 1) && metric->points.value(i) == -double(i + 1));
        }
    }

    void aNarrowerStepMetricIsRemembered()
    {
        using namespace wandb;
        FollowedFile log("run-a.wandb",
                         file({stepMetric("val/*", "epoch"),
                               history(7, item({"val/a"}, "1") + item({"epoch"}, "2") + item({"z"}, "3"))}));
        QCOMPARE(log.read(), "epoch 7:2; val/a 7:1; z 7:3");
        const std::vector<MetricPtr> metrics = log.contents().parsedRun().metrics.snapshot();
        QVERIFY(metrics[1]->axis == "epoch" && metrics[2]->axis.empty());
    }

    void aGoalOrALoneExtremeSaysWhichWayIsBetter()
    {
        using namespace wandb;
        const auto defined = [](const char* name, const std::string& fields) {
            return proto::bytes(12, proto::bytes(1, name) + fields);
        };
        FollowedFile log("run-a.wandb",
                         file({defined("a", proto::integer(8, 2)), defined("b", proto::bytes(7, proto::integer(1, 1))),
                               history(7, item({"a"}, "1") + item({"b"}, "2") + item({"c"}, "3"))}));
        QCOMPARE(log.read(), "a 7:1; b 7:2; c 7:3");
        const std::vector<MetricPtr> metrics = log.contents().parsedRun().metrics.snapshot();
        QVERIFY(metrics[0]->better == Better::Higher && metrics[1]->better == Better::Lower && !metrics[2]->better);
    }

    void aSpreadsheetsSerialDateIsADate()
    {
        FollowedFile file("log.csv", "step,timestamp,loss\n1,46027.5,3\n2,46027.75,2\n");
        QCOMPARE(file.read(), "loss 1:3 2:2");
        const Series points = file.contents().parsedRun().metrics.snapshot().at(0)->points;
        QCOMPARE(localTimeText(points.time(1), "%F %R"), "2026-01-05 18:00");
        QVERIFY(file.problems().startsWith("line 2: the timestamp 46027.5 looks like a spreadsheet's date"));
    }

    void aTablesLastRowNeedsItsDecimals()
    {
        FollowedFile whole("log.csv", "step,loss\n1,3.25\n2,2.75");
        whole.read();
        QCOMPARE(whole.read(longStillSeconds), "loss 1:3.25 2:2.75");
        QVERIFY(whole.problems().endsWith("it is taken as it stands"));
        FollowedFile cut("log.csv", "loss,step\n3,10\n2,2");
        cut.read();
        QCOMPARE(cut.read(longStillSeconds), "loss 10:3");
        QVERIFY(cut.problems().endsWith("it is held back"));
    }
};

STEPWATCH_TEST(StepsTest)
#include "steps_test.moc"
