#include "tests/record/record_fixtures.h"
#include "tests/support/made_logs.h"

#include <QProcess>

using namespace stepwatch;
using namespace stepwatch::testing;

namespace {

CommandResult withCache(const std::string& cache, std::vector<std::string> words)
{
    words.insert(words.begin(), {"STEPWATCH_CACHE=" + cache, STEPWATCH_BIN_DIR "/stepwatch"});
    return runCommand("env", words);
}

void writeOldLog(const ScratchFolder& folder, const std::string& name, const std::string& bytes)
{
    folder.write(name, bytes);
    std::filesystem::last_write_time(folder.path(name),
                                     std::filesystem::file_time_type::clock::now() - std::chrono::hours(48));
}

} // namespace

class LargeRunsTest : public QObject {
    Q_OBJECT

private slots:

    void anEditAtTheSameSizeAndTimeIsSeen()
    {
        const ScratchFolder folder;
        std::string bytes = MadeLog(MadeLog::Kind::JsonLines, 1).rows(40'000);
        writeOldLog(folder, "runs/log.jsonl", bytes);
        const std::vector<std::string> words{"export", folder.path("runs")};
        const std::string before = withCache(folder.path("cache"), words).output;
        VERIFY_CONTAINS(withCache(folder.path("cache"), {"cache"}).output, "in 2 files");
        const auto time = std::filesystem::last_write_time(folder.path("runs/log.jsonl"));
        bytes[bytes.find("\"loss\": 1", bytes.size() - 9000) + 8] = '2';
        folder.write("runs/log.jsonl", bytes);
        std::filesystem::last_write_time(folder.path("runs/log.jsonl"), time);
        const std::string after = withCache(folder.path("cache"), words).output;
        QVERIFY(after != before && after == withCache("off", words).output);
        VERIFY_CONTAINS(withCache(folder.path("cache"), {"cache", "--clear"}).output, "in 0 files");
        QVERIFY(withCache(folder.path("runs/log.jsonl/cannot-be-made"), words).output == after);
    }

    void killsAndRivalsLeaveItRight()
    {
        const ScratchFolder folder;
        MadeLog log(MadeLog::Kind::Csv, 1);
        writeOldLog(folder, "runs/log.csv", log.start() + log.rows(200'000));
        std::mt19937 random(1);
        for (int turn = 0; turn < 6; ++turn) {
            std::array<QProcess, 3> rivals;
            for (QProcess& rival : rivals)
                rival.start("env", {("STEPWATCH_CACHE=" + folder.path("cache")).c_str(), STEPWATCH_BIN_DIR "/stepwatch",
                                    "ls", folder.path("runs").c_str()});
            for (QProcess& rival : rivals) {
                QTest::qSleep(static_cast<int>(random() % 30));
                rival.kill();
                rival.waitForFinished();
            }
            const std::vector<std::string> words{"export", folder.path("runs"), "--every", "7"};
            QVERIFY(withCache(folder.path("cache"), words).output == withCache("off", words).output);
            folder.append("runs/log.csv", log.rows(50'000));
        }
    }

    void filteringTheLoadChangesNoAnswer()
    {
        const ScratchFolder folder;
        for (unsigned kind = 0; kind < 5; ++kind) {
            MadeLog log(static_cast<MadeLog::Kind>(kind), kind);
            writeOldLog(folder, fmt::format("r{}/{}", kind, log.name()), log.start() + log.rows(3000));
        }
        folder.append("r2/.stepwatch/launch-1.jsonl", "{\"event\": \"description\", \"name\": \"r1-renamed\"}\n");
        for (const char* const runs : {"r0", "r1*", "r3", "r4", "*"}) {
            std::vector<std::string> words{"export", folder.path(), "--abandoned", "--run", runs, "-m", "*loss"};
            const std::string spared = withCache("off", words).output;
            // A question needs all of every run.
            words.insert(words.end(), {"--where", "name != nothing"});
            QVERIFY2(spared.size() > 1000 && spared == withCache("off", words).output, runs);
        }
        // Only another tool's file could be a part of the wanted run, so one of the same tool is not read.
        const ScratchFolder alike;
        writeOldLog(alike, "r0/log.csv", "step,loss\n1,2\n2,1\n");
        writeOldLog(alike, "r1/log.csv", "step,loss\n1,2\n2,1x\n3,1\n");
        VERIFY_CONTAINS(withCache("off", {"export", alike.path()}).errors, "r1/");
        QVERIFY(!contains(withCache("off", {"export", alike.path(), "--run", "r0"}).errors, "r1/"));
        VERIFY_CONTAINS(withCache("off", {"export", folder.path(), "--run", "r1-rename"}).errors,
                        "did you mean 'r1-renamed'");
    }
};

STEPWATCH_TEST(LargeRunsTest)
#include "large_runs_test.moc"
