#include "stepwatch/control/command_control.h"
#include "tests/record/launch.h"

#include <fcntl.h>

using namespace stepwatch;
using namespace stepwatch::testing;

class FaultsTest : public QObject {
    Q_OBJECT

private slots:
    void noFailedOperationHarmsAForeignFileOrLosesDataInSilence_data();
    void noFailedOperationHarmsAForeignFileOrLosesDataInSilence();
};

namespace {

/// Which of this thread's file operations fail, counted from 1.
struct FaultPlan {
    bool isCounting = false;
    int count = 0;
    int first = 0;
    int last = 0;
    int error = 0;
    const char* firstCall = "";
};

thread_local FaultPlan faults;

bool failsNow(const char* call)
{
    if (!faults.isCounting || ++faults.count < faults.first || faults.count > faults.last)
        return false;
    faults.firstCall = faults.count == faults.first ? call : faults.firstCall;
    errno = faults.error;
    return true;
}

} // namespace

// The linker sends the library's calls here; see CMakeLists.txt.
#define FAILING_CALL(Type, name, parameters, arguments)                                                                \
    extern "C" Type __real_##name parameters;                                                                          \
    extern "C" Type __wrap_##name parameters                                                                           \
    {                                                                                                                  \
        return failsNow(#name) ? -1 : __real_##name arguments;                                                         \
    }

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses)
FAILING_CALL(int, open, (const char* path, int flags, mode_t mode), (path, flags, mode))
FAILING_CALL(int, openat, (int folder, const char* name, int flags, mode_t mode), (folder, name, flags, mode))
FAILING_CALL(ssize_t, write, (int file, const void* bytes, size_t size), (file, bytes, size))
FAILING_CALL(ssize_t, pread, (int file, void* bytes, size_t size, off_t offset), (file, bytes, size, offset))
FAILING_CALL(int, fsync, (int file), (file))
FAILING_CALL(int, ftruncate, (int file, off_t size), (file, size))
FAILING_CALL(int, flock, (int file, int operation), (file, operation))
FAILING_CALL(int, fstat, (int file, struct stat* status), (file, status))
FAILING_CALL(int, fstatat, (int folder, const char* name, struct stat* status, int flags), (folder, name, status, flags))
FAILING_CALL(int, fchmod, (int file, mode_t mode), (file, mode))
FAILING_CALL(int, mkdirat, (int folder, const char* name, mode_t mode), (folder, name, mode))
FAILING_CALL(int, renameat, (int a, const char* from, int b, const char* to), (a, from, b, to))
FAILING_CALL(int, renameat2, (int a, const char* from, int b, const char* to, unsigned flags), (a, from, b, to, flags))
FAILING_CALL(int, unlinkat, (int folder, const char* name, int flags), (folder, name, flags))
// NOLINTEND(bugprone-macro-parentheses)
// clang-format on

extern "C" int __real_close(int file);

/// A close that fails has still closed the file.
extern "C" int __wrap_close(int file)
{
    const int result = __real_close(file);
    return failsNow("close") ? -1 : result;
}

namespace {

const std::map<std::string, std::string> foreignFiles{
    {"run/metrics.json", R"({"test_bleu": 31.2})"},   {"run/metrics_step4.json", R"({"loss": 99})"},
    {"run/step2/config.json", R"({"theirs": true})"}, {"elsewhere/config.json", R"({"model": "gpt"})"},
    {"elsewhere/1-a.json", "not a command"},          {"run/.stepwatch/commands/notes.txt", "mine"}};

/// What a launch with no fault leaves, apart from its journal.
const std::map<std::string, std::string> recordersFiles{{"run/metrics_step2.json", R"({"loss": 1})"},
                                                        {"run/metrics_step4.recorder.json", R"({"loss": 1})"},
                                                        {"run/metrics.recorder.json", R"({"loss": 1})"},
                                                        {"run/step2/config.recorder.json", R"({"lr": 2})"},
                                                        {"elsewhere/config.recorder.json", R"({"lr": 2})"}};

/// A used and shared folder: the trainer's own files, a linked checkpoint, and an earlier attempt.
void prepareUsedFolder(const ScratchFolder& folder)
{
    for (const auto& [name, bytes] : foreignFiles)
        folder.write(name, bytes);
    std::filesystem::create_directory_symlink(folder.path("elsewhere"), folder.path("run/step4"));
    Launch earlier(folder.path("run"), {.policy = {.saveInterval = 3}});
    earlier.train(1, 6, 7);
    earlier.writer->end(Outcome::Finished, {});
}

std::vector<std::string> trainWithFaults(const ScratchFolder& folder, const FaultPlan& plan)
{
    faults = plan;
    Launch launch(folder.path("run"), {.policy = {.saveInterval = 2}});
    launch.writer->commands().declare({"stop"}, {}, std::make_shared<PendingCommands>());
    launch.writer->setConfig({{"lr", 2}});
    for (const Step step : {2, 4}) {
        launch.train(step - 1, step);
        launch.writer->checkpointSaved(step, {});
        faults.isCounting = false;
        std::ignore = sendCommand(Location::named(folder.path("run")), {"stop"});
        faults.isCounting = true;
    }
    launch.writer->logMedia({"sample", 4}, MediaRecord::text(std::string(20'000, 'a')));
    launch.train(5, 5);
    launch.writer->end(Outcome::Finished, {});
    faults.isCounting = false;
    return launch.warnings;
}

/// The name of something that is missing, or nothing.
std::string firstLossIn(const ScratchFolder& folder)
{
    for (const auto& [name, bytes] : recordersFiles) {
        if (folder.read(name) != bytes)
            return name;
    }
    // Last words that the file refuses go into the next one.
    const std::string journal =
        folder.read("run/.stepwatch/launch-2.jsonl") + folder.read("run/.stepwatch/launch-3.jsonl");
    for (const char* part : {R"({"step": 1,)", R"({"step": 2,)", R"({"step": 3,)", R"({"step": 4,)", R"({"step": 5,)",
                             R"("config": {"lr": 2})", R"("file": "media/4-)", R"("how": "finished")"}) {
        if (!contains(journal, part))
            return part;
    }
    return contains(folder.read("run/.stepwatch/status.json"), R"("ended": true)") ? "" : "the status";
}

} // namespace

void FaultsTest::noFailedOperationHarmsAForeignFileOrLosesDataInSilence_data()
{
    QTest::addColumn<int>("error");
    QTest::addColumn<bool>("lasts");
    QTest::newRow("one operation fails") << EIO << false;
    QTest::newRow("it and all later ones fail") << ENOSPC << true;
}

void FaultsTest::noFailedOperationHarmsAForeignFileOrLosesDataInSilence()
{
    QFETCH(int, error);
    QFETCH(bool, lasts);
    const ScratchFolder sound;
    prepareUsedFolder(sound);
    trainWithFaults(sound, {.isCounting = true});
    const int operations = faults.count;
    COMPARE_TEXT(firstLossIn(sound), "");
    QVERIFY(operations > 200);

    int losses = 0;
    for (int failing = 1; failing <= operations; ++failing) {
        const ScratchFolder folder;
        prepareUsedFolder(folder);
        const std::vector<std::string> warnings =
            trainWithFaults(folder, {true, 0, failing, lasts ? std::numeric_limits<int>::max() : failing, error});
        const std::string place = "operation " + std::to_string(failing) + " (" + faults.firstCall + "): ";
        for (const auto& [name, bytes] : foreignFiles)
            QVERIFY2(folder.read(name) == bytes, (place + name).c_str());
        for (const std::string name : {"metrics_step3.json", "metrics_step6.json"}) {
            const std::string kept = folder.read("run/" + name) + folder.read("run/.stepwatch/attempt-1/" + name) +
                                     folder.read("run/.stepwatch/attempt-2/" + name);
            QVERIFY2(kept == R"({"loss": 7})", (place + name).c_str());
        }
        const std::string loss = firstLossIn(folder);
        const bool isTold = std::ranges::any_of(warnings, [&](const std::string& warning) {
            return containsAny(warning, {"not saved", "dropped in all", "so this one is recorded in"}) ||
                   (&warning == &warnings.back() && contains(warning, std::generic_category().message(error)));
        });
        QVERIFY2(loss.empty() || isTold, (place + loss + " is lost; " + joined(warnings, "\n")).c_str());
        losses += loss.empty() ? 0 : 1;
    }
    QVERIFY(losses > 10);
}

STEPWATCH_TEST(FaultsTest)
#include "faults_test.moc"
