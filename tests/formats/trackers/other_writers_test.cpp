#include "stepwatch/base/json/json_writer.h"
#include "stepwatch/runs/library.h"
#include "tests/formats/followed_file.h"
#include "tests/formats/tracker_files.h"
#include "tests/support/database_writer.h"
#include "tests/support/gzip.h"
#include "tests/support/test_registry.h"

#include <nlohmann/json.hpp>

#include <filesystem>

using namespace stepwatch;
using namespace stepwatch::testing;

namespace {

void writerRow(const char* behaviour, const std::string& name, const std::string& bytes, const char* points)
{
    QTest::newRow(behaviour) << name << bytes << QString(points);
}

void addTensorRows()
{
    using namespace tfevents;
    const auto row = [](const char* behaviour, int type, unsigned field, const std::string& bytes, const char* points) {
        writerRow(behaviour, "tfevents.1",
                  record(eventAt(1, summary("a", plugin("scalars") + tensor(type, field, bytes)))), points);
    };
    row("a raw int32", 3, 4, rawBytes<std::int32_t>(-7), "a 1:-7");
    row("a packed int64", 9, 10, proto::varint(-5'000'000'000), "a 1:-5000000000");
    row("a raw uint8", 4, 4, "\xFF", "a 1:255");
    row("a raw half", 19, 4, rawBytes<std::uint16_t>(0xC100), "a 1:-2.5");
    row("a packed half", 19, 13, proto::varint(0x7C00), "a 1:Infinity");
    row("a bfloat16", 14, 4, rawBytes<std::uint16_t>(0x3FC0), "a 1:1.5");
}

std::vector<RunPtr> runsIn(const std::string& path)
{
    return loadRuns(std::vector{path}).runs;
}

} // namespace

class OtherWritersTest : public QObject {
    Q_OBJECT

private slots:

    void readsHoweverTheBytesAreCut_data()
    {
        QTest::addColumn<std::string>("name");
        QTest::addColumn<std::string>("bytes");
        QTest::addColumn<QString>("points");
        addTensorRows();
        writerRow("Ray's results", "result.json",
                  R"({"loss": 4, "step": 70, "training_iteration": 1, "pid": 9, "config": {"lr": 1}})"
                  "\n",
                  "loss 1:4; step 1:70; training_iteration 1:1");
        writerRow("Ray's table", "progress.csv", "loss,training_iteration,config/lr\n4,1,1\n",
                  "loss 1:4; training_iteration 1:1");
        writerRow("Sacred's metrics", "metrics.json",
                  R"({"a": {"steps": [10, 20], "timestamps": ["2026-01-05T10:00:00.5"], "values": [4, NaN]}})",
                  "a 10:4 20:NaN");
        writerRow("Sacred's info on its own", "info.json",
                  R"({"a": [4, {"dtype": "float64", "value": 3}], "a_T": [100, 200], "b": [7]})",
                  "a 100:4 200:3; b 0:7");
        writerRow("a monitor", "monitor.csv", "#{\"t_start\": 1767607200.0}\nr,l,t\n20.5,10,0.5\n31.5,20,1.5\n",
                  "l 0:10 1:20; r 0:20.5 1:31.5");
        writerRow("another environment's", "2.monitor.csv", "#{\"t_start\": 1.5}\nr,l,t\n20.5,10,0.5\n",
                  "env2/l 0:10; env2/r 0:20.5");
        writerRow("CatBoost's evaluation set", "test_error.tsv", "iter\tRMSE\n0\t4.5\n", "val/RMSE 0:4.5");
        writerRow("CatBoost's JSON", "catboost_training.json",
                  R"({"meta": {"learn_metrics": [{"name": "RMSE"}], "test_metrics": [{"name": "RMSE"}], "test_sets": )"
                  R"(["test"]}, "iterations": [{"iteration": 0, "learn": [4], "test": [5]}]})",
                  "RMSE 0:4; val/RMSE 0:5");
        writerRow("a trainer that counts tokens", "trainer_state.json",
                  R"({"log_history": [{"step": 1, "loss": 4, "num_input_tokens_seen": 8, "train_runtime": 2}, )"
                  R"({"step": 1, "train_loss": 4, "num_input_tokens_seen": 8, "train_runtime": 3}]})",
                  "loss 1:4; num_input_tokens_seen 1:8; train_runtime 1:2");
        writerRow("a gzipped log", "train.log.gz", gzipped("step 1 loss 4\nstep 2 loss 3\n"), "loss 1:4 2:3");
        writerRow("a gzipped table that was appended to", "log.csv.gz", gzipped("step,loss\n1,4\n") + gzipped("2,3\n"),
                  "loss 1:4 2:3");
        writerRow("a gzipped list", "history.json.gz", gzipped(R"([{"step": 1, "loss": 4}])"), "loss 1:4");
    }

    void readsHoweverTheBytesAreCut()
    {
        QFETCH(std::string, name);
        QFETCH(std::string, bytes);
        FollowedFile file(name, bytes);
        QTEST(file.read(), "points");
        QCOMPARE(file.problems(), "");
        QCOMPARE(cuttingFault(name, bytes), "");
    }

    void readsALargeGzippedLogUpToItsDamage()
    {
        std::string text;
        for (int step = 1; step <= 30'000; ++step)
            text += "{\"step\": " + std::to_string(step) + ", \"loss\": " + std::to_string(step * 7919 % 10007) + "}\n";
        const std::string bytes = gzipped(text);
        const auto pointsIn = [](FollowedFile& file) {
            file.read();
            return file.contents().parsedRun().metrics.snapshot().at(0)->points.size();
        };
        FollowedFile whole("log.jsonl.gz", bytes);
        QCOMPARE(pointsIn(whole), 30'000U);
        FollowedFile cut("log.jsonl.gz", bytes.substr(0, bytes.size() / 2));
        QVERIFY(pointsIn(cut) > 14'000 && pointsIn(cut) < 16'000);
        QVERIFY2(cut.problems().contains("the gzip data is cut short"), qPrintable(cut.problems()));
    }

    void aScalarThatIsNotOneNumberIsReported()
    {
        using namespace tfevents;
        FollowedFile file("tfevents.1", record(eventAt(3, summary("a", plugin("scalars") + tensor(7, 8, "text")))));
        QCOMPARE(file.read(), "");
        QCOMPARE(file.problems(), "step 3: the scalar 'a' is not one number; such values are left out");
    }

    void readsWandbsSummaryAndLabels()
    {
        using namespace wandb;
        const std::string labels =
            proto::bytes(6, "sweep") + proto::bytes(9, "a note") + proto::bytes(10, "x") + proto::bytes(10, "y");
        FollowedFile log("run-a.wandb", file({proto::bytes(17, proto::bytes(1, "a") + labels),
                                              proto::bytes(3, item({"old"}, "1") + item({"test", "acc"}, "0.5") +
                                                                  item({"_wandb"}, "{\"runtime\": 9}")),
                                              proto::bytes(3, proto::bytes(2, proto::bytes(1, "old")))}));
        log.read();
        const RunDetails& details = log.contents().parsedRun().details();
        QVERIFY((details.finalValues == decltype(details.finalValues){{"test.acc", 0.5}}));
        QVERIFY((details.group == "sweep" && details.notes == "a note" &&
                 details.tags == std::vector<std::string>{"x", "y"}));
    }

    void readsMlflowsTagsAndLateRowsThroughALink()
    {
        const ScratchFolder store;
        DatabaseWriter writer(store.path("mlflow.db"), "WAL");
        writer.run(
            "CREATE TABLE runs(run_uuid, name, status, lifecycle_stage); CREATE TABLE params(key, value, run_uuid);"
            "CREATE TABLE metrics(key, value, timestamp, step, is_nan, run_uuid); CREATE TABLE tags(key, value, "
            "run_uuid);"
            "INSERT INTO runs VALUES ('1', 'owl', 'RUNNING', 'active');"
            "INSERT INTO tags VALUES ('team', 'a', '1'), ('mlflow.note.content', 'a note', '1');"
            "INSERT INTO metrics VALUES ('a', 2, 1, 20, 0, '1'), ('a', 3, 2, 10, 0, '1'), ('a', 9, 3, 0, 0, '1')");
        const ScratchFolder elsewhere;
        std::filesystem::create_symlink(store.path("mlflow.db"), elsewhere.path("linked.db"));
        const RunPtr run = runsIn(elsewhere.path()).at(0);
        QCOMPARE(run->find("a")->points.size(), 2U);
        QCOMPARE(run->details->finalValues.at(0).second, 9);
        QVERIFY(run->details->notes == "a note" && run->details->tags == std::vector<std::string>{"team=a"});
    }

    void followsTrackiosStore()
    {
        const ScratchFolder folder;
        DatabaseWriter writer(folder.path("project.db"), "WAL");
        writer.run(R"(CREATE TABLE metrics(id INTEGER PRIMARY KEY, timestamp, run_name, step, metrics);
                      CREATE TABLE configs(id INTEGER PRIMARY KEY, run_name, config);
                      INSERT INTO configs VALUES (1, 'a', '{"lr": 1, "_Group": "g", "_Username": null}');
                      INSERT INTO metrics VALUES (1, '2026-01-05T10:00:00+00:00', 'a', 5, CAST('{"loss": "NaN"}' AS BLOB)),
                          (2, '', 'b', 0, '{"loss": 4, "train/global_step": 50, "p": {"_type": "image", "width": 8}}'))");
        Candidate candidate(Storage::local(), folder.path(), "project.db", false);
        const auto source = recognise(candidate).source;
        const auto pointsAfter = [&](const std::string& sql) {
            writer.run(sql);
            source->read({Storage::local()});
            return describePoints(source->contents());
        };
        QCOMPARE(pointsAfter(""), "loss 5:NaN | loss 50:4; train/global_step 50:50");
        QCOMPARE(source->contents().allProblems().at(0).message.c_str(), "not shown: 1 'image' value");
        ParsedRun& first = source->contents().parsedRun();
        QCOMPARE(displayText(*first.details().config), "{\"lr\": 1}");
        QCOMPARE(first.details().group, "g");
        QCOMPARE(first.metrics.snapshot().at(0)->points.time(0), 1767607200);
        QCOMPARE(pointsAfter(
                     R"(INSERT INTO metrics VALUES (3, '', 'a', 6, '{"loss": 2}'); DELETE FROM metrics WHERE id = 2)"),
                 "loss 5:NaN 6:2");
    }
};

STEPWATCH_TEST(OtherWritersTest)
#include "other_writers_test.moc"
