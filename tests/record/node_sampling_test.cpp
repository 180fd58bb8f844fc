#include "stepwatch/analysis/run_policy.h"
#include "stepwatch/model/end_cause.h"
#include "stepwatch/record/machine/machine_sampler.h"
#include "tests/record/fake_node.h"

using namespace stepwatch;
using namespace stepwatch::testing;

class NodeSamplingTest : public QObject {
    Q_OBJECT

    /// A job of Slurm's with a limit of 2 GiB and 1.5 cores, in a task's group that has looser limits.
    static void putInGroup(const FakeNode& node, int version, int kills)
    {
        const ScratchFolder& root = node.root;
        if (version == 2) {
            root.write("proc/self/cgroup", "0::/job_7/task_0\n");
            root.write("proc/self/mountinfo", "30 25 0:26 / /cg rw shared:4 - cgroup2 cgroup2 rw\n");
            root.write("cg/job_7/task_0/memory.max", "max\n");
            root.write("cg/job_7/task_0/cpu.max", "max 100000\n");
            root.write("cg/job_7/memory.max", "2147483648\n");
            root.write("cg/job_7/cpu.max", "150000 100000\n");
            root.write("cg/job_7/memory.stat", "anon 5000000\nfile 900000000\nshmem 70\n");
            root.write("cg/job_7/memory.events", fmt::format("oom 9\noom_kill {}\noom_group_kill 0\n", kills));
            root.write("cg/job_7/task_0/cgroup.procs", "10\n");
            return;
        }
        root.write("proc/self/cgroup", "4:memory:/docker/job_7/task_0\n2:cpu,cpuacct:/job_7\n0::/\n");
        root.write("proc/self/mountinfo", "40 36 0:36 /docker /cg rw - cgroup cgroup rw,memory\n"
                                          "41 36 0:37 / /cpu rw - cgroup cgroup rw,cpu,cpuacct\n"
                                          "42 36 0:38 / /unified rw - cgroup2 cgroup2 rw\n");
        root.write("cg/memory.limit_in_bytes", "9223372036854771712\n");
        root.write("cg/job_7/task_0/memory.limit_in_bytes", "4294967296\n");
        root.write("cg/job_7/memory.limit_in_bytes", "2147483648\n");
        root.write("cg/job_7/memory.stat", "rss 1\ntotal_cache 900000000\ntotal_rss 5000000\ntotal_shmem 70\n");
        root.write("cg/job_7/task_1/memory.oom_control", fmt::format("oom_kill_disable 0\noom_kill {}\n", kills));
        root.write("cg/job_7/task_0/cgroup.procs", "10\n");
        root.write("cpu/cpu.cfs_quota_us", "-1\n");
        root.write("cpu/cpu.cfs_period_us", "100000\n");
        root.write("cpu/job_7/cpu.cfs_quota_us", "150000\n");
        root.write("cpu/job_7/cpu.cfs_period_us", "100000\n");
    }

private slots:

    void findsTheJobsProcesses_data()
    {
        QTest::addColumn<std::string>("ours");
        QTest::addColumn<std::string>("others");
        QTest::addColumn<QString>("members");
        const auto row = [](const char* name, const std::string& ours, const std::string& others, const char* members) {
            QTest::newRow(name) << ours << others << members;
        };
        const std::string torchrun = "WORLD_SIZE=2 RANK=0 TORCHELASTIC_RUN_ID=none MASTER_PORT=";
        const std::string slurm = "SLURM_JOB_ID=7 SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=";
        row("on its own", "", "", "3 10");
        row("torchrun, with the launcher", torchrun + "1", torchrun + "2", "3 9 10 11 12 30");
        row("a step of Slurm", slurm + "2 SLURM_STEP_ID=0", slurm + "2 SLURM_STEP_ID=1", "3 10 11 12 30");
        row("a shell that srun gave", slurm + "1 SLURM_STEP_ID=0", "", "3 10");
    }

    void findsTheJobsProcesses()
    {
        QFETCH(std::string, ours);
        QFETCH(std::string, others);
        const FakeNode node;
        node.put(5, {.name = "bash"});
        node.put(9, {.parent = 5, .name = "launcher) S 10"});
        node.put(10, {.parent = 9, .variables = ours});
        node.put(11, {.parent = 9, .variables = ours});
        node.put(20, {.parent = 5, .variables = others});
        machine::ProcessTree tree(node.root.path(), 10);
        tree.refresh();
        node.put(3, {.parent = 10});
        node.put(30, {.parent = 11});
        node.put(12, {.parent = 30});
        tree.refresh();
        // An orphan stays.
        node.put(3, {.parent = 1});
        tree.refresh();
        QStringList members;
        for (const auto& [id, process] : tree.members())
            members << QString::number(id);
        QTEST(members.join(' '), "members");
    }

    void measuresAJobWithNoLimits()
    {
        const SampledRun run;
        FakeNode node;
        const auto count = [&](int factor) {
            node.put(10, {.cpuSeconds = 1.0 * factor, .kibibytes = 100, .cpus = "0-1"});
            node.put(11, {.parent = 10, .cpuSeconds = 4.0 * factor, .kibibytes = 110, .stack = 10, .cpus = "1,4-5"});
            node.put(20, {.cpuSeconds = 5.0 * factor, .kibibytes = 9000});
            node.root.write("proc/11/io", fmt::format("read_bytes: {}\nwrite_bytes: {}\n", 50 * factor, 5 * factor));
            node.root.write("proc/net/dev", fmt::format("Inter-| Receive\n lo: {0} 0 0 0 0 0 0 0 {0}\n"
                                                        "eth0:{0} 0 0 0 0 0 0 0 {1}\n br0: {0} 0 0 0 0 0 0 0 {1}\n",
                                                        500 * factor, 100 * factor));
            node.root.write("sys/class/infiniband/mlx5_0/ports/1/counters/port_rcv_data", std::to_string(5 * factor));
        };
        node.root.write("sys/class/net/eth0/device", "");
        // The worker has 30 KiB of its own, and shares the rest.
        node.root.write("proc/11/smaps_rollup", "Private_Dirty:  30 kB\nAnonymous:  110 kB\n");
        count(1);
        node.start(run.folder.path());
        QVERIFY(run.tables().empty());
        count(2);
        node.sample();
        COMPARE_TEXT(run.last("*_percent"), "node/0/cpu_percent=25 node/0/busiest_process_cpu_percent=80");
        COMPARE_TEXT(run.last("*memory*"), "node/0/memory_bytes=133120 node/0/memory_limit_bytes=1157120");
        COMPARE_TEXT(run.last("*_second"),
                     "node/0/disk_read_bytes_per_second=10 node/0/disk_write_bytes_per_second=1 "
                     "node/0/network_received_bytes_per_second=104 node/0/network_sent_bytes_per_second=20");
        VERIFY_CONTAINS(run.last("*"), "node/0/disk_free_bytes=");
        COMPARE_TEXT(run.last("gpu/*"), "");
    }

    void readsTheCgroup_data()
    {
        QTest::addColumn<int>("version");
        QTest::newRow("version 1, in a container") << 1;
        QTest::newRow("version 2") << 2;
    }

    void readsTheCgroup()
    {
        QFETCH(int, version);
        const SampledRun run;
        FakeNode node;
        putInGroup(node, version, 4);
        machine::OomWatch watch(node.root.path(), node.clock);
        node.start(run.folder.path());
        COMPARE_TEXT(watch.explain("exit status 1"), "exit status 1");
        putInGroup(node, version, 5);
        node.put(10, {.cpuSeconds = 3.75, .kibibytes = 1});
        node.sample();
        COMPARE_TEXT(run.last("*/cpu_percent"), "node/0/cpu_percent=50");
        COMPARE_TEXT(run.last("*memory*"), "node/0/memory_bytes=5000070 node/0/memory_limit_bytes=2147483648");
        COMPARE_TEXT(run.last("*kills"), "node/0/oom_kills=1");
        const std::string reason = watch.explain("signal 9");
        COMPARE_TEXT(reason, "out of memory: the kernel killed a process at the job's limit of 2 GiB; signal 9");
        QVERIFY(causeNamedIn(reason) == EndCause::Kind::OutOfMemory);

        // Another job's memory in the same group is not counted.
        node.put(20, {.kibibytes = 4000});
        node.root.write("cg/job_7/cgroup.procs", "20\n");
        node.sample();
        COMPARE_TEXT(run.last("*/memory_bytes"), "node/0/memory_bytes=1024");

        for (int i = 0; i < 30; ++i, node.clock.advance(10))
            watch.poll();
        COMPARE_TEXT(watch.explain("exit status 1"), "exit status 1");
    }

    void hasOneSamplerOnEachNode()
    {
        const SampledRun run;
        std::array nodes{FakeNode("a"), FakeNode("a"), FakeNode("b"), FakeNode("c")};
        nodes[2].put(10, {.variables = "SLURM_NODEID=0 GROUP_RANK=3"});
        for (FakeNode& node : nodes) {
            node.start(run.folder.path());
            node.sample();
        }
        // No launcher has told the last one its number.
        COMPARE_TEXT(run.last("*/memory_bytes"), "node/0/memory_bytes=0 node/1/memory_bytes=0 node/3/memory_bytes=0");
        // A node keeps its number, whatever the sampler that takes over would prefer.
        nodes[1].put(10, {.variables = "GROUP_RANK=7"});
        nodes[0].sampling.reset();
        nodes[1].sample();
        nodes[1].sample();
        COMPARE_TEXT(run.last("node/0/memory_bytes"), "node/0/memory_bytes=0 node/0/memory_bytes=0");
    }

    void leavesOutANodeThatOnlyWaitsForSrun()
    {
        const SampledRun run;
        FakeNode node;
        node.put(11, {.parent = 10, .name = "srun"});
        node.start(run.folder.path());
        node.sample();
        QVERIFY(run.tables().empty());
    }

    void followsThePolicyAndTheEnd()
    {
        SampledRun run({.metricsToCapture = std::vector<std::string>{"loss", "*/memory_bytes"}});
        FakeNode node;
        const auto edit = [&](const std::string& fields) {
            run.folder.write(".stepwatch/policy.json", "{\"version\": 1, " + fields + "}");
            run.launch.train(4, 4);
            node.sample();
        };
        node.start(run.folder.path());
        node.sample();
        edit("\"enabled\": false");
        edit("\"metrics_to_capture\": [\"loss\"]");
        edit("\"metrics_to_capture\": [\"*/memory_*\"]");
        node.sample();
        run.launch.writer->end(Outcome::Finished, "");
        node.sample();
        COMPARE_TEXT(run.tables().at(0),
                     "# {\"format\": \"stepwatch.system\", \"version\": 1, \"node\": 0, \"host\": \"node17\", "
                     "\"interval\": 5.0, \"labels\": {\"system/node/0\": \"node17\"}}\n"
                     "time,system/node/0/memory_bytes\n1800000010.00,0\n"
                     "time,system/node/0/memory_bytes,system/node/0/memory_limit_bytes\n1800000030.00,0,1024000\n");
        COMPARE_TEXT(savedFiles(run.folder), "metrics.json: {\"loss\": 1}\n");
    }

    void theSteerPanelOffersSamplesButForecastsNoBytesForThem()
    {
        const std::vector runs = loadFolder(STEPWATCH_SOURCE_DIR "/tests/data/record/version-1-system").runs;
        const std::vector<std::string> names = capturableNames(runs);
        VERIFY_CONTAINS(joined(names, " "), "system/gpu/0/power_watts");
        COMPARE_TEXT(forecastText({.saveInterval = 10}, *runs.at(0), names),
                     forecastText({.saveInterval = 10}, *runs.at(0), std::vector<std::string>{"loss"}));
    }

    void finishesARowThatAFullDiskCut()
    {
        const SampledRun run({.metricsToCapture = std::vector<std::string>{"*/memory_bytes"}});
        FakeNode node;
        node.start(run.folder.path());
        node.sample();
        {
            const FileSizeLimit full(run.tables().at(0).size() + 4);
            node.sample();
            node.sample();
        }
        node.sample();
        QVERIFY(run.tables().at(0).ends_with("\n1800000010.00,0\n1800000015.00,0\n1800000025.00,0\n"));
    }

    void tellsATrainerFromAnOldLog_data()
    {
        QTest::addColumn<QString>("pipeline");
        QTest::addColumn<int>("writer");
        QTest::newRow("a file") << "" << 0;
        QTest::newRow("a trainer") << "train" << 20;
        QTest::newRow("a trainer behind filters") << "grep tee train" << 22;
        QTest::newRow("a compressed log") << "grep gzip" << 0;
        QTest::newRow("a script that trains") << "bash+train" << 20;
        QTest::newRow("a script that prints logs") << "bash+cat" << 0;
        QTest::newRow("another machine") << "ssh train" << 0;
    }

    void tellsATrainerFromAnOldLog()
    {
        QFETCH(QString, pipeline);
        const FakeNode node;
        std::string reader = "self";
        int id = 20;
        for (const QString& stage : pipeline.split(' ', Qt::SkipEmptyParts)) {
            const std::string pipe = fmt::format("pipe:[{}]", id);
            node.link("proc/" + reader + "/fd/0", pipe);
            for (const QString& program : stage.split('+')) {
                node.put(id, {.name = program.toStdString()});
                node.link(fmt::format("proc/{}/fd/1", id), pipe);
                reader = std::to_string(id++);
            }
        }
        node.link("proc/" + reader + "/fd/0", "/data/old.log");
        QTEST(machine::writerOfStandardInput(node.root.path()), "writer");
    }

    void samplesForARecorderInThisProcess()
    {
        const auto restore = qScopeGuard([] { qputenv("STEPWATCH_SYSTEM_INTERVAL", "off"); });
        const ScratchFolder folder;
        for (const char* bad : {"0", "-1", "5s", "nan"}) {
            qputenv("STEPWATCH_SYSTEM_INTERVAL", bad);
            VERIFY_CONTAINS(Recorder::open(folder.path()).error().message, "STEPWATCH_SYSTEM_INTERVAL: use a number");
        }
        qunsetenv("STEPWATCH_SYSTEM_INTERVAL");
        QVERIFY(systemInterval().value() == 5);
        qputenv("STEPWATCH_SYSTEM_INTERVAL", "0.05");
        const auto recorder = Recorder::open(folder.path(), {.provenance = false}).value();
        QTRY_COMPARE_WITH_TIMEOUT(machine::entriesOf(folder.path(".stepwatch/system")).size(), std::size_t(1), 60'000);
    }
};

STEPWATCH_TEST(NodeSamplingTest)
#include "node_sampling_test.moc"
