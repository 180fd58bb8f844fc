#include "stepwatch/engine/loaded_request.h"
#include "stepwatch/runs/library.h"
#include "stepwatch/runs/merge/interleaver.h"
#include "tests/formats/tracker_files.h"
#include "tests/runs/viewing.h"
#include "tests/support/files.h"
#include "tests/support/gzip.h"
#include "tests/support/test_registry.h"

#include <random>

using namespace stepwatch;
using namespace stepwatch::testing;

namespace {

/// `10 - step` at each step, times `stride`.
std::string falling(const char* format, int first, int last, int stride = 1)
{
    std::string text;
    for (int i = first; i <= last; ++i)
        text += QString(format).arg(i * stride).arg(10 - i).toStdString();
    return text;
}

constexpr const char* jsonRow = "{\"step\": %1, \"loss\": %2}\n";
constexpr const char* logLine = "step %1 loss %2\n";

std::string lossEvents(const char* tag = "loss")
{
    return tfevents::opening() + tfevents::scalar(1, tag, 9) + tfevents::scalar(2, tag, 8);
}

std::string wandbLaunch(const char* id, int first, int last, const std::string& more = {})
{
    const auto row = [&](int call) {
        return wandb::history(call, wandb::item({"loss"}, std::to_string(9 - call)) + more);
    };
    return wandb::file({wandb::run(id, ""), row(first), row((first + last) / 2), row(last)});
}

/// Each run as `name state: metric steps=values, ... final name=value`, then each problem.
QString describeFolder(const Files& files, const std::vector<std::string>& roots = {"r"})
{
    const ScratchFolder folder;
    for (const auto& [name, bytes] : files)
        folder.write("r/" + name, bytes);
    std::vector<std::string> paths;
    std::ranges::transform(roots, std::back_inserter(paths),
                           [&](const std::string& root) { return folder.path(root); });
    const LoadedRuns loaded = loadRuns(paths);
    QStringList lines;
    for (const RunPtr& run : LoadedRequest::of({}, loaded.runs).runs) {
        QStringList parts;
        for (const MetricPtr& metric : run->metrics)
            parts << QString::fromStdString(metric->name) + " " + outline(metric->points) +
                         (metric->abandoned.empty() ? "" : " resumed");
        for (const auto& [name, value] : run->details->finalValues)
            parts << QString("final %1=%2").arg(name.c_str()).arg(value);
        lines << QString::fromStdString(run->name) + ": " + parts.join(", ");
    }
    for (const Problem& problem : loaded.problems)
        lines << QString::fromStdString(problem.message).section(';', 0, 0);
    return lines.join("; ");
}

void folderRow(const char* behaviour, const Files& files, const char* runs)
{
    QTest::newRow(behaviour) << files << QString(runs);
}

void addTwinRows()
{
    const std::string json = falling(jsonRow, 1, 3);
    folderRow("a log and its table", {{"a.log", falling(logLine, 1, 3)}, {"metrics.jsonl", json}},
              "r: loss 1=9 2=8 3=7");
    folderRow("two such pairs",
              {{"x.log", falling(logLine, 1, 3)},
               {"x.log.json", json},
               {"y.log", falling(logLine, 4, 5)},
               {"y.log.json", falling(jsonRow, 4, 5)}},
              "x.log: loss 1=9 2=8 3=7; y.log: loss 4=6 5=5");
    folderRow("one name and other numbers", {{"x.jsonl", rows(1, 2)}, {"x.log", falling(logLine, 1, 2)}},
              "x: loss 1-2=1; x (2): loss 1=9 2=8");
    folderRow("two runs may have the same numbers", {{"x.jsonl", json}, {"y.jsonl", json}},
              "x: loss 1=9 2=8 3=7; y: loss 1=9 2=8 3=7");
    folderRow("one curve alike and another not",
              {{"base.csv", "step,acc,loss\n1,1,9\n2,2,8\n3,3,7\n"},
               {"ema.jsonl", falling("{\"step\": %1, \"acc\": 5, \"loss\": %2}\n", 1, 3)}},
              "base: acc 1=1 2=2 3=3, loss 1=9 2=8 3=7; ema: acc 1-3=5, loss 1=9 2=8 3=7");
    folderRow("ranks", {{"rank0.log", falling(logLine, 1, 1)}, {"rank1.log", falling(logLine, 1, 9)}}, "r: loss 1=9");
    folderRow("a gap in them", {{"rank0.log", falling(logLine, 1, 1)}, {"rank8.log", falling(logLine, 1, 9)}},
              "r: loss 1=9; left out as another rank's copy of rank 0's log");
    folderRow("LoRA's are none",
              {{"lora_rank0.log", falling(logLine, 1, 1)}, {"lora_rank8.log", falling(logLine, 2, 2)}},
              "lora_rank0: loss 1=9; lora_rank8: loss 2=8");
    folderRow("a copy", {{"x.jsonl", json}, {"x (1).jsonl", json}}, "r: loss 1=9 2=8 3=7");
    folderRow("MMEngine's folder",
              {{"1.log", falling(logLine, 1, 3)}, {"vis_data/scalars.json", json}, {"vis_data/1.json", json}},
              "r: loss 1=9 2=8 3=7");
    folderRow("the scheduler's capture is no resume",
              {{"metrics_step9.json", lossOf(1)},
               {"slurm-1.out", falling(logLine, 1, 3)},
               {"train.log", falling(logLine, 1, 2)}},
              "r: loss 1=9 2=8 3=7 9=1");
    folderRow("a rotated log",
              {{"t.log.10.gz", gzipped(falling(logLine, 1, 1))}, {"t.log.2", falling(logLine, 2, 3)}, {"t.log", ""}},
              "r: loss 1=9 2=8 3=7");
    folderRow("numbered logs are not", {{"t.log.1", falling(logLine, 1, 1)}, {"t.log.2", falling(logLine, 2, 2)}},
              "t.log: loss 1=9; t.log (2): loss 2=8");
    folderRow("Ray's three files",
              {{"result.json", "{\"loss\": 9, \"training_iteration\": 1}\n"},
               {"progress.csv", "loss,training_iteration\n9,1\n"},
               {"events.out.tfevents.1.h", lossEvents("ray/tune/loss")}},
              "r: loss 1=9, training_iteration 1=1");
    folderRow("CatBoost's folder",
              {{"learn_error.tsv", "iter\tloss\n0\t9\n"},
               {"test_error.tsv", "iter\tloss\n0\t8\n"},
               {"learn/events.out.tfevents", lossEvents()}},
              "r: loss 0=9, val/loss 0=8");
    folderRow("Sacred's folder",
              {{"run.json", R"({"experiment": {}, "status": "COMPLETED", "result": 2})"},
               {"metrics.json", R"({"loss": {"steps": [1], "values": [9]}})"},
               {"info.json", "{}"}},
              "r: loss 1=9, final result=2");
}

void addAdapterRows()
{
    const std::string state = R"({"log_history": [{"step": 1, "loss": 9, "lr": 1}, {"step": 2, "loss": 8, "lr": 1},
                                                 {"step": 2, "eval_loss": 5}, {"step": 3, "loss": 7, "lr": 1}]})";
    const auto journal = [](const std::string& resumeStep, const std::string& config, const std::string& steps) {
        return R"({"format": "stepwatch.journal", "version": 1, "resume_step": )" + resumeStep + R"(, "config": )" +
               config + "}\n" + steps;
    };
    const std::string arguments = R"({"output_dir": "r", "logging_strategy": "steps"})";
    const char* const row = "{\"step\": %1, \"metrics\": {\"train/loss\": %2}}\n";
    const auto folderOf = [&](const std::string& text) {
        return Files{{".stepwatch/launch-1.jsonl", text}, {"checkpoint-3/trainer_state.json", state}};
    };
    folderRow("the Trainer's state beside the adapter", folderOf(journal("null", arguments, falling(row, 1, 3))),
              "r: train/loss 1=9 2=8 3=7");
    folderRow("its steps from before the adapter", folderOf(journal("2", arguments, falling(row, 3, 3))),
              "r: eval/loss 2=5, train/loss 1=9 2=8 3=7, train/lr 1-2=1");
    folderRow("beside another journal", folderOf(journal("null", "{}", falling(row, 3, 3))),
              "r: eval_loss 2=5, loss 1=9 2=8 3=7, lr 1-3=1, train/loss 3=7");
}

void addEventFolderRows()
{
    using namespace tfevents;
    const std::string name = "events.out.tfevents.1.host.41.";
    const auto report = [](double rate) {
        return opening() + record(eventAt(0, hyperparameters(setting("lr", proto::real(2, rate))))) +
               scalar(0, "loss", 3);
    };
    folderRow("add_scalars", {{name + "0", opening()}, {"a_loss_fit/" + name + "1", lossEvents("a/loss")}},
              "r: a/loss/fit 1=9 2=8");
    folderRow("tensorboardX's",
              {{"events.out.tfevents.1.host", opening()}, {"loss/fit/events.out.tfevents.2.host", lossEvents()}},
              "r: loss/fit 1=9 2=8");
    folderRow("a sweep that only looks like it",
              {{"loss_ce/" + name + "0", lossEvents()}, {"loss_mse/" + name + "1", lossEvents()}},
              "loss_ce: loss 1=9 2=8; loss_mse: loss 1=9 2=8");
    folderRow("another process's", {{name + "0", opening()}, {"loss_ce/events.out.tfevents.1.host.42.0", lossEvents()}},
              "loss_ce: loss 1=9 2=8");
    folderRow("add_hparams", {{name + "0", lossEvents()}, {"1.5/" + name + "1", report(1)}},
              "r: loss 1=9 2=8, final loss=3");
    folderRow("a sweep reported by one writer",
              {{name + "0", opening()}, {"a/" + name + "1", report(1)}, {"b/" + name + "2", report(2)}},
              "a: loss 0=3; b: loss 0=3");
    folderRow("Keras", {{"train/" + name + "0.v2", lossEvents()}, {"validation/" + name + "1.v2", lossEvents()}},
              "r: loss 1=9 2=8, val/loss 1=9 2=8");
    folderRow("the Trainer's events",
              {{"trainer_state.json", R"({"log_history": [{"step": 1, "loss": 9}]})"},
               {"runs/Jan05_10-00-00_host/" + name + "0", lossEvents("train/loss")}},
              "r: loss 1=9, train/loss 1=9 2=8");
    folderRow("runs named like checkpoints",
              {{"step1/" + name + "0", lossEvents()},
               {"iter_0/config.json", "{}"},
               {"iter_0/log.jsonl", rows(1, 1)},
               {"step2/opt/t.log", falling(logLine, 1, 1)}},
              "iter_0: loss 1=1; step1: loss 1=9 2=8; step2/opt: loss 1=9");
    const auto at = [](double time, Step step, float value) { return scalarAt(time, step, "loss", value); };
    folderRow("two live writers",
              {{name + "0", at(1, 1, 9) + at(3, 3, 7) + at(5, 5, 5)}, {name + "1", at(2, 2, 8) + at(3, 3, 7)}},
              "r: loss 1=9 2=8 3=7 5=5");
    folderRow("that differ", {{name + "0", at(1, 1, 9) + at(3, 2, 8)}, {name + "1", at(2, 1, 4)}},
              "r: loss 1=9 2=8; this and an earlier file were written at the same time, and differ in 'loss' at 1 "
              "step, the first being 1");
    folderRow("one after the other", {{name + "0", at(1, 1, 9) + at(2, 2, 8)}, {name + "1", at(3, 1, 4)}},
              "r: loss 1=4 resumed");
    folderRow("a later test without a step", {{name + "0", at(1, 1, 9) + at(2, 2, 8)}, {name + "1", at(3, 0, 4)}},
              "r: loss 1=9 2=8, final loss=4");
    folderRow("positions go on", {{name + "0", at(1, 0, 9) + at(2, 0, 8)}, {name + "1", at(3, 0, 7)}},
              "r: loss 0=9 1=8 2=7");
}

void addWandbFolderRows()
{
    const std::string debug = "{\"time\": \"2026-01-05T10:00:00Z\", \"step\": 2, \"n\": 1}\n";
    folderRow("a resumed id in a project",
              {{"wandb/run-1_1-a/run-a.wandb", wandbLaunch("a", 0, 2)},
               {"wandb/run-1_2-b/run-b.wandb", wandbLaunch("b", 0, 0)},
               {"wandb/run-1_3-a/run-a.wandb", wandbLaunch("a", 3, 3)},
               {"wandb/latest-run/run-a.wandb", wandbLaunch("a", 3, 3)},
               {"wandb/debug-internal.log", debug}},
              "wandb/run-1_1-a/a: loss 0=9 1=8 2=7 3=6; wandb/run-1_2-b/b: loss 0=9");
    folderRow("a launch without its record file",
              {{"wandb/run-1_1-a/files/output.log", falling(logLine, 1, 1)},
               {"wandb/run-1_1-a/files/wandb-summary.json", "{\"acc\": 1, \"_step\": 4}"},
               {"wandb/run-1_1-a/logs/debug-internal.log", debug}},
              "wandb/run-1_1-a/files: loss 1=9, final acc=1");
    const std::string journal = "{\"format\": \"stepwatch.journal\", \"version\": 1}\n" +
                                falling("{\"step\": %1, \"metrics\": {\"loss\": %2}}\n", 1, 3, 50);
    folderRow("calls are not joined to steps",
              {{".stepwatch/launch-1.jsonl", journal}, {"wandb/run-1_1-a/run-a.wandb", wandbLaunch("a", 0, 2)}},
              "r: loss 50=9 100=8 150=7");
    folderRow("and what that leaves out is named",
              {{".stepwatch/launch-1.jsonl", journal},
               {"wandb/run-1_1-a/run-a.wandb", wandbLaunch("a", 0, 2, wandb::item({"acc"}, "1"))}},
              "r: loss 50=9 100=8 150=7; it counts other steps than launch-1.jsonl, so its 'acc' is left out");
}

std::string planOf(int steps, const char* unit = "steps")
{
    return QString(R"({"trainer": {"max_duration": {"value": %1, "unit": "%2"}}})").arg(steps).arg(unit).toStdString();
}

} // namespace

class OneTrainingTest : public QObject {
    Q_OBJECT

private slots:

    void isOneRun_data()
    {
        QTest::addColumn<Files>("files");
        QTest::addColumn<QString>("runs");
        addTwinRows();
        addAdapterRows();
        addEventFolderRows();
        addWandbFolderRows();
    }

    void isOneRun()
    {
        QFETCH(Files, files);
        QTEST(describeFolder(files), "runs");
    }

    void aFileAndItsFolderShowOnce()
    {
        const Files files{{"a/log.jsonl", rows(1, 2)}, {"b/odd.txt", "Epoch 1 loss: 3.5\n"}};
        QCOMPARE(describeFolder(files, {"r/a/log.jsonl", "r"}), "a: loss 1-2=1");
        QCOMPARE(describeFolder(files, {"r", "r/b/odd.txt"}), "a: loss 1-2=1; odd: loss 1=3.5");
        const Files phases{{"t.log", "step 5/5 loss 3\nstep 1/9 loss 2\n"}};
        for (const auto& roots : {std::vector<std::string>{"r", "r/t.log"}, {"r/t.log", "r"}})
            QCOMPARE(describeFolder(phases, roots), "r/phase-1: loss 5=3; r/phase-2: loss 1=2");
    }

    void aLiveLogGoesOnAfterItIsRotated()
    {
        Viewing viewing(Files{{"t.log", falling(logLine, 1, 2)}});
        viewing.poll();
        viewing.storage.rename("/runs/a/t.log", "/runs/a/t.log.1");
        QCOMPARE(viewing.poll(1), "a: 1=9 2=8");
        viewing.storage.write("/runs/a/t.log", falling(logLine, 3, 3));
        QCOMPARE(viewing.poll(1), "a: 1=9 2=8 3=7");
        viewing.storage.rename("/runs/a/t.log.1", "/runs/a/t.log.2");
        viewing.storage.rename("/runs/a/t.log", "/runs/a/t.log.1");
        viewing.storage.write("/runs/a/t.log", falling(logLine, 4, 4));
        QCOMPARE(viewing.poll(1), "a: 1=9 2=8 3=7 4=6");
        QVERIFY(viewing.run().resumes.empty());
    }

    void aFolderIsAbsorbedOnceItShowsThatItIsAHelper()
    {
        Viewing viewing(Files{{"train/events.out.tfevents.1.h.4.0.v2", lossEvents()}});
        QCOMPARE(viewing.folder.refresh(true).subfolders.at(0).name, "train");
        viewing.storage.write("/runs/a/validation/events.out.tfevents.1.h.4.1.v2", lossEvents());
        const FolderUpdate update = viewing.folder.refresh(false, {"validation"});
        QCOMPARE(update.absorbed, std::vector<std::string>{"train"});
        QCOMPARE(viewing.take(update), "a: 1=9 2=8");
    }

    void aHelperIsLetGoOnceItHoldsASecondRun()
    {
        Viewing viewing(Files{{"wandb/run-1-x/run-x.wandb", wandbLaunch("x", 0, 2)}});
        QVERIFY(!viewing.poll().isEmpty());
        viewing.storage.write("/runs/a/wandb/run-2-y/run-y.wandb", wandbLaunch("y", 0, 2));
        const FolderUpdate update = viewing.folder.refresh(false, {"wandb/run-2-y"});
        QCOMPARE(update.subfolders.at(0).name, "wandb");
        QCOMPARE(viewing.take(update), "");
    }

    void aFinalFileIsNotSuccess_data()
    {
        QTest::addColumn<Files>("files");
        QTest::addColumn<QString>("state");
        const auto row = [](const char* behaviour, Files files, const char* state) {
            files.insert({{stepFile(10), lossOf(2)}, {stepFile(20), lossOf(1)}, {"metrics.json", lossOf(1)}});
            QTest::newRow(behaviour) << files << QString(state);
        };
        row("short of the plan", {{"step0/config.json", planOf(31)}}, "stopped");
        row("within one interval of it", {{"step0/config.json", planOf(30)}}, "finished");
        row("a checkpoint at its end", {{"step99/config.json", planOf(99)}}, "finished");
        row("a plan in other units", {{"step0/config.json", planOf(9999, "tokens")}}, "finished");
        row("an explicit finish",
            {{"step0/config.json", planOf(99)},
             {".stepwatch/launch-1.jsonl", "{\"event\": \"ended\", \"how\": \"finished\"}\n"}},
            "finished");
        row("a word that it was meant",
            {{"step0/config.json", planOf(99)}, {"t.log", "step 20 loss 1\nEarly stopping\n"}}, "finished");
    }

    void aFinalFileIsNotSuccess()
    {
        QFETCH(Files, files);
        QFETCH(QString, state);
        Viewing viewing(files);
        QCOMPARE(viewing.stateAfter(0), state);
        QCOMPARE(viewing.run().details->unfinished, state == "stopped");
    }

    void interleavingAsPointsArriveEqualsDoingItAtOnce()
    {
        for (unsigned seed = 1; seed <= 20; ++seed) {
            std::mt19937 random(seed);
            std::array<SeriesBuilder, 2> writers;
            Interleaver interleaver;
            for (int round = 0; round < 200; ++round) {
                SeriesBuilder& writer = writers.at(random() % 2);
                const Step advance = random() % 40 == 0 ? -5 : static_cast<Step>(random() % 3);
                writer.add({writer.lastStep() + advance, static_cast<double>(random() % 2)});
                std::map<Step, double> expected;
                for (const SeriesBuilder& each : writers) {
                    const Series series = each.snapshot().points;
                    for (std::size_t i = 0; i < series.size(); ++i)
                        expected.emplace(series.step(i), series.value(i));
                }
                const Series merged =
                    interleaver.merge(writers[0].snapshot().points, writers[1].snapshot().points).points;
                QCOMPARE(merged.size(), expected.size());
                std::size_t i = 0;
                for (const auto& [step, value] : expected)
                    QVERIFY(merged.step(i) == step && merged.value(i++) == value);
            }
        }
    }
};

STEPWATCH_TEST(OneTrainingTest)
#include "one_training_test.moc"
