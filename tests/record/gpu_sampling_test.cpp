#include "tests/record/fake_node.h"

using namespace stepwatch;
using namespace stepwatch::testing;

/// Four GPUs of the mock library. Each one's utilisation is its index, plus 90.
struct MockGpus : ScratchFolder {
    MockGpus()
    {
        qputenv("MOCK_NVML", path().c_str());
        for (int gpu = 0; gpu < 4; ++gpu)
            set(gpu, fmt::format("uuid=GPU-{0}abc name=H100 utilization=9{0} processes=", gpu));
    }

    void set(int gpu, const std::string& readings) const
    {
        for (const std::string_view reading : split(readings, ' '))
            write(fmt::format("{}/{}", gpu, reading.substr(0, reading.find('='))),
                  reading.substr(reading.find('=') + 1));
    }

    static std::string library(const std::string& driver = "new")
    {
        return STEPWATCH_BIN_DIR "/../mock_nvml/" + driver + "/libnvidia-ml.so.1";
    }
};

class GpuSamplingTest : public QObject {
    Q_OBJECT

private slots:

    void readsEveryValue_data()
    {
        QTest::addColumn<QString>("driver");
        QTest::newRow("today's functions") << "new";
        QTest::newRow("an old driver's") << "old";
    }

    void readsEveryValue()
    {
        QFETCH(QString, driver);
        const SampledRun run;
        const MockGpus gpus;
        FakeNode node;
        gpus.set(1, "processes=77\n10 used=300 total=800 milliwatts=412500 celsius=71 clock=1980 reasons=5 ecc=2");
        node.start(run.folder.path(), MockGpus::library(driver.toStdString()));
        node.sample();
        COMPARE_TEXT(run.last("gpu/*"),
                     "gpu/1/utilization_percent=91 gpu/1/memory_bytes=300 gpu/1/memory_limit_bytes=800 "
                     "gpu/1/power_watts=412.5 gpu/1/temperature_celsius=71 gpu/1/clock_mhz=1980 gpu/1/throttled=0 "
                     "gpu/1/ecc_errors=0 gpu/1/xid=0");
        VERIFY_CONTAINS(run.tables().at(0), "\"system/gpu/1\": \"H100, GPU 1 of node17\"");
        gpus.set(1, "processes= reasons=64 ecc=3 xid=48");
        node.sample();
        QVERIFY(run.last("gpu/*").ends_with("gpu/1/throttled=1 gpu/1/ecc_errors=1 gpu/1/xid=48"));
        gpus.set(1, "lost=");
        node.sample();
        COMPARE_TEXT(run.last("gpu/*"), "gpu/1/xid=0");
    }

    void takesOnlyTheJobsGpus_data()
    {
        QTest::addColumn<QString>("place");
        QTest::addColumn<QString>("variables");
        QTest::addColumn<QString>("users"); // Of each GPU. The job's processes are 10 and 11.
        QTest::addColumn<QString>("found");
        const auto row = [](const char* name, const char* place, const char* variables, const char* users,
                            const char* found) { QTest::newRow(name) << place << variables << users << found; };
        row("a shared machine with nothing set", "host", "", "77,,11,78", "2=92");
        row("a job that uses no GPU", "host", "CUDA_VISIBLE_DEVICES=0", "77,,,", "");
        row("numbers follow the visible ones", "host", "CUDA_VISIBLE_DEVICES=3,1", ",10,,11", "0=91 1=93");
        row("the third node", "host", "SLURM_NODEID=2", "10,11,,", "8=90 9=91");
        row("a container, by index", "container", "CUDA_VISIBLE_DEVICES=1,2", "77,78,,79", "0=91");
        row("a container, by UUID", "container", "CUDA_VISIBLE_DEVICES=GPU-3a", "77,78,,79", "0=93");
        row("a container that sees none", "container", "CUDA_VISIBLE_DEVICES=", "77,78,,", "");
        row("an invalid entry ends the list", "container", "CUDA_VISIBLE_DEVICES=1,-1,0", "77,78,,", "0=91");
        row("a container whose ids the driver knows", "container", "", "77,11,,", "1=91");
        row("a container that has not started CUDA", "idle container", "", "77,78,,", "");
        row("Slurm hides GPU 0", "container of Slurm", "CUDA_VISIBLE_DEVICES=0", "77,78,79,", "0=91");
    }

    void takesOnlyTheJobsGpus()
    {
        QFETCH(QString, place);
        QFETCH(QString, variables);
        QFETCH(QString, users);
        const SampledRun run;
        const MockGpus gpus;
        FakeNode node;
        node.put(11, {.parent = 10, .variables = variables.toStdString()});
        node.link("proc/self/ns/pid", place == "host" ? "pid:[4026531836]" : "pid:[4026532200]");
        node.link("proc/11/fd/9", place.startsWith("idle") ? "/dev/null" : "/dev/nvidia-uvm");
        if (place.endsWith("Slurm"))
            gpus.set(0, "denied=");
        for (int gpu = 0; gpu < 4; ++gpu)
            gpus.set(gpu, "processes=" + users.split(',')[gpu].toStdString());
        node.start(run.folder.path(), MockGpus::library());
        node.sample();
        QTEST(QString::fromStdString(run.last("*/utilization_percent")).remove("gpu/").remove("/utilization_percent"),
              "found");
    }

    void givesAMigInstanceItsOwnMemory()
    {
        const SampledRun run;
        const MockGpus gpus;
        FakeNode node;
        node.put(10, {.variables = "CUDA_VISIBLE_DEVICES=MIG-b"});
        gpus.set(0, "mig=1 used=900 milliwatts=400000 celsius=60");
        gpus.set(100, "uuid=MIG-a name=1g processes=77 used=1 total=10");
        gpus.set(101, "uuid=MIG-b name=2g processes=10 used=2 total=20");
        node.start(run.folder.path(), MockGpus::library());
        node.sample();
        COMPARE_TEXT(run.last("gpu/*"),
                     "gpu/0/memory_bytes=2 gpu/0/memory_limit_bytes=20 gpu/0/temperature_celsius=60 gpu/0/xid=0");
    }

    void measuresNothingThatIsFilteredOut()
    {
        const MockGpus gpus;
        gpus.set(0, "processes=10");
        const auto askedUnder = [&](const CapturePolicy& policy) {
            const SampledRun run(policy);
            FakeNode node;
            node.start(run.folder.path(), MockGpus::library());
            node.sample();
            return gpus.read("0/asked");
        };
        COMPARE_TEXT(askedUnder({.metricsToExclude = {"system/gpu/*"}}), "");
        COMPARE_TEXT(askedUnder({.metricsToCapture = std::vector<std::string>{"*/power_watts"}}),
                     "mig\nuuid\nname\nprocesses\nmilliwatts\n");
    }

    void goesOnWhileACallHangs()
    {
        const SampledRun run;
        const MockGpus gpus;
        FakeNode node;
        gpus.set(0, "processes=10 hang=");
        node.start(run.folder.path(), MockGpus::library());
        for (int kibibytes = 1; kibibytes <= 4; ++kibibytes) {
            node.put(10, {.kibibytes = kibibytes});
            node.sample();
        }
        COMPARE_TEXT(run.last("*/memory_bytes"), "node/0/memory_bytes=4096");
        QTRY_COMPARE_WITH_TIMEOUT(QString::fromStdString(gpus.read("0/asked")), QString("mig\n"), 60'000);
        std::filesystem::remove(gpus.path("0/hang"));
        QTRY_VERIFY_WITH_TIMEOUT((node.sample(), !run.last("gpu/0/utilization_percent").empty()), 60'000);
    }
};

STEPWATCH_TEST(GpuSamplingTest)
#include "gpu_sampling_test.moc"
