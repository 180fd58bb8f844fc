#include "stepwatch/control/policy_json.h"
#include "tests/record/launch.h"

#include <latch>

using namespace stepwatch;
using namespace stepwatch::testing;

namespace {

const std::string frozenFolder = STEPWATCH_SOURCE_DIR "/tests/data/record/version-1";

} // namespace

class JournalTest : public QObject {
    Q_OBJECT

private slots:

    void keepsTimesCheckpointsAndOnlyFreshValues()
    {
        const ScratchFolder folder;
        Launch launch(folder.path(), {.policy = {.metricsToCapture = {{"loss", "step"}}, .saveInterval = 1}});
        launch.writer->setConfig({{"lr", 2}});
        launch.writer->log(1, {{"step", 8}, {"lr", 1}}, 1'800'000'000.25);
        launch.train(2, 3);
        launch.writer->checkpointSaved(3, {});
        launch.writer->end(Outcome::Finished, {});
        const RunPtr run = runIn(folder);
        QCOMPARE(lossOutline(run), "2-3=1");
        QCOMPARE(outline(run->find("step")->points), "1=8");
        QCOMPARE(run->find("step")->points.time(0) - 1'800'000'000, 0.25);
        QVERIFY(!run->find("lr"));
        QCOMPARE(run->details->checkpoints.at(0).step, 3);
        QVERIFY(run->config()["lr"] == 2);
        COMPARE_TEXT(endingOf(run), "finished: ");
    }

    void historyIntervalThinsTheJournal()
    {
        const ScratchFolder folder;
        Launch(folder.path(), {.policy = {.historyInterval = 3}}).train(1, 7);
        QCOMPARE(lossOutline(runIn(folder)), "3=1 6=1");
    }

    void aLaterLaunchResumes_data()
    {
        QTest::addColumn<bool>("declared");
        QTest::newRow("declared") << true;
        QTest::newRow("seen from the steps") << false;
    }

    void aLaterLaunchResumes()
    {
        QFETCH(bool, declared);
        const ScratchFolder folder;
        Launch first(folder.path());
        first.train(1, 8);
        first.writer->end(Outcome::Crashed, "a node failed");
        COMPARE_TEXT(endingOf(runIn(folder)), "crashed: a node failed");
        Launch second(folder.path());
        if (declared)
            second.writer->resumeFrom(4);
        second.train(5, 6, 2);
        QCOMPARE(runIn(folder)->details->outcome, std::optional<Outcome>());
        second.writer->end(Outcome::Stopped, "by hand");
        const RunPtr run = runIn(folder);
        QCOMPARE(lossOutline(run), "1-4=1 5-6=2");
        QCOMPARE(run->resumes.size(), 1U);
        COMPARE_TEXT(endingOf(run), "stopped: by hand");
    }

    void aMultipleCrossedJustAfterAResumeIsSaved()
    {
        const ScratchFolder folder;
        Launch launch(folder.path(), {.policy = {.saveInterval = 100}, .saveOnCrossing = true});
        launch.writer->resumeFrom(99);
        launch.train(149, 149);
        launch.writer->end(Outcome::Finished, {});
        COMPARE_TEXT(savedFiles(folder), listing({{"metrics.json", lossOf(1)}, {stepFile(149), lossOf(1)}}));
    }

    void anExceptionEndsTheRunAsCrashed()
    {
        const ScratchFolder folder;
        const auto train = [&] {
            const auto recorder = Recorder::open(folder.path(), {.metrics = {.rank = 0}}).value();
            recorder->log({{"loss", 4}}, 1);
            throw std::runtime_error("diverged");
        };
        QVERIFY_THROWS_EXCEPTION(std::runtime_error, train());
        COMPARE_TEXT(endingOf(runIn(folder)), "crashed: an exception");
        COMPARE_TEXT(folder.read("metrics.json"), lossOf(4));
    }

    void anOddLineCostsOnlyItself_data()
    {
        QTest::addColumn<QString>("line");
        QTest::addColumn<QString>("problem");
        QTest::newRow("an event from a later release") << "{\"event\": \"snack\", \"step\": 1}"
                                                       << "";
        QTest::newRow("damage") << "{\"step\": 2, \"metr"
                                << "line 3";
        QTest::newRow("a step that is no number") << "{\"step\": null, \"metrics\": {\"loss\": 7}}"
                                                  << "line 3";
    }

    void anOddLineCostsOnlyItself()
    {
        QFETCH(QString, line);
        QFETCH(QString, problem);
        const ScratchFolder folder;
        Launch launch(folder.path());
        launch.train(1, 1);
        folder.append(firstJournal, line.toStdString() + "\n");
        launch.train(2, 2);
        const LoadedRuns loaded = loadFolder(folder.path());
        QCOMPARE(lossOutline(loaded.runs.at(0)), "1-2=1");
        QCOMPARE(loaded.problems.size(), problem.isEmpty() ? 0U : 1U);
        QVERIFY(outline(loaded.problems).contains(problem));
    }

    void aNewerVersionSaysSo()
    {
        const ScratchFolder folder;
        Launch(folder.path()).train(1, 2);
        const std::string newer = "{\"version\": 2}\n";
        folder.write(".stepwatch/launch-2.jsonl", newer + "{\"step\": 3, \"metrics\": {\"loss\": 7}}\n");
        folder.write(".stepwatch/status.json", newer);
        const LoadedRuns loaded = loadFolder(folder.path());
        QCOMPARE(lossOutline(loaded.runs.at(0)), "1-2=1");
        QCOMPARE(outline(loaded.problems).count("format version 2 is newer"), 2);
        VERIFY_CONTAINS(parsePolicyFields("{\"version\": 3}").error().message, "update Stepwatch");
    }

    void aResumeDropsTheSummaryOfWhatItRollsBack()
    {
        const ScratchFolder folder;
        Launch launch(folder.path());
        launch.train(1, 9, 99);
        launch.writer->setSummary({{"loss", 99}});
        launch.writer->resumeFrom(5);
        launch.train(6, 9, 2);
        launch.writer->end(Outcome::Finished, "");
        COMPARE_TEXT(folder.read("metrics.json"), R"({"loss": 2})");
    }

    void versionOneStillReads()
    {
        const LoadedRuns loaded = loadFolder(frozenFolder);
        const RunPtr run = loaded.runs.at(0);
        QCOMPARE(lossOutline(run), "1=3 2=2");
        QCOMPARE(run->find("loss")->points.time(0) - 1'800'000'000, 1.5);
        QCOMPARE(run->resumes.size(), 1U);
        QVERIFY(run->config()["lr"] == 0.002 && run->details->totalSteps == 20);
        QCOMPARE(run->details->checkpoints.at(0).step, 1);
        COMPARE_TEXT(run->details->markers.at(0).text,
                     "loss; step file every 100 steps; step file at 3; chart point every step");
        COMPARE_TEXT(run->details->markers.at(1).text, "best.pt");
        COMPARE_TEXT(endingOf(run), "crashed: out of memory");
        QCOMPARE(loaded.problems.size(), 1U);
        VERIFY_CONTAINS(loaded.problems[0].message, "4 records");

        const RecorderStatus& status = *run->status;
        QVERIFY(parseJson(status.text()).value() ==
                parseJson(wholeText(frozenFolder + "/.stepwatch/status.json")).value());
        COMPARE_TEXT(policyHash(*run->policyText), status.verdict.hash);
        QVERIFY(policyMadeAgainst(*run->policyText) == status.launchPolicy);
        QVERIFY(withFields(status.launchPolicy, parsePolicyFields(*run->policyText).value()).value() ==
                status.verdict.effective);
    }

    void theFurtherEventsOfVersionOneStillRead()
    {
        const LoadedRuns loaded = loadFolder(frozenFolder + "-events");
        const RunPtr run = loaded.runs.at(0);
        const RunDetails& details = *run->details;
        QCOMPARE(outline(loaded.problems), "");
        QCOMPARE(outline(run->find("val/loss")->points), "1=5 2=4");
        COMPARE_TEXT(run->name + details.group + details.tags.at(0) + details.notes, "basegtn");
        COMPARE_TEXT(run->find("val/loss")->axis + " " + details.finalValues.at(0).first, "epoch best");
        COMPARE_TEXT(endingOf(run), "stopped: it closed after step 2 of 20");
        QVERIFY(details.unfinished);
    }

    void aHungDiskNeverStallsTheCallerAndDropsAreCounted()
    {
        // A checkpoint without a config warns on the thread that does all the writing, which is held there. A caller
        // that waited for it would never get to release it.
        std::latch hung(1);
        std::latch released(1);
        std::vector<std::string> warnings;
        const auto onWarning = [&](const std::string& warning) {
            if (!warning.starts_with("no config"))
                return warnings.push_back(warning);
            hung.count_down();
            released.wait();
        };
        const ScratchFolder folder;
        const auto recorder =
            Recorder::open(folder.path(),
                           {.metrics = {.policy = {.metricsToCapture = {{"loss"}}}, .rank = 0}, .onWarning = onWarning})
                .value();
        recorder->checkpointSaved(0);
        hung.wait();

        // Each record weighs a little over 1 MiB, so the queue is full after 64.
        Metrics record(256, {std::string(4096, 'x'), 0});
        record.emplace_back("loss", 1);
        for (Step step = 1; step <= 100; ++step)
            recorder->log(record, step);
        const std::vector<std::string> whileHung = warnings;
        released.count_down();
        recorder->finish();

        QCOMPARE(whileHung.size(), 1U);
        VERIFY_CONTAINS(whileHung[0], "not keeping up");
        VERIFY_CONTAINS(warnings.back(), "36 records dropped in all");
        const LoadedRuns loaded = loadFolder(folder.path());
        QCOMPARE(lossOutline(loaded.runs.at(0)), "1-64=1");
        QCOMPARE(loaded.runs.at(0)->status->dropped, 36);
        VERIFY_CONTAINS(loaded.problems.at(0).message, "36 records could not be written");
    }

    void aFailingDiskWarnsOnceAndRecovers_data()
    {
        QTest::addColumn<int>("roomInBytes");
        QTest::newRow("full from the start") << 0;
        QTest::newRow("full in the middle of a line") << 777;
        // Permissions do not stop root.
        QTest::newRow("a file where the folder should be") << -1;
    }

    void aFailingDiskWarnsOnceAndRecovers()
    {
        QFETCH(int, roomInBytes);
        const ScratchFolder folder;
        if (roomInBytes < 0)
            folder.write("run", "in the way");
        Launch launch(folder.path("run"), {.policy = {.saveInterval = 10}});
        if (roomInBytes < 0) {
            launch.train(1, 100);
            std::filesystem::remove(folder.path("run"));
        } else {
            const FileSizeLimit limit(static_cast<rlim_t>(roomInBytes));
            launch.train(1, 100);
        }
        QCOMPARE(launch.warnings.size(), 1U);
        VERIFY_CONTAINS(launch.warnings[0], folder.path("run"));
        launch.train(101, 200);
        launch.writer->end(Outcome::Finished, {});
        COMPARE_TEXT(launch.warnings.at(1), "saving works again.");
        // The step files that fell due meanwhile are gone for good.
        QCOMPARE(launch.warnings.size(), roomInBytes > 0 ? 2U : 3U);
        QVERIFY(roomInBytes > 0 || launch.warnings[2].starts_with("10 files"));
        const LoadedRuns loaded = loadFolder(folder.path());
        QCOMPARE(outline(loaded.problems), "");
        QCOMPARE(lossOutline(loaded.runs.at(0)), "1-200=1");
        COMPARE_TEXT(folder.read("run/" + stepFile(110)), lossOf(1));
        QVERIFY(!contains(savedFiles(folder), ".tmp"));
    }
};

STEPWATCH_TEST(JournalTest)
#include "journal_test.moc"
