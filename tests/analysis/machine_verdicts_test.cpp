#include "stepwatch/analysis/incidents.h"
#include "stepwatch/formats/metric_table.h"
#include "tests/support/test_registry.h"

#include <QRegularExpression>

#include <map>
#include <random>

using namespace stepwatch;

namespace {

constexpr double gibibyte = 1 << 30;
constexpr double oneMinute = 60;
constexpr double oneHour = 3600;

/// A value at so many seconds after the launch.
using OverTime = std::function<double(double)>;

OverTime always(double value)
{
    return [=](double) { return value; };
}

OverTime between(double from, double to, double unusual, double usual)
{
    return [=](double time) { return time >= from && time < to ? unusual : usual; };
}

/// Goes straight from one level to another, and stays there.
OverTime ramp(double from, double to, double first, double last)
{
    return [=](double time) { return std::lerp(first, last, std::clamp((time - from) / (to - from), 0.0, 1.0)); };
}

/// Free gibibytes on a disk that gets a checkpoint every `period`. The oldest is deleted once `kept` others are there.
OverTime checkpoints(double free, double size, double period, double kept = infinity)
{
    return [=](double time) {
        const bool isOldestThere = std::fmod(time, period) < 30;
        return std::max(0.0, free - size * std::min(std::floor(time / period), kept + (isOldestThere ? 1 : 0)));
    };
}

/// A job on one node with two GPUs, which is healthy until a test changes it. Bytes are in gibibytes.
struct SimulatedJob {
    double seconds = 2 * oneHour;
    double sampleSeconds = 10;
    OverTime stepSeconds = always(5);
    OverTime logEvery = always(1);
    std::function<double(Step)> pauseAfter = [](Step) { return 0.0; };
    std::optional<Step> plan = 1'000'000;
    std::vector<Step> resumes = {};
    RunState end = RunState::Live;
    std::string reason = {};
    std::map<std::string, OverTime> logged{{"loss", always(2)}};
    std::map<std::string, OverTime> sampled{
        {"node/0/memory_bytes", always(10)},       {"node/0/memory_limit_bytes", always(64)},
        {"node/0/disk_free_bytes", always(500)},   {"node/0/cpu_percent", always(30)},
        {"gpu/0/utilization_percent", always(95)}, {"gpu/1/utilization_percent", always(95)},
        {"gpu/1/memory_limit_bytes", always(80)},  {"gpu/1/throttled", always(0)}};

    SimulatedJob& with(const std::string& quantity, OverTime value)
    {
        sampled[quantity] = std::move(value);
        return *this;
    }

    SimulatedJob& logging(const std::string& metric, OverTime value)
    {
        logged[metric] = std::move(value);
        return *this;
    }

    SimulatedJob& starved(const OverTime& isStarved)
    {
        const auto utilization = [=](double time) { return isStarved(time) > 0 ? 20 : 95; };
        with("gpu/0/utilization_percent", utilization).with("gpu/1/utilization_percent", utilization);
        return with("node/0/cpu_percent", [=](double time) { return isStarved(time) > 0 ? 97 : 30; });
    }
};

struct Followed {
    std::vector<Incident> incidents; ///< At the end.
    QStringList reported;            ///< The kinds of the verdicts that were news at some time.
    double firstReportedAt = notANumber;
};

/// Runs the job, and looks at it every `lookSeconds`. Its steps show up to `stepDelay` seconds after its samples.
Followed follow(const SimulatedJob& job, double lookSeconds, unsigned seed = 1, double stepDelay = 0)
{
    constexpr double launch = 1.8e9;
    std::mt19937 stepRandom(seed);
    std::mt19937 sampleRandom(seed + 100);
    const auto noise = [](std::mt19937& random) { return static_cast<double>(random() % 2001) / 1000 - 1; };
    MetricTable table;
    IncidentTracker tracker;
    Followed followed;
    Run before{.state = RunState::Live};
    Step step = 0;
    Step sample = 0;
    double stepTime = 0;
    for (double now = 0; now < job.seconds;) {
        now = std::min(now + lookSeconds, job.seconds);
        const bool isLast = now == job.seconds;
        for (; stepTime <= now - (isLast ? 0 : stepDelay); ++step) {
            for (const auto& [name, value] : job.logged) {
                if (step % static_cast<Step>(job.logEvery(stepTime)) == 0)
                    table.add(name, {step, value(stepTime), launch + stepTime});
            }
            stepTime += job.stepSeconds(stepTime) * (1 + 0.1 * noise(stepRandom)) + job.pauseAfter(step);
        }
        for (; static_cast<double>(sample) * job.sampleSeconds <= now; ++sample) {
            const double time = static_cast<double>(sample) * job.sampleSeconds;
            for (const auto& [name, value] : job.sampled) {
                const double jitter = name.ends_with("memory_bytes") ? 0.1 * noise(sampleRandom) : 0;
                const double unit = name.ends_with("_bytes") ? gibibyte : 1;
                table.add("system/" + name, {sample, (value(time) + jitter) * unit, launch + time});
            }
        }
        Run run{.state = isLast ? job.end : RunState::Live, .metrics = table.snapshot()};
        std::ranges::copy_if(job.resumes, std::back_inserter(run.resumes), [&](Step resume) { return resume < step; });
        run.completeOutline();
        RunDetails details;
        details.deviceLabels = {{"system/node/0", "node17"}, {"system/gpu/1", "H100"}};
        details.outcomeReason = isLast ? job.reason : "";
        details.totalSteps = job.plan;
        run.details = std::make_shared<const RunDetails>(std::move(details));
        followed.incidents = tracker.update(run);
        std::erase_if(followed.incidents, [](const Incident& found) { return found.kind == Incident::Kind::Resume; });
        run.incidents = std::make_shared<const std::vector<Incident>>(followed.incidents);
        for (const Incident& incident : newFaults(before, run)) {
            followed.reported << incidentKindName(incident.kind).data();
            followed.firstReportedAt = std::fmin(followed.firstReportedAt, now);
        }
        before = std::move(run);
    }
    return followed;
}

QString accountOf(const Followed& followed)
{
    QStringList lines;
    for (const Incident& incident : followed.incidents)
        lines << QString::fromStdString(describeIncident(incident)) + QString(" (to %1)").arg(incident.lastStep);
    return lines.join('\n');
}

SimulatedJob leakingJob()
{
    return SimulatedJob().with("node/0/memory_bytes", ramp(0, 2 * oneHour, 10, 63.5));
}

SimulatedJob slowedJob()
{
    return {.stepSeconds = between(oneHour, 1.5 * oneHour, 10, 5)};
}

const OverTime duringTheSlowdown = between(oneHour, 1.5 * oneHour, 1, 0);

} // namespace

Q_DECLARE_METATYPE(SimulatedJob)

class MachineVerdictsTest : public QObject {
    Q_OBJECT

private slots:

    void reportsAFaultOnceAndInTime_data()
    {
        QTest::addColumn<SimulatedJob>("job");
        QTest::addColumn<double>("byMinute");
        QTest::addColumn<QString>("pattern");
        const auto row = [](const char* name, const SimulatedJob& job, double byMinute, const char* pattern) {
            QTest::newRow(name) << job << byMinute << QString(pattern);
        };
        const std::string memory = "node/0/memory_bytes";
        const std::string disk = "node/0/disk_free_bytes";

        row("a leak", SimulatedJob{.seconds = 100 * oneMinute}.with(memory, ramp(0, 2 * oneHour, 10, 64)), 80,
            "^running-out in system/node/0/memory_bytes .*: node 0 .node17. uses 5[45].* GiB of 64.* GiB of memory and "
            "has "
            "gained 2[67].* GiB an hour for 1h .*; it will be full in about (19|20|21)m.*, near step 1,4.. of "
            "1,000,000");
        row("a slow leak, with no plan",
            SimulatedJob{.seconds = 12 * oneHour, .sampleSeconds = 60, .stepSeconds = always(30), .plan = {}}.with(
                memory, ramp(0, 24 * oneHour, 10, 64)),
            9 * 60, "full in about 1[12]h.*, near step 2,... \\(");
        row("a leak that begins late", SimulatedJob().with(memory, ramp(90 * oneMinute, 2 * oneHour, 10, 63)), 114,
            "^running-out");
        row("a leak under a sawtooth",
            SimulatedJob().with(memory, [](double time) { return 10 + time / 170 + std::fmod(time, 300) / 30; }), 90,
            "^running-out");
        row("a leak on both GPUs",
            SimulatedJob()
                .with("gpu/0/memory_limit_bytes", always(80))
                .with("gpu/0/memory_bytes", ramp(0, 2 * oneHour, 40, 75))
                .with("gpu/1/memory_bytes", ramp(0, 2 * oneHour, 40, 78)),
            90, "^running-out in system/gpu/1/memory_bytes .*GPU 1 .H100. uses.*likewise 1 more GPU");
        SimulatedJob tracked = leakingJob().with("node/0/memory_percent", ramp(0, 2 * oneHour, 10 / 0.64, 63.5 / 0.64));
        tracked.sampled.erase("node/0/memory_limit_bytes");
        row("a tracker that gives the share in use", tracked, 85, "of 6[34].* of memory");
        tracked.with("node/0/memory_available_bytes", ramp(0, 2 * oneHour, 56, 2.5));
        row("a tracker that gives what is left", tracked, 85, "of 6[56].* of memory");
        row("many checkpoints", SimulatedJob().with(disk, checkpoints(125, 10, 10 * oneMinute)), 100,
            "^running-out .*the disk of node 0 .node17. has .* free and has lost");
        row("room for four checkpoints", SimulatedJob().with(disk, checkpoints(450, 100, 25 * oneMinute)), 101,
            "^running-out");
        row("a leak in the second launch",
            SimulatedJob{.resumes = {720}}.with(
                memory, [](double time) { return 10 + std::fmod(time, 3601) / 200 * (time > 3601 ? 2.9 : 1); }),
            108, "^running-out");

        row("a throttled GPU",
            slowedJob()
                .with("gpu/1/throttled", duringTheSlowdown)
                .with("gpu/1/clock_mhz", between(oneHour, 1.5 * oneHour, 900, 1980))
                .with("gpu/1/temperature_celsius", between(oneHour, 1.5 * oneHour, 91, 60)),
            68,
            "^slow at step 7[12].: steps a second fell by (4[89]|5[012])%, from 0.*; at that time GPU 1 .H100. was "
            "throttled 100% of the time, at 900 MHz instead of 1980, at 91 °C .to (89|90).\\)$");
        row("starved GPUs", slowedJob().starved(duringTheSlowdown), 68,
            "all 2 GPUs were idle 80% of the time instead of 5%, while the CPUs of node 0 .node17. were 97% busy");
        row("one busy process, and a GPU that the job does not use",
            slowedJob()
                .with("gpu/0/utilization_percent", between(oneHour, 1.5 * oneHour, 40, 90))
                .with("gpu/1/utilization_percent", always(0))
                .with("node/0/busiest_process_cpu_percent", always(100)),
            68, "the GPU was idle 60% .* a process on node 0 .node17. used 100% of a core");
        row("only the logged throughput falls",
            SimulatedJob()
                .logging("tokens_per_second", between(oneHour, 1.5 * oneHour, 600, 1000))
                .with("gpu/1/throttled", duringTheSlowdown),
            68, "tokens_per_second fell by 40%, from 1K to 600");
        row("the logged throughput is an average of the whole run",
            slowedJob()
                .logging("sps",
                         [](double time) { return 1 - std::clamp(time - oneHour, 0.0, 1800.0) / (2 * time + 1); })
                .with("gpu/1/throttled", duringTheSlowdown),
            68, "steps a second fell");
        SimulatedJob evaluating = slowedJob().with("gpu/1/throttled", duringTheSlowdown);
        evaluating.pauseAfter = [](Step step) { return step % 100 == 50 ? 120 : 0; };
        row("throttling between evaluations", evaluating, 72, "was throttled");
        row("an Xid error", slowedJob().with("gpu/1/xid", between(oneHour - 10, oneHour, 63, 0)), 68,
            "^slow .*at that time GPU 1 .H100. had Xid error 63");
    }

    void reportsAFaultOnceAndInTime()
    {
        QFETCH(SimulatedJob, job);
        QFETCH(double, byMinute);
        QFETCH(QString, pattern);

        for (const unsigned seed : {1U, 2U, 3U}) {
            const Followed followed = follow(job, oneMinute, seed);
            const QString account = accountOf(followed);
            QVERIFY2(followed.reported.size() == 1, qPrintable(followed.reported.join(", ") + "; " + account));
            QVERIFY2(followed.firstReportedAt <= byMinute * oneMinute,
                     qPrintable(QString::number(followed.firstReportedAt / oneMinute)));
            QVERIFY2(account.contains(QRegularExpression(pattern)), qPrintable(account));
            QCOMPARE(accountOf(follow(job, job.seconds, seed)), account);
            QCOMPARE(accountOf(follow(job, 437, seed)), account);
        }
        QCOMPARE(follow(job, 47, 1, 30).reported.size(), 1);
    }

    void neverReportsALookAlike_data()
    {
        QTest::addColumn<SimulatedJob>("job");
        const auto row = [](const char* name, const SimulatedJob& job) { QTest::newRow(name) << job; };
        const std::string memory = "node/0/memory_bytes";
        const std::string disk = "node/0/disk_free_bytes";

        row("a warm-up", SimulatedJob().with(memory, ramp(0, 3 * oneMinute, 2, 60)));
        row("a cache that fills", SimulatedJob().with(memory, ramp(0, 40 * oneMinute, 10, 44)));
        row("a cache that levels off near the limit",
            SimulatedJob().with(memory, [](double time) { return 60 - 50 * std::exp(-time / 900); }));
        row("an allocator that reserves nearly all",
            SimulatedJob().with("gpu/1/memory_bytes", ramp(0, oneHour, 76, 79.8)));
        row("an allocator that meets ever longer batches", SimulatedJob().with("gpu/1/memory_bytes", [](double time) {
            return 44 + 4 * std::floor(std::log(time + 1));
        }));
        row("a fast sawtooth", SimulatedJob().with(memory, [](double time) { return 20 + std::fmod(time, 120) / 3; }));
        row("a slow sawtooth that has come down before",
            SimulatedJob().with(memory, [](double time) { return 20 + std::fmod(time + 1100, 1200) / 30; }));
        row("one step up", SimulatedJob().with(memory, between(0, oneHour, 10, 62)));
        row("two steps up", SimulatedJob().with(memory, [](double time) { return 10 + 26 * std::floor(time / 2500); }));
        row("rotated checkpoints", SimulatedJob().with(disk, checkpoints(600, 100, 10 * oneMinute, 3)));
        row("another user's brief use of the disk", SimulatedJob().with(disk, [](double time) {
            return time < 68 * oneMinute ? ramp(oneHour, 66 * oneMinute, 500, 20)(time) : 500;
        }));
        SimulatedJob shortPlan = SimulatedJob{.plan = 1440}.with(memory, ramp(0, 2 * oneHour, 10, 60));
        row("a leak that the planned end comes before", shortPlan);
        row("a leak beyond the horizon",
            SimulatedJob{.seconds = 40 * oneHour, .sampleSeconds = 300, .stepSeconds = always(120), .plan = {}}.with(
                memory, ramp(0, 70 * oneHour, 10, 64)));

        row("a fall with no evidence", slowedJob());
        row("a GPU that was always throttled", slowedJob().with("gpu/1/throttled", always(1)));
        row("throttling that costs nothing", SimulatedJob().with("gpu/1/throttled", duringTheSlowdown));
        row("idle GPUs and an idle CPU", slowedJob().starved(duringTheSlowdown).with("node/0/cpu_percent", always(5)));
        row("one GPU stays busy", slowedJob().starved(duringTheSlowdown).with("gpu/0/utilization_percent", always(95)));
        row("a brief fall", SimulatedJob{.stepSeconds = between(oneHour, oneHour + 120, 10, 5)}.starved(
                                between(oneHour, oneHour + 120, 1, 0)));
        const auto halfHourPause = [](Step step) { return step == 720 ? 1800.0 : 0.0; };
        row("a long evaluation", SimulatedJob{.pauseAfter = halfHourPause}.starved(duringTheSlowdown));
        row("a resume on slower machines",
            SimulatedJob{.stepSeconds = between(0, 1.2 * oneHour, 5, 10), .pauseAfter = halfHourPause, .resumes = {720}}
                .starved(between(0, oneHour, 0, 1)));
        row("compilation", SimulatedJob{.stepSeconds = between(0, 600, 40, 5)}.starved(between(0, 600, 1, 0)));
        row("rarer logging, which hides the checkpoints",
            SimulatedJob{.logEvery = between(0, oneHour, 1, 20),
                         .pauseAfter = [](Step step) { return step % 20 == 10 ? 60.0 : 0.0; }}
                .with("gpu/1/throttled", between(0, oneHour, 0, 1)));
        SimulatedJob hotter = slowedJob().with("gpu/1/throttled", duringTheSlowdown);
        row("a larger batch at the same throughput", SimulatedJob(hotter).logging("tokens_per_second", always(1000)));
        row("longer sequences", hotter.logging("seq_len", between(oneHour, 1.5 * oneHour, 4096, 2048)));
        row("a phase of rollouts", slowedJob().starved(duringTheSlowdown).logging("reward", always(1)));
        const auto isPlaying = [](double time) { return std::fmod(time, 1200) < 600 ? 1.0 : 0.0; };
        row("alternating phases",
            SimulatedJob{.stepSeconds = [=](double time) { return 2 + 8 * isPlaying(time); }}.starved(isPlaying));
    }

    void neverReportsALookAlike()
    {
        QFETCH(SimulatedJob, job);

        for (const unsigned seed : {1U, 2U, 3U}) {
            const Followed followed = follow(job, job.seconds / 150, seed);
            QVERIFY2(followed.reported.empty(), qPrintable(QString::number(followed.firstReportedAt / oneMinute)));
        }
    }

    void onlyARunThatDiedOfAShortageKeepsIt()
    {
        const auto ending = [](RunState state, const char* reason, double seconds) {
            SimulatedJob job = leakingJob();
            const OverTime leak = job.sampled["node/0/memory_bytes"];
            job.with("node/0/memory_bytes", [=](double time) { return time < seconds - 15 ? leak(time) : 1; });
            job.end = state;
            job.reason = reason;
            job.seconds = seconds;
            const Followed followed = follow(job, 10);
            return followed.reported.count("running-out") != 1         ? "not reported once"
                   : accountOf(followed).contains("then the run died") ? "kept"
                   : accountOf(followed).contains("running-out")       ? "still forecast"
                                                                       : "dropped";
        };
        QCOMPARE(ending(RunState::Crashed, "killed by signal 9", 2 * oneHour), "kept");
        QCOMPARE(ending(RunState::Crashed, "MemoryError", 1.5 * oneHour), "kept");
        QCOMPARE(ending(RunState::Crashed, "CUDA out of memory", 1.5 * oneHour), "dropped");
        QCOMPARE(ending(RunState::Crashed, "KeyError: 'x'", 1.5 * oneHour), "dropped");
        QCOMPARE(ending(RunState::Stopped, "interrupted", 2 * oneHour), "dropped");
        QCOMPARE(ending(RunState::Finished, "", 2 * oneHour), "dropped");
    }

    void aForecastEndsOnceRoomIsMade()
    {
        const auto free = [](double time) { return time < 100 * oneMinute ? 120 - time / oneMinute : 400; };
        const Followed followed = follow(SimulatedJob().with("node/0/disk_free_bytes", free), oneMinute);
        QCOMPARE(followed.reported, QStringList{"running-out"});
        QCOMPARE(accountOf(followed), "");
    }

    void aStallOrACrashNamesRecentGpuErrors()
    {
        SimulatedJob job{.pauseAfter = [](Step step) { return step == 1200 ? oneHour : 0; }, .end = RunState::Stalled};
        job.with("gpu/0/xid", between(600, 610, 13, 0)).with("gpu/0/ecc_errors", between(0, 600, 0, 1));
        QVERIFY(!accountOf(follow(job, oneHour)).contains("error"));
        job.with("gpu/1/xid", between(6100, 6110, 79, 0)).with("gpu/0/ecc_errors", between(0, 6000, 1, 3));
        const QString errors = "; GPU 1 (H100) had Xid error 79; GPU 0 had 2 uncorrected ECC errors";
        QVERIFY(accountOf(follow(job, oneHour)).contains(errors));
        job.end = RunState::Crashed;
        job.reason = "RuntimeError";
        QVERIFY(accountOf(follow(job, oneHour)).contains("RuntimeError" + errors));
    }

    void aWatchKeepsTheEvidence()
    {
        for (const char* name : {"system/node/0/disk_free_bytes", "system/gpu/12/throttled", "reward", "train/seq_len",
                                 "tokens_per_second"})
            QVERIFY2(isEvidenceForVerdicts(name), name);
        for (const char* name : {"lr", "eval/samples_per_second"})
            QVERIFY2(!isEvidenceForVerdicts(name), name);
    }
};

STEPWATCH_TEST(MachineVerdictsTest)
#include "machine_verdicts_test.moc"
