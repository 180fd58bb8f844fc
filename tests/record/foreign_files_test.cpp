#include "stepwatch/control/command_control.h"
#include "tests/record/launch.h"

using namespace stepwatch;
using namespace stepwatch::testing;
namespace fs = std::filesystem;

namespace {

void trainAndEnd(Launch& launch, Step first, Step last, int loss)
{
    launch.train(first, last, loss);
    launch.writer->end(Outcome::Finished, {});
}

} // namespace

/// What the recorder does with files and links that it did not make.
class ForeignFilesTest : public QObject {
    Q_OBJECT

private slots:

    void theTrainersOwnFinalValuesStay_data()
    {
        QTest::addColumn<std::string>("theirs");
        QTest::addColumn<bool>("comesLate");
        QTest::newRow("other metrics") << std::string(R"({"test_bleu": 31.2})") << false;
        QTest::newRow("the same metric, spelled as ours") << std::string(R"({"loss": 0.5})") << false;
        QTest::newRow("written while it records") << std::string(R"({"loss": 0.5})") << true;
    }

    void theTrainersOwnFinalValuesStay()
    {
        QFETCH(std::string, theirs);
        QFETCH(bool, comesLate);
        const ScratchFolder folder;
        if (!comesLate)
            folder.write("metrics.json", theirs);
        for (const int loss : {2, 3}) {
            Launch launch(folder.path());
            if (comesLate)
                folder.write("metrics.json", theirs);
            trainAndEnd(launch, loss, loss, loss);
            COMPARE_TEXT(savedFiles(folder),
                         "metrics.json: " + theirs + "\nmetrics.recorder.json: " + lossOf(loss) + "\n");
            QCOMPARE(launch.warnings.size(), 1U);
            VERIFY_CONTAINS(launch.warnings[0], "metrics.json is kept, since no recorder wrote it");
        }
    }

    void aFileOfOursThatTheTrainerHasAddedToIsTheirs()
    {
        const ScratchFolder folder;
        Launch first(folder.path());
        trainAndEnd(first, 1, 2, 1);
        folder.write("metrics.json", R"({"loss": 1, "bleu": 2})");
        Launch second(folder.path());
        trainAndEnd(second, 3, 4, 5);
        COMPARE_TEXT(folder.read("metrics.json"), R"({"loss": 1, "bleu": 2})");
    }

    void aResumeReplacesWhatEarlierRecordersWrote_data()
    {
        QTest::addColumn<bool>("keptList");
        QTest::newRow("this release") << true;
        QTest::newRow("a release with no list of saved files") << false;
    }

    void aResumeReplacesWhatEarlierRecordersWrote()
    {
        QFETCH(bool, keptList);
        const ScratchFolder folder;
        Launch first(folder.path(), {.policy = {.saveInterval = 2}});
        trainAndEnd(first, 1, 4, 1);
        if (!keptList)
            QVERIFY(fs::remove(folder.path(".stepwatch/saved-files")));
        Launch second(folder.path(), {.policy = {.saveInterval = 2}});
        second.writer->resumeFrom(2);
        trainAndEnd(second, 3, 4, 2);
        QVERIFY(second.warnings.empty());
        COMPARE_TEXT(savedFiles(folder), "metrics.json: " + lossOf(2) + "\nmetrics_step2.json: " + lossOf(1) +
                                             "\nmetrics_step4.json: " + lossOf(2) + "\n");
    }

    void theFrozenListOfSavedFilesIsUnderstood()
    {
        const ScratchFolder folder;
        fs::copy(STEPWATCH_SOURCE_DIR "/tests/data/record/version-2-policy", folder.path(),
                 fs::copy_options::recursive);
        fs::remove(folder.path(".stepwatch/status.json"));
        Launch launch(folder.path(), {.policy = {.saveInterval = 2}});
        launch.writer->resumeFrom(1);
        trainAndEnd(launch, 2, 2, 8);
        COMPARE_TEXT(savedFiles(folder), "metrics.json: " + lossOf(8) + "\nmetrics_step2.json: " + lossOf(8) + "\n");
    }

    void olmoCoresOwnFilesCountAsOursOnlyUnderItsAdapter()
    {
        for (const bool isAdapter : {true, false}) {
            const ScratchFolder folder;
            folder.write("metrics_step2.json", R"({"train/CE loss": 9.5})");
            folder.write("metrics.json", R"({"test_bleu": 31.2})");
            Launch launch(folder.path(), {.policy = {.saveInterval = 2}}, isAdapter);
            launch.writer->resumeFrom(1);
            trainAndEnd(launch, 2, 2, 1);
            QCOMPARE(folder.read("metrics_step2.json") == lossOf(1), isAdapter);
            COMPARE_TEXT(folder.read("metrics.json"), R"({"test_bleu": 31.2})");
        }
    }

    void aFreshStartSetsTheEarlierAttemptAside_data()
    {
        QTest::addColumn<int>("interval");
        QTest::addColumn<std::string>("stepFiles");
        QTest::newRow("with step files of its own") << 3 << "metrics_step3.json: " + lossOf(2) + "\n";
        QTest::newRow("with none") << 100 << std::string();
    }

    void aFreshStartSetsTheEarlierAttemptAside()
    {
        QFETCH(int, interval);
        QFETCH(std::string, stepFiles);
        const ScratchFolder folder;
        Launch first(folder.path(), {.policy = {.saveInterval = 2}});
        trainAndEnd(first, 1, 6, 1);
        Launch second(folder.path(), {.policy = {.saveInterval = interval}});
        trainAndEnd(second, 1, 4, 2);
        COMPARE_TEXT(savedFiles(folder), "metrics.json: " + lossOf(2) + "\n" + stepFiles);
        for (const std::string name :
             {"metrics.json", "metrics_step2.json", "metrics_step4.json", "metrics_step6.json"})
            COMPARE_TEXT(folder.read(".stepwatch/attempt-1/" + name), lossOf(1));
        QCOMPARE(second.warnings.size(), 1U);
        VERIFY_CONTAINS(second.warnings[0], "were moved to " + folder.path(".stepwatch/attempt-1"));
        const LoadedRuns loaded = loadFolder(folder.path());
        QCOMPARE(loaded.runs.size(), 1U);
        QCOMPARE(outline(loaded.problems) + lossOutline(loaded.runs[0]), "1-4=2");
    }

    void aFreshStartWithoutStepFilesKeepsTheEarlierFinalValues()
    {
        const ScratchFolder folder;
        for (const int loss : {1, 2}) {
            Launch launch(folder.path());
            trainAndEnd(launch, 1, 5, loss);
        }
        COMPARE_TEXT(folder.read(".stepwatch/attempt-1/metrics.json") + folder.read("metrics.json"),
                     lossOf(1) + lossOf(2));
    }

    void aFreshStartThatLogsLessOftenIsKnownByItsSecondStep()
    {
        const ScratchFolder folder;
        Launch first(folder.path(), {.policy = {.saveInterval = 5}});
        trainAndEnd(first, 1, 30, 1);
        Launch second(folder.path(), {.policy = {.saveInterval = 5}});
        second.train(10, 10, 2);
        trainAndEnd(second, 20, 20, 2);
        COMPARE_TEXT(savedFiles(folder), "metrics.json: " + lossOf(2) + "\nmetrics_step10.json: " + lossOf(2) +
                                             "\nmetrics_step20.json: " + lossOf(2) + "\n");
        for (const int step : {5, 10, 20, 30})
            COMPARE_TEXT(folder.read(".stepwatch/attempt-1/metrics_step" + std::to_string(step) + ".json"), lossOf(1));
    }

    void aRequeueThatLogsSomethingAtStepZeroIsNoFreshStart()
    {
        const ScratchFolder folder;
        for (const Step first : {1, 21}) {
            Launch launch(folder.path(), {.policy = {.saveInterval = 5}});
            launch.writer->log(0, {{"parameters", 1000}}, 0);
            trainAndEnd(launch, first, first + 19, 1);
            QVERIFY(launch.warnings.empty() && folder.has("metrics_step5.json"));
        }
    }

    void aScriptThatOnlyScoresAddsToTheFinalValues_data()
    {
        QTest::addColumn<std::function<void(SaveFolderWriter&)>>("score");
        const auto add = [](const char* name, std::function<void(SaveFolderWriter&)> score) {
            QTest::newRow(name) << score;
        };
        add("at step 0", [](SaveFolderWriter& writer) { writer.log(0, {{"bleu", 31}}, 0); });
        add("as a summary", [](SaveFolderWriter& writer) { writer.setSummary({{"bleu", 31}}); });
        add("after a declared resume", [](SaveFolderWriter& writer) {
            writer.resumeFrom(4);
            writer.log(4, {{"bleu", 31}}, 0);
        });
        add("of each checkpoint", [](SaveFolderWriter& writer) {
            for (const Step step : {2, 4})
                writer.log(step, {{"bleu", 31}}, 0);
        });
    }

    void aScriptThatOnlyScoresAddsToTheFinalValues()
    {
        QFETCH(std::function<void(SaveFolderWriter&)>, score);
        const ScratchFolder folder;
        Launch training(folder.path(), {.policy = {.saveInterval = 2}});
        trainAndEnd(training, 1, 4, 1);
        Launch scoring(folder.path());
        score(*scoring.writer);
        scoring.writer->end(Outcome::Finished, {});
        QVERIFY(scoring.warnings.empty() && folder.has("metrics_step2.json"));
        COMPARE_TEXT(folder.read("metrics.json"), R"({"loss": 1, "bleu": 31})");
    }

    void anExcludedSummaryValueIsNotRecorded()
    {
        const ScratchFolder folder;
        Launch launch(folder.path(), {.policy = {.metricsToExclude = {"debug/*"}}});
        launch.writer->setSummary({{"debug/x", 1}, {"loss", 2}});
        launch.writer->end(Outcome::Finished, {});
        COMPARE_TEXT(folder.read("metrics.json"), lossOf(2));
        QVERIFY(!contains(folder.read(firstJournal), "debug/x"));
    }

    void nothingIsWrittenOrDeletedThroughALinkAtOurOwnNames_data()
    {
        QTest::addColumn<std::string>("link");
        QTest::addColumn<std::string>("target");
        QTest::addColumn<bool>("isHard");
        for (const std::string name : {"recorder.lock", "status.json", "saved-files", "launch-1.jsonl"}) {
            QTest::addRow("%s", name.c_str()) << "run/.stepwatch/" + name << std::string("home/1-a.json") << false;
            QTest::addRow("%s, hard", name.c_str()) << "run/.stepwatch/" + name << std::string("home/1-a.json") << true;
        }
        for (const std::string name : {"commands", "ranks"})
            QTest::addRow("%s", name.c_str()) << "run/.stepwatch/" + name << std::string("home") << false;
        QTest::newRow("the final values") << std::string("run/metrics.json") << std::string("home/1-a.json") << false;
    }

    void nothingIsWrittenOrDeletedThroughALinkAtOurOwnNames()
    {
        QFETCH(std::string, link);
        QFETCH(std::string, target);
        QFETCH(bool, isHard);
        const ScratchFolder folder;
        folder.write("home/1-a.json", R"({"time": 0})");
        fs::create_directories(folder.path("run/.stepwatch"));
        if (isHard)
            fs::create_hard_link(folder.path(target), folder.path(link));
        else
            fs::create_symlink(folder.path(target), folder.path(link));
        Launch launch(folder.path("run"), {.policy = {.saveInterval = 2}});
        launch.writer->commands().declare({"stop"}, {}, std::make_shared<PendingCommands>());
        trainAndEnd(launch, 1, 4, 1);
        COMPARE_TEXT(folder.read("home/1-a.json"), R"({"time": 0})");
        QCOMPARE(std::distance(fs::directory_iterator(folder.path("home")), {}), 1);
        QCOMPARE(lossOutline(loadFolder(folder.path("run")).runs.at(0)), "1-4=1");
        if (link.ends_with("commands"))
            VERIFY_CONTAINS(launch.warnings.at(0),
                            "commands: it is a link, and must be a folder; no command can be taken");
    }

    void theUsersOwnLinkedFoldersWork()
    {
        const ScratchFolder folder;
        for (const auto& [link, target] : {std::pair{"run", "disk/run"}, {"run/step5", "disk/checkpoint"}}) {
            fs::create_directories(folder.path(target));
            fs::create_directory_symlink(folder.path(target), folder.path(link));
        }
        Launch launch(folder.path("run"));
        for (const int rate : {1, 2}) {
            launch.writer->setConfig({{"lr", rate}});
            launch.writer->checkpointSaved(5, {});
        }
        trainAndEnd(launch, 1, 5, 1);
        QVERIFY(launch.warnings.empty());
        COMPARE_TEXT(folder.read("disk/checkpoint/config.json"), R"({"lr": 2})");
    }

    void nothingIsWrittenThroughAnotherUsersLink_data()
    {
        QTest::addColumn<std::string>("link");
        for (const std::string name : {"run", "run/step5", "run/.stepwatch", "run/.stepwatch/media"})
            QTest::addRow("%s", name.c_str()) << name;
    }

    void nothingIsWrittenThroughAnotherUsersLink()
    {
        QFETCH(std::string, link);
        const ScratchFolder folder;
        fs::create_directories(folder.path("home"));
        if (!folder.linkAsAnotherUser(link, "home"))
            QSKIP("only root can make another user's link");
        Launch launch(folder.path("run"));
        launch.writer->setConfig({{"lr", 1}});
        launch.writer->checkpointSaved(5, {});
        launch.writer->logMedia({"sample", 5}, MediaRecord::text(std::string(20'000, 'a')));
        trainAndEnd(launch, 5, 6, 1);
        VERIFY_CONTAINS(joined(launch.warnings, "\n"), folder.path(link) + ": it is another user's link");
        ConfigSaver saver = ConfigSaver::create({.rank = 0}).value();
        QVERIFY(saver.setConfig({{"lr", 1}}) && !saver.checkpointSaved(folder.path(link)));
        QVERIFY(!Storage::local().replaceIfUnchanged(folder.path(link + "/policy.json"), 0, "{}"));
        QVERIFY(fs::is_empty(folder.path("home")));
    }
};

STEPWATCH_TEST(ForeignFilesTest)
#include "foreign_files_test.moc"
