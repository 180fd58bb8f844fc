#include "stepwatch/base/limits.h"
#include "tests/formats/tracker_files.h"
#include "tests/support/files.h"
#include "tests/support/test_registry.h"

#include <filesystem>

using namespace stepwatch;
using namespace stepwatch::testing;

namespace {

/// Made only when its row runs, since some are large.
using LazyBytes = std::function<std::string()>;

std::string repeatedText(std::string_view text, std::size_t times)
{
    std::string result;
    for (std::size_t i = 0; i < times; ++i)
        result += text;
    return result;
}

std::string aliasBomb()
{
    std::string yaml = "a0: &a0 " + std::string(100, 'x') + "\n";
    for (int level = 1; level < 12; ++level) {
        const std::string name = "a" + std::to_string(level);
        yaml += name + ": &" + name + " [" + repeatedText("*a" + std::to_string(level - 1) + ", ", 9) + "]\n";
    }
    return yaml;
}

std::string tooManyMetrics()
{
    std::string row = "{\"step\": 1";
    for (std::size_t i = 0; i <= limits::metricsPerRun; ++i)
        row += ", \"m" + std::to_string(i) + "\": 1";
    return "{\"step\": 0, \"m0\": 1}\n" + row + "}\n";
}

std::string tooManySettings()
{
    std::string items;
    for (std::size_t i = 0; i <= limits::settingsPerRun; ++i)
        items += wandb::item({std::to_string(i)}, "1");
    return wandb::file({wandb::run("a", "a", items)});
}

/// Exports `folder` and a good run with little memory. The file `name` in `bad` must be all that is lost.
void expectRefusal(const ScratchFolder& folder, int mebibytes, const std::string& name, const std::string& message)
{
#ifdef STEPWATCH_SANITIZED
    QSKIP("Sanitizers reserve more address space than the cap allows.");
#endif
    folder.write("good/metrics.csv", "step,loss\n7,2.5\n");
    const CommandResult result =
        runCommand("/bin/sh", {"-c", "ulimit -v $0 && exec \"$@\"", std::to_string(mebibytes * 1024),
                               STEPWATCH_BIN_DIR "/stepwatch", "export", folder.path(), "--metric", "loss"});
    const bool ranOutOfMemory = message == "not enough memory";
    QVERIFY2(result.status == (ranOutOfMemory ? 1 : 0), result.errors.c_str());
    QVERIFY(!ranOutOfMemory ||
            result.output.find("\"not_loaded\": [{\"path\": \"" + folder.path("bad/" + name)) != std::string::npos);
    QVERIFY2(result.errors.find("bad/" + name + ": ") != std::string::npos, result.errors.c_str());
    QVERIFY2(result.errors.find(message) != std::string::npos, result.errors.c_str());
    QVERIFY(result.output.find("\"step\": [7], \"value\": [2.5]") != std::string::npos);
}

} // namespace

class LimitsTest : public QObject {
    Q_OBJECT

private slots:
    void refusesOneFileAndLoadsTheRest_data();
    void refusesOneFileAndLoadsTheRest();
    void survivesSeriesThatOutgrowTheMemoryOnceRead();
    void neverAbortsOnManyRunsWithTooLittleMemory();
};

void LimitsTest::refusesOneFileAndLoadsTheRest_data()
{
    QTest::addColumn<std::string>("name");
    QTest::addColumn<LazyBytes>("bytes");
    QTest::addColumn<std::size_t>("sparseSize");
    QTest::addColumn<std::string>("message");
    const auto row = [](const char* behaviour, const std::string& name, const std::string& message,
                        const LazyBytes& bytes, std::size_t sparseSize = 0) {
        QTest::newRow(behaviour) << name << bytes << sparseSize << message;
    };
    static const std::string firstRow = "{\"step\": 1, \"a\": 1}\n";
    static const std::string exportStart = "{\"format\": \"stepwatch.export\", \"version\": 1, \"runs\": [";

    row("an over-long line", "metrics.jsonl", "line 2: longer than 64 MiB",
        [] { return firstRow + std::string(limits::recordBytes + 1, 'x') + "\n"; });
    row("an over-long record", "tfevents.1", "byte 40: a record of 8192 MiB is past the limit",
        [] { return tfevents::opening() + tfevents::header(8192 * limits::mebibyte) + "x"; });
    row("a false length", "tfevents.1", "byte 40: a record's length is damaged",
        [] { return tfevents::opening() + std::string(40, '\xFF'); });
    row("many false lengths with true checksums", "tfevents.1", "fails its checksum",
        [] { return repeatedText(tfevents::header(8 * limits::mebibyte), 1'500'000); });
    row("a false fragment length", "run-a.wandb", "byte 7: a record's length is damaged",
        [] { return wandb::file({}) + std::string(40, '\xFF'); });
    row("a deep row", "metrics.jsonl", "128 deep",
        [] { return firstRow + repeatedText("{\"a\": ", 100'000) + "1" + std::string(100'000, '}') + "\n"; });
    row("a deep JSON config", "config.json", "128 deep", [] { return std::string(100'000, '['); });
    row("a deep YAML config", "config.yaml", "deep", [] { return std::string(5000, '[') + std::string(5000, ']'); });
    row("an alias bomb", "config.yaml", "its aliases expand to more than 16 MiB", aliasBomb);
    row("too many metrics", "metrics.jsonl", "more than 200,000 metrics", tooManyMetrics);
    row("a million columns", "metrics.csv", "far past the limit of 200,000 metrics",
        [] { return "step" + repeatedText(",m", 1'000'000) + "\n1" + repeatedText(",1", 1'000'000) + "\n"; });
    row("too many settings", "run-a.wandb", "more than 20,000 settings", tooManySettings);
    row("too many runs", "export.json", "more than 10,000 runs",
        [] { return exportStart + repeatedText("{}, ", limits::runsPerFile) + "{}]}"; });
    row(
        "a huge document", "trainer_state.json", "larger than 256 MiB",
        [] { return std::string("{\"log_history\": ["); }, 3000 * limits::mebibyte);
    row(
        "a document within the limits that does not fit", "export.json", "not enough memory",
        [] { return exportStart; }, 1500 * limits::mebibyte);
}

void LimitsTest::refusesOneFileAndLoadsTheRest()
{
    QFETCH(std::string, name);
    QFETCH(LazyBytes, bytes);
    QFETCH(std::size_t, sparseSize);
    QFETCH(std::string, message);

    const ScratchFolder folder;
    folder.write("bad/log.csv", "step,acc\n1,1\n");
    folder.write("bad/" + name, bytes());
    if (sparseSize != 0)
        std::filesystem::resize_file(folder.path("bad/" + name), sparseSize);

    expectRefusal(folder, 1024, name, message);
}

void LimitsTest::survivesSeriesThatOutgrowTheMemoryOnceRead()
{
    const ScratchFolder folder;
    folder.write("bad/log.csv", "step,a\n" + repeatedText("2,1\n1,1\n", 800'000));
    expectRefusal(folder, 250, "log.csv", "not enough memory");
}

void LimitsTest::neverAbortsOnManyRunsWithTooLittleMemory()
{
#ifdef STEPWATCH_SANITIZED
    QSKIP("Sanitizers reserve more address space than the cap allows.");
#endif
    const ScratchFolder folder;
    std::string table = "step";
    for (int metric = 0; metric < 100; ++metric)
        table += ",loss" + std::to_string(metric);
    table += "\n1" + repeatedText(",1", 100) + "\n";
    for (int run = 0; run < 3000; ++run)
        folder.write(std::to_string(run) + "/metrics.csv", table);
    for (const int mebibytes : {100, 130, 160, 200, 260, 320}) {
        const CommandResult result =
            runCommand("/bin/sh", {"-c", "ulimit -v $0 && exec \"$@\"", std::to_string(mebibytes * 1024),
                                   STEPWATCH_BIN_DIR "/stepwatch", "ls", "--json", folder.path()});
        QVERIFY2(result.status == 1 && result.errors.find("not enough memory") != std::string::npos,
                 (std::to_string(mebibytes) + " MiB: " + result.errors.substr(0, 300)).c_str());
    }
}

STEPWATCH_TEST(LimitsTest)
#include "limits_test.moc"
