#include "stepwatch/analysis/sweep/ranking.h"
#include "stepwatch/analysis/x_axis.h"
#include "stepwatch/formats/follow/database_source.h"
#include "stepwatch/plot/curves.h"
#include "stepwatch/runs/library.h"
#include "stepwatch/workspace/stitching.h"
#include "tests/formats/followed_file.h"
#include "tests/formats/tracker_files.h"
#include "tests/support/database_writer.h"
#include "tests/support/test_registry.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <filesystem>

using namespace stepwatch;
using namespace stepwatch::testing;

class TrackerStepsTest : public QObject {
    Q_OBJECT

private slots:
    void accountsForEveryNumber_data();
    void accountsForEveryNumber();
    void obeysTheChosenStep_data();
    void obeysTheChosenStep();
    void placesAnOwnClockByTime();
    void ranksAndStitchesAnOwnClockByTheRunsSteps();
    void positionsAreTheStepsOfARunWithNoOtherCurve();
    void aRestartAbandonsPositionsByTime();
    void systemSamplesDecideNeitherLastStepNorState();
    void appendsLaunchesThatCountFromZero();
    void joinsTheRowsOfAnIncrementalTable();
    void splitsMlflowsDatabaseByLabelsThatComeLate();
    void makesOneRunOfTrackiosInboxAndDatabase();
    void readsADatabaseWhoseWriterComesAndGoes();
};

namespace {

using TrackerFiles = std::map<std::string, std::string>;

RunPtr onlyRunOf(const ScratchFolder& folder, const TrackerFiles& files)
{
    for (const auto& [name, bytes] : files)
        folder.write(name, bytes);
    const std::vector<RunPtr> runs = loadRuns(std::vector{folder.path()}).runs;
    if (runs.size() != 1)
        qFatal("expected one run, and found %zu", runs.size());
    return runs.front();
}

QString curveText(const Series& points, const RunAxis& axis = {})
{
    QStringList parts;
    for (std::size_t i = 0; i < points.size(); ++i)
        parts << QString("%1:%2").arg(axis.x(points.step(i))).arg(points.value(i));
    return parts.join(' ');
}

std::string timedRow(Step call, int time, std::initializer_list<std::pair<const char*, int>> values)
{
    std::string items = wandb::item({"_timestamp"}, std::to_string(1'800'000'000 + time));
    for (const auto& [name, value] : values)
        items += wandb::item({name}, std::to_string(value));
    return wandb::history(call, items);
}

/// Training logs steps 0 and 8, at the times 0 and 4. Validation logs three batches between them.
std::string wandbWithValidationCounter()
{
    using namespace wandb;
    return file({stepMetric("*", "step"), stepMetric("val/*", "n"), timedRow(0, 0, {{"step", 0}, {"loss", 9}}),
                 timedRow(1, 1, {{"n", 20}, {"val/a", 3}}), timedRow(2, 2, {{"n", 21}, {"val/a", 2}}),
                 timedRow(3, 3, {{"n", 22}, {"val/a", 1}}), timedRow(4, 4, {{"step", 8}, {"loss", 7}})});
}

/// Logs the loss of three batches at each of two epochs, and perhaps an accuracy after each epoch.
std::string eventsByEpoch(double time, int firstEpoch, float loss, bool hasAccuracy)
{
    std::string bytes;
    for (int epoch = firstEpoch; epoch < firstEpoch + 2; ++epoch) {
        for (int batch = 0; batch < 3; ++batch)
            bytes += tfevents::scalarAt(++time, epoch, "loss", loss--);
        bytes += hasAccuracy ? tfevents::scalarAt(++time, epoch, "acc", loss) : "";
    }
    return bytes;
}

std::string inboxRecord(int step, const std::string& metrics, const char* kind = "metric")
{
    return fmt::format(R"({{"v":1,"kind":"{}","project":"p","run":"owl","run_id":"7f","metrics":{{{}}},"step":{},)"
                       R"("timestamp":"2026-01-05T10:00:0{}+00:00","config":{{"lr":1}},"log_id":"a"}})"
                       "\n",
                       kind, metrics, step, step);
}

} // namespace

void TrackerStepsTest::accountsForEveryNumber_data()
{
    QTest::addColumn<std::string>("name");
    QTest::addColumn<std::string>("bytes");
    QTest::addColumn<QString>("points");
    QTest::addColumn<QString>("ledger");
    const auto row = [](const char* behaviour, const std::string& name, const std::string& bytes, const char* points,
                        const char* ledger) {
        QTest::newRow(behaviour) << name << bytes << QString(points) << QString(ledger);
    };
    using tfevents::scalar;
    row("batches at the epoch, from 0", "tfevents.1", eventsByEpoch(0, 0, 9, false), "loss 0:9 1:8 2:7 3:6 4:5 5:4",
        "6 numbers: 6 on curves");
    row("batches at the epoch, from 1", "tfevents.1", eventsByEpoch(0, 1, 9, true),
        "acc 1:6 2:3; loss 0:9 1:8 2:7 3:6 4:5 5:4", "8 numbers: 8 on curves");
    row("a constant at the epoch", "tfevents.1",
        scalar(0, "lr", 1) + scalar(0, "lr", 1) + scalar(0, "lr", 1) + scalar(0, "lr", 1) + scalar(1, "lr", 2),
        "lr 0:1 1:2", "5 numbers: 2 on curves, 3 repeated");
    row("step 0 logged again", "tfevents.1", scalar(0, "a", 3) + scalar(0, "a", 2) + scalar(1, "a", 1), "a 0:2 1:1",
        "3 numbers: 2 on curves, 1 superseded");
    row("two values at each step", "metrics/a", "1 9 1\n2 8 1\n3 7 2\n4 6 2\n5 5 3\n6 4 3\n",
        "a 0:9 1:8 2:7 3:6 4:5 5:4", "6 numbers: 6 on curves");
    row("a placeholder", "tfevents.1", scalar(0, "hp_metric", -1) + scalar(1, "a", 1), "a 1:1",
        "2 numbers: 1 on curves, 1 unused");
    row("no step in the middle", "metrics/a", "1 5 0\n2 4 10\n3 9 0\n4 3 20\n", "a 0:5 10:4 20:3",
        "4 numbers: 3 on curves, 1 unused");
    row("a late copy", "metrics/a", "1 4 10\n2 3 20\n3 4 10\n4 2 30\n", "a 10:4 20:3 30:2",
        "4 numbers: 3 on curves, 1 repeated");
    row("late rows at one step", "metrics/a", "9 1 30\n2 5 10\n3 6 10\n1 7 10\n", "a 10:6 30:1",
        "4 numbers: 2 on curves, 2 superseded");
    row("MLflow's datasets", "metrics/a", "1 4 1 train d1\n2 5 1 held out d2\n3 3 2 train d1\n",
        "held out/a 1:5; train/a 1:4 2:3", "3 numbers: 3 on curves");
    row("datasets with one name", "metrics/a", "1 4 0 dataset d1\n2 5 0 dataset d2\n",
        "dataset-d1/a 0:4; dataset-d2/a 0:5", "2 numbers: 2 on curves");
    row("a dataset beside none", "metrics/a", "1 4 1\n2 5 1 val d2\n", "a 1:4; val/a 1:5", "2 numbers: 2 on curves");
    row("one dataset keeps the name", "metrics/a", "1 4 1 train d1\n2 3 2 train d1\n", "a 1:4 2:3",
        "2 numbers: 2 on curves");
    row("samples that count again", "metrics/system/cpu", "1 4 0\n2 5 1\n3 6 0\n4 7 1\n", "system/cpu 0:4 1:5 2:6 3:7",
        "4 numbers: 4 on curves");
    using namespace wandb;
    row("a counter of its own", "run-a.wandb", wandbWithValidationCounter(),
        "loss 0:9 8:7; n 20:20 21:21 22:22; step 0:0 8:8; val/a 20:3 21:2 22:1", "10 numbers: 10 on curves");
    row("a counter that follows the step", "run-a.wandb",
        file({stepMetric("*", "step"), stepMetric("val/*", "n"), timedRow(0, 0, {{"step", 5}, {"n", 1}, {"val/a", 3}}),
              timedRow(1, 1, {{"step", 9}, {"n", 2}, {"val/a", 2}})}),
        "n 5:1 9:2; step 5:5 9:9; val/a 5:3 9:2", "6 numbers: 6 on curves");
    row("a sample and a removed summary", "run-a.wandb",
        file({proto::bytes(7, proto::bytes(3, proto::bytes(1, "cpu") + proto::bytes(16, "5"))),
              timedRow(0, 0, {{"a", 1}}), proto::bytes(3, item({"b"}, "1")),
              proto::bytes(3, proto::bytes(2, proto::bytes(1, "b")))}),
        "a 0:1", "3 numbers: 1 on curves, 2 unused");
    row("Trackio's fragment", "00000000.jsonl",
        inboxRecord(0, R"("a":4)") + inboxRecord(0, R"("cpu":9)", "system_metric") + inboxRecord(1, R"("a":3)"),
        "a 0:4 1:3", "3 numbers: 2 on curves, 1 unused");
    row("a trainer's step that comes late", "00000000.jsonl",
        inboxRecord(0, R"("b":1)") + inboxRecord(1, R"("a":3,"train/global_step":50)"),
        "a 50:3; b 0:1; train/global_step 50:50", "3 numbers: 3 on curves");
    row("Sacred's value without a step", "metrics.json", R"({"a": {"steps": [1], "values": [4, 3]}})", "a 1:4",
        "2 numbers: 1 on curves, 1 unused");
    row("a Trainer's entry without a step", "trainer_state.json",
        R"({"log_history": [{"step": 1, "loss": 4}, {"loss": 3}]})", "loss 1:4", "2 numbers: 1 on curves, 1 unused");
    row("a journal's summaries", ".stepwatch/launch-1.jsonl",
        "{\"step\": 1, \"metrics\": {\"a\": 4}}\n{\"event\": \"summary\", \"values\": {\"b\": 1, \"c\": 1}}\n"
        "{\"event\": \"summary\", \"values\": {\"b\": 1, \"c\": 2}}\n",
        "a 1:4", "5 numbers: 1 on curves, 1 repeated, 2 final, 1 unused");
}

void TrackerStepsTest::accountsForEveryNumber()
{
    QFETCH(std::string, name);
    QFETCH(std::string, bytes);
    FollowedFile file(name, bytes);
    QTEST(file.read(), "points");
    QTEST(file.ledger(), "ledger");
    QCOMPARE(cuttingFault(name, bytes, false), "");
}

void TrackerStepsTest::obeysTheChosenStep_data()
{
    QTest::addColumn<std::string>("name");
    QTest::addColumn<std::string>("bytes");
    QTest::addColumn<std::string>("stepFrom");
    QTest::addColumn<QString>("points");
    QTest::addColumn<QString>("alternatives");
    const auto row = [](const char* behaviour, const std::string& name, const std::string& bytes,
                        const std::string& stepFrom, const char* points, const char* alternatives) {
        QTest::newRow(behaviour) << name << bytes << stepFrom << QString(points) << QString(alternatives);
    };
    using namespace wandb;
    const std::string rows =
        file({history(4, item({"t"}, "50") + item({"a"}, "0.5")), history(6, item({"t"}, "90") + item({"a"}, "1"))});
    row("a key of W&B", "run-a.wandb", rows, "t", "a 50:0.5 90:1; t 50:50 90:90", "position _step t");
    row("a key that it lacks", "run-a.wandb", rows, "x", "a 4:0.5 6:1; t 4:50 6:90", "position _step t");
    row("a key that is not whole", "run-a.wandb", rows, "a", "a 4:0.5 6:1; t 4:50 6:90", "position _step t");
    row("W&B's position", "run-a.wandb", rows, "position", "a 0:0.5 1:1; t 0:50 1:90", "position _step t");
    row("W&B's own step", "run-a.wandb", file({stepMetric("*", "t"), history(4, item({"t"}, "50"))}), "_step", "t 4:50",
        "position _step t");
    const std::string records = inboxRecord(4, R"("t":50,"a":0.5)") + inboxRecord(6, R"("t":90,"a":1)");
    row("a key of Trackio", "00000000.jsonl", records, "t", "a 50:0.5 90:1; t 50:50 90:90", "position step t");
    row("Trackio's position", "00000000.jsonl", records, "position", "a 0:0.5 1:1; t 0:50 1:90", "position step t");
    row("TensorBoard's position", "tfevents.1", tfevents::scalar(9, "a", 2) + tfevents::scalar(5, "a", 1), "position",
        "a 0:2 1:1", "position");
    row("MLflow's position", "metrics/a", "1 2 9\n2 1 5\n", "position", "a 0:2 1:1", "position");
}

void TrackerStepsTest::obeysTheChosenStep()
{
    QFETCH(std::string, name);
    QFETCH(std::string, bytes);
    QFETCH(std::string, stepFrom);
    FollowedFile file(name, bytes, {}, {stepFrom});
    QTEST(file.read(), "points");
    QTEST(QString::fromStdString(joined(file.contents().alternatives.steps, " ")), "alternatives");
}

void TrackerStepsTest::placesAnOwnClockByTime()
{
    const ScratchFolder folder;
    const RunPtr run = onlyRunOf(folder, {{"run-a.wandb", wandbWithValidationCounter()}});
    QCOMPARE(run->lastStep, 8);
    QCOMPARE(run->times->secondsPerStep, 0.5);
    const auto drawn = [&](const char* metric, const char* axis) {
        PlotSettings settings;
        settings.xAxis = XAxis::named(axis);
        const Curve curve =
            contentOf(Chart::of(MetricChoice{metric}), std::vector<ShownRun>{{run}}, settings).curves.at(0);
        return curveText(curve.points, curve.axis);
    };
    QCOMPARE(drawn("val/a", "step"), "2:3 4:2 6:1");
    QCOMPARE(drawn("val/a", "elapsed"), "1:3 2:2 3:1");
    QCOMPARE(drawn("val/a", "n"), "20:3 21:2 22:1");
    QCOMPARE(drawn("loss", "n"), "20:9 22:7");
    QCOMPARE(RunAxis::of(*run, {}, run->find("val/a"))->stepFrom(3), 21);
    QCOMPARE(runStepOf(*run, *run->find("val/a"), 22), 0);
}

void TrackerStepsTest::ranksAndStitchesAnOwnClockByTheRunsSteps()
{
    const RunPtr run = onlyRunOf(ScratchFolder(), {{"run-a.wandb", wandbWithValidationCounter()}});
    const Ranking ranking = rankRuns(std::vector{run}, {.metric = "val/a", .at = 5, .last = 1}, {});
    QCOMPARE(ranking.runs.at(0).value, 2);
    QCOMPARE(curveText(stitched(*run, *run, {run->id, 21}).find("val/a")->points), "20:3 21:2 22:1");
    QCOMPARE(stitched(*run, *run, {run->id, 8, true}).lastStep, 16);
}

void TrackerStepsTest::positionsAreTheStepsOfARunWithNoOtherCurve()
{
    QCOMPARE(onlyRunOf(ScratchFolder(), {{"tfevents.1", eventsByEpoch(0, 1, 9, false)}})->lastStep, 5);
    QCOMPARE(onlyRunOf(ScratchFolder(), {{"tfevents.1", eventsByEpoch(0, 1, 9, true)}})->lastStep, 2);
}

void TrackerStepsTest::aRestartAbandonsPositionsByTime()
{
    const auto lossAfter = [](int firstEpoch) {
        const RunPtr run = onlyRunOf(ScratchFolder(), {{"tfevents.1", eventsByEpoch(0, 1, 19, true)},
                                                       {"tfevents.2", eventsByEpoch(100, firstEpoch, 9, true)}});
        return curveText(run->find("loss")->points);
    };
    QCOMPARE(lossAfter(3), "0:19 1:18 2:17 3:16 4:15 5:14 6:9 7:8 8:7 9:6 10:5 11:4");
    QCOMPARE(lossAfter(1), "0:9 1:8 2:7 3:6 4:5 5:4");
}

void TrackerStepsTest::systemSamplesDecideNeitherLastStepNorState()
{
    const RunPtr run =
        onlyRunOf(ScratchFolder(), {{"meta.yaml", "status: 1\nrun_id: a\n"},
                                    {"metrics/loss", "1000 4 1\n2000 3 2\n"},
                                    {"metrics/system/cpu", "1000 9 0\n2000 9 1\n3000 9 0\n900000 9 50\n"}});
    QCOMPARE(run->lastStep, 2);
    QCOMPARE(run->find("system/cpu")->points.size(), 4U);
    QVERIFY(run->resumes.empty());
    QCOMPARE(run->state, RunState::Stalled);
}

void TrackerStepsTest::appendsLaunchesThatCountFromZero()
{
    using namespace wandb;
    const auto launch = [](const char* name, int time, int loss) {
        return file({run("id", name), timedRow(0, time, {{"loss", loss}}), timedRow(1, time + 2, {{"loss", loss - 1}}),
                     history(2, item({"h", "_type"}, "\"histogram\""))});
    };
    const std::string first = "wandb/offline-run-20260105_100000-id/run-id.wandb";
    const std::string second = "wandb/offline-run-20260105_110000-id/run-id.wandb";
    const RunPtr requeued =
        onlyRunOf(ScratchFolder(), {{first, launch("owl", 0, 9)},
                                    {second, launch("", 10, 7)},
                                    {"wandb/offline-run-20260105_110000-id-1/run-id.wandb", launch("", 20, 5)}});
    QCOMPARE(curveText(requeued->find("loss")->points), "0:9 1:8 3:7 4:6 6:5 7:4");
    QCOMPARE(requeued->details->ownName, "owl");
    QVERIFY(requeued->resumes.empty());
    QCOMPARE(requeued->media.at(0)->items.size(), 3U);
    QCOMPARE(requeued->media.at(0)->items.steps().last, 8);
    const RunPtr ranks = onlyRunOf(ScratchFolder(), {{first, launch("", 0, 9)}, {second, launch("", 1, 9)}});
    QCOMPARE(curveText(ranks->find("loss")->points), "0:9 1:8");
}

void TrackerStepsTest::joinsTheRowsOfAnIncrementalTable()
{
    using namespace wandb;
    TrackerFiles files;
    const auto piece = [&](int step, int number) {
        const std::string path = fmt::format("media/table/my_rows_{}_ab.table.json", step);
        files["files/" + path] = fmt::format(R"({{"columns": ["n"], "data": [[{}]]}})", step);
        return history(step, item({"my_rows", "_type"}, "\"incremental-table-file\"") +
                                 item({"my_rows", "path"}, '"' + path + '"') +
                                 item({"my_rows", "increment_num"}, std::to_string(number)));
    };
    const std::string bytes = file({piece(8, 0), piece(9, 1), piece(10, 2), piece(11, 0), piece(12, 1)});
    files["run-a.wandb"] = bytes;
    const ScratchFolder folder;
    const RunPtr logged = onlyRunOf(folder, files);
    std::string rows;
    for (const Result<MediaContent>& content : logged->readMedia(MediaKind::Table, logged->media.at(0)->items.all())) {
        for (const auto& cells : content.value().table.rows)
            rows += cells.at(0).text + " ";
        rows += "| ";
    }
    QCOMPARE(rows.c_str(), "8 | 8 9 | 8 9 10 | 11 | 11 12 | ");
}

void TrackerStepsTest::splitsMlflowsDatabaseByLabelsThatComeLate()
{
    const ScratchFolder folder;
    DatabaseWriter writer(folder.path("mlflow.db"), "DELETE");
    writer.run("CREATE TABLE runs(run_uuid, name, status, lifecycle_stage); CREATE TABLE params(key, value, run_uuid);"
               "CREATE TABLE metrics(key, value, timestamp, step, is_nan, run_uuid); CREATE TABLE "
               "logged_models(model_id, name);"
               "CREATE TABLE logged_model_metrics(model_id, metric_name, metric_value, metric_timestamp_ms, "
               "metric_step, run_id, dataset_name, dataset_digest);"
               "INSERT INTO runs VALUES ('1', 'owl', 'RUNNING', 'active'); INSERT INTO logged_models VALUES ('m', "
               "'small'), ('n', 'big');"
               "INSERT INTO metrics VALUES ('a', 4, 1, 1, 0, '1'), ('a', 5, 2, 1, 0, '1'), ('a', 6, 3, 1, 0, '1'),"
               "('b', 2, 4, 1, 0, '1'), ('b', 1, 5, 2, 0, '1')");
    Candidate candidate(Storage::local(), folder.path(), "mlflow.db", false);
    const auto source = recognise(candidate).source;
    source->read({Storage::local()});
    writer.run("INSERT INTO logged_model_metrics VALUES ('m', 'a', 4, 1, 1, '1', 'train', 'x'), ('m', 'a', 5, 2, 1, "
               "'1', 'test', 'y'),"
               "('n', 'a', 6, 3, 1, '1', 'test', 'y'), ('m', 'b', 2, 4, 1, '1', NULL, NULL), ('n', 'b', 1, 5, 2, '1', "
               "NULL, NULL)");
    std::filesystem::last_write_time(folder.path("mlflow.db"),
                                     std::filesystem::file_time_type::clock::now() + std::chrono::seconds(1));
    source->read({Storage::local()});
    QCOMPARE(describePoints(source->contents()), "b 1:2 2:1; big/test/a 1:6; small/test/a 1:5; small/train/a 1:4");
}

void TrackerStepsTest::makesOneRunOfTrackiosInboxAndDatabase()
{
    const ScratchFolder folder;
    const TrackerFiles inbox{{"inbox/f123456789abcdef/00000001.jsonl", inboxRecord(1, R"("loss":4)")},
                             {"inbox/f123456789abcdef/00000002.jsonl", inboxRecord(2, R"("loss":3)")},
                             {"inbox/0123456789abcdef/00000000.jsonl", inboxRecord(3, R"("loss":2)")}};
    const RunPtr run = onlyRunOf(folder, inbox);
    QCOMPARE(curveText(run->find("loss")->points), "1:4 2:3 3:2");
    QCOMPARE(run->name, "owl");
    QVERIFY(run->config() == Json({{"lr", 1}}));
    QCOMPARE(loadRuns(std::vector{folder.path("inbox")}).runs.size(), 1U);
    DatabaseWriter(folder.path("p.db"), "WAL").run(R"(CREATE TABLE metrics(run_id, timestamp, run_name, step, metrics);
                INSERT INTO metrics VALUES ('7f', '', 'owl', 0, '{"loss": 5}'), ('7f', '', 'owl', 1, '{"loss": 4}'))");
    QCOMPARE(curveText(onlyRunOf(folder, {})->find("loss")->points), "0:5 1:4 2:3 3:2");
}

void TrackerStepsTest::readsADatabaseWhoseWriterComesAndGoes()
{
    const ScratchFolder folder;
    const std::string addRows = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5000) "
                                "INSERT INTO t SELECT i FROM n";
    DatabaseWriter(folder.path("p.db"), "WAL").run("CREATE TABLE t(i); " + addRows);
    Database database(Storage::local(), folder.path("p.db"));
    QVERIFY(database.probe("i", "t"));
    DatabaseWriter(folder.path("p.db"), "WAL").run(addRows);
    std::int64_t lastRow = 0;
    std::size_t rows = 0;
    const Result<void> done = database.readPaged("i", "t", lastRow, [&](const DatabaseRow&) { ++rows; });
    QVERIFY2(done, done ? "" : done.error().message.c_str());
    QCOMPARE(rows, 10'000U);

    // The writer leaves between the opening of a reader and its first query.
    std::optional<DatabaseWriter> writer(std::in_place, folder.path("p.db"), "WAL");
    writer->run(addRows);
    Database late(Storage::local(), folder.path("p.db"));
    writer.reset();
    QVERIFY(late.probe("i", "t"));
    QVERIFY(!std::filesystem::exists(folder.path("p.db-wal")));
}

STEPWATCH_TEST(TrackerStepsTest)
#include "tracker_steps_test.moc"
