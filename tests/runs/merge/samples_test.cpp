#include "stepwatch/analysis/gpu_usage.h"
#include "stepwatch/analysis/ledgers.h"
#include "stepwatch/model/system_metrics.h"
#include "stepwatch/runs/library.h"
#include "tests/formats/tracker_files.h"
#include "tests/runs/viewing.h"
#include "tests/support/database_writer.h"
#include "tests/support/files.h"
#include "tests/support/made_samples.h"
#include "tests/support/test_registry.h"

using namespace stepwatch;
using namespace stepwatch::testing;

class SamplesTest : public QObject {
    Q_OBJECT

private slots:
    void launchesAndNodesJoinWithGapsBetweenLaunches();
    void theFrozenSampleOpensWhole();
    void samplesAreNoProgress();
    void wandbSamplesGetOurNamesAndJobWideNumbers();
    void mlflowSamplesAreReadFromBothStores();
    void trackioSamplesAreReadFromTheDatabaseAndTheInbox();
    void ourSamplesWinOverATrackersOfTheSameTime();
};

namespace {

/// As `gpu/0/power_watts 1 2; node/0/cpu_percent 3`.
QString sampledValues(const Run& run)
{
    QStringList metrics;
    for (const MetricPtr& metric : run.startingWith("system/")) {
        metrics << QString::fromStdString(metric->name.substr(7));
        for (std::size_t i = 0; i < metric->points.size(); ++i)
            metrics.back() += " " + QString::number(metric->points.value(i), 'g', 12);
    }
    return metrics.join("; ");
}

/// As `3 on curves, 1 unused`.
QString sampleLedger(const Run& run)
{
    Ledger all;
    for (const Ledger& ledger : ledgersOf(run))
        all.add(ledger);
    return QString("%1 on curves, %2 unused%3").arg(all.onCurves).arg(all.unusedCount()).arg(all.balances() ? "" : "!");
}

std::string wandbSample(int seconds, const std::map<std::string, std::string>& values)
{
    std::string record = proto::bytes(2, proto::integer(1, firstSampleTime + seconds));
    for (const auto& [key, value] : values)
        record += proto::bytes(3, proto::bytes(1, key) + proto::bytes(16, value));
    return proto::bytes(7, record);
}

} // namespace

void SamplesTest::launchesAndNodesJoinWithGapsBetweenLaunches()
{
    Viewing viewing(Files{{firstLaunch, timedJournal(10)},
                          {".stepwatch/system/node-0-z.csv", sampleFile(0, 2, 0, 361)},
                          {".stepwatch/system/node-1-z.csv", sampleFile(1, 2, 1, 361)},
                          {".stepwatch/system/node-0-a.csv", sampleFile(0, 2, 90'000, 721)}});
    viewing.poll();
    const Run& run = viewing.run();
    const MetricPtr power = run.find("system/gpu/0/power_watts");
    QVERIFY(power && power->isSystem());
    const std::vector<Series> parts = splitAtGaps(power->points, power->gaps);
    QCOMPARE(parts.size(), 2U);
    QCOMPARE(parts[0].size(), 361U);
    QCOMPARE(parts[1].time(0), firstSampleTime + 90'000.0);
    QCOMPARE(deviceLabelOf(run, "system/node/1/cpu_percent"), "host1");
    QCOMPARE(GpuUsage::of(run).value().text(), "4 GPU-hours on 4 GPUs, which drew 1.44 kWh");
    QCOMPARE(sampleLedger(run), QString("%1 on curves, 0 unused").arg(10 + 9 * (361 + 361 + 721)));
}

void SamplesTest::theFrozenSampleOpensWhole()
{
    const std::vector<std::string> paths{STEPWATCH_SOURCE_DIR "/tests/data/record/version-1-system"};
    QCOMPARE(sampleLedger(*loadRuns(paths).runs.at(0)), "98 on curves, 0 unused");
}

void SamplesTest::samplesAreNoProgress()
{
    const std::string file = ".stepwatch/system/node-0-a.csv";
    Viewing viewing(Files{{firstLaunch, timedJournal(3)}, {file, sampleFile(0, 0, 0, 1)}});
    viewing.poll();
    viewing.storage.write("/runs/a/" + firstLaunch, timedJournal(4));
    QCOMPARE(viewing.stateAfter(1), "live");
    for (int count = 2; count <= 30; ++count) {
        viewing.storage.write("/runs/a/" + file, sampleFile(0, 0, 0, count));
        viewing.poll(5);
    }
    QCOMPARE(viewing.stateAfter(1), "stalled");
    const Run& run = viewing.run();
    QCOMPARE(run.find("system/node/0/cpu_percent")->points.size(), 30U);
    QCOMPARE(run.lastStep, 3);
    QCOMPARE(run.points, 4U);
    QCOMPARE(trainingMetricCount(run), 1U);
    QVERIFY(!GpuUsage::of(run));
}

void SamplesTest::wandbSamplesGetOurNamesAndJobWideNumbers()
{
    Viewing viewing(Files{{"run-a.wandb", wandb::file({wandb::history(0, wandb::item({"loss"}, "1")),
                                                       wandbSample(0, {{"gpu.1.gpu/l:n10", "80"},
                                                                       {"gpu.1.gpu/l:n9", "70"},
                                                                       {"proc.memory.rssMB/l:n10", "2"},
                                                                       {"network.recv/l:n9", "100"},
                                                                       {"gpu.1.fanSpeed/l:n9", "3"}}),
                                                       wandbSample(10, {{"network.recv/l:n9", "600"}})})}});
    viewing.poll();
    QCOMPARE(sampledValues(viewing.run()), "gpu/1/utilization_percent 70; gpu/3/utilization_percent 80; "
                                           "node/0/network_received_bytes_per_second 50; node/1/memory_bytes 2097152");
    QCOMPARE(deviceLabelOf(viewing.run(), "system/gpu/3/utilization_percent"), "GPU 1 of n10");
    QCOMPARE(sampleLedger(viewing.run()), "5 on curves, 2 unused");
}

void SamplesTest::mlflowSamplesAreReadFromBothStores()
{
    const QString expected = "gpu/0/memory_bytes 2000000 3000000; gpu/1/memory_bytes 4000000";
    Viewing viewing(Files{{"meta.yaml", "status: 1\nrun_id: a\n"},
                          {"metrics/system/a/gpu_0_memory_usage_megabytes", "1000 2 0\n2000 3 0\n"},
                          {"metrics/system/b/gpu_0_memory_usage_megabytes", "1000 4 0\n"}});
    viewing.poll();
    QCOMPARE(sampledValues(viewing.run()), expected);
    QCOMPARE(sampleLedger(viewing.run()), "3 on curves, 0 unused");
    QVERIFY(!viewing.run().lastStep);

    const ScratchFolder folder;
    DatabaseWriter(folder.path("mlflow.db"), "DELETE")
        .run("CREATE TABLE runs(run_uuid, name, status, lifecycle_stage); CREATE TABLE params(key, value, run_uuid);"
             "INSERT INTO runs VALUES ('a', 'owl', 'RUNNING', 'active');"
             "CREATE TABLE metrics(key, value, timestamp, run_uuid, step, is_nan);"
             "INSERT INTO metrics VALUES ('system/a/gpu_0_memory_usage_megabytes', 2, 1000, 'a', 0, 0),"
             "('system/a/gpu_0_memory_usage_megabytes', 3, 2000, 'a', 1, 0),"
             "('system/b/gpu_0_memory_usage_megabytes', 4, 1000, 'a', 0, 0)");
    QCOMPARE(sampledValues(*loadRuns(std::vector{folder.path()}).runs.at(0)), expected);
}

void SamplesTest::trackioSamplesAreReadFromTheDatabaseAndTheInbox()
{
    const ScratchFolder folder;
    DatabaseWriter(folder.path("p.db"), "DELETE")
        .run("CREATE TABLE metrics (run_id, timestamp, run_name, step, metrics);"
             "CREATE TABLE system_metrics (run_id, timestamp, run_name, metrics);"
             "INSERT INTO metrics VALUES ('7f', '2026-01-05T10:00:00+00:00', 'owl', 0, '{\"loss\": 1}');"
             "INSERT INTO system_metrics VALUES ('7f', '2026-01-05T10:00:00+00:00', 'owl', "
             "'{\"gpu/0/allocated_memory\": 1, "
             "\"gpu/0/throttle_thermal\": 1, \"gpu/0/throttle_power\": 0, \"gpu/0/throttle_hw_slowdown\": 0}')");
    folder.write("inbox/0123456789abcdef/00000000.jsonl",
                 "{\"v\":1,\"kind\":\"system_metric\",\"run\":\"owl\",\"run_id\":\"7f\",\"metrics\":"
                 "{\"gpu/0/allocated_memory\":2},\"timestamp\":\"2026-01-05T10:00:10+00:00\"}\n");
    const std::vector<RunPtr> runs = loadRuns(std::vector{folder.path()}).runs;
    QCOMPARE(runs.size(), 1U);
    QCOMPARE(sampledValues(*runs[0]), "gpu/0/memory_bytes 1073741824 2147483648; gpu/0/throttled 1");
    QCOMPARE(sampleLedger(*runs[0]), "4 on curves, 1 unused");
}

void SamplesTest::ourSamplesWinOverATrackersOfTheSameTime()
{
    Viewing viewing(Files{{firstLaunch, timedJournal(1)},
                          {".stepwatch/system/node-0-a.csv", sampleFile(0, 0, 0, 2)},
                          {"run-a.wandb", wandb::file({wandbSample(3, {{"cpu", "7"}, {"gpu.5.gpu", "9"}})})}});
    viewing.poll();
    QCOMPARE(sampledValues(viewing.run()), "node/0/cpu_percent 50 50");
    QCOMPARE(sampleLedger(viewing.run()), "3 on curves, 2 unused");
}

STEPWATCH_TEST(SamplesTest)
#include "samples_test.moc"
