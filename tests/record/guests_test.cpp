#include "stepwatch/analysis/ledgers.h"
#include "stepwatch/control/folder_layout.h"
#include "tests/record/launch.h"

using namespace stepwatch;
using namespace stepwatch::testing;

namespace {

/// A second writer of a run, whose clock starts `seconds` after that of a Launch.
struct Guest {
    explicit Guest(const std::string& folder, RecorderOptions options = {.joining = Joining::Always},
                   double seconds = 0)
    {
        clock.advance(seconds);
        writer = SaveFolderWriter::create(folder, std::move(options), clock).value();
        while (!writer->claimFolder())
            clock.advance(0.5);
    }

    Guest& log(const char* name, std::initializer_list<Step> steps, int value)
    {
        for (const Step step : steps) {
            clock.advance(1);
            writer->log(step, {{name, value}}, clock.wall());
            writer->tick();
        }
        return *this;
    }

    ManualClock clock;
    std::unique_ptr<SaveFolderWriter> writer;
};

QString curveIn(const RunPtr& run, const char* name)
{
    const MetricPtr metric = run->find(name);
    return metric ? outline(metric->points) : "none";
}

} // namespace

class GuestsTest : public QObject {
    Q_OBJECT

private slots:

    void aGuestAddsToTheRunAndChangesNothingElse()
    {
        const ScratchFolder folder;
        Launch trainer(folder.path());
        trainer.writer->setConfig({{"lr", 1}});
        trainer.train(1, 10);
        const std::string status = folder.read(std::string(folder_layout::statusFile));
        Guest guest(folder.path(), {.metrics = {.policy = {.saveInterval = 1}}, .joining = Joining::IfLive});
        guest.writer->resumeFrom(2);
        guest.writer->setConfig({{"lr", 2}, {"suite", "arc"}});
        guest.log("acc", {8, 9, 2, 3, 4}, 5);
        guest.writer->setSummary({{"best", 5}});
        guest.writer->checkpointSaved(4, {});
        guest.writer->end(Outcome::Crashed, "no memory");

        COMPARE_TEXT(savedFiles(folder), "");
        COMPARE_TEXT(folder.read(std::string(folder_layout::statusFile)), status);
        const LoadedRuns loaded = loadFolder(folder.path());
        QCOMPARE(loaded.runs.size(), 1U);
        const RunPtr run = loaded.runs[0];
        QCOMPARE(outline(loaded.problems), "");
        QCOMPARE(lossOutline(run) + ", " + curveIn(run, "acc"), "1-10=1, 2-4=5 8-9=5");
        QVERIFY(run->resumes.empty() && !run->details->outcome);
        QVERIFY(run->config() == (Json{{"lr", 1}, {"suite", "arc"}}));
        QVERIFY(run->details->finalValues == (std::vector<std::pair<std::string, double>>{{"best", 5}}));
    }

    void aRunThatIsNotLiveIsResumedInstead()
    {
        const ScratchFolder folder;
        Launch(folder.path()).train(1, 3);
        Guest(folder.path(), {.joining = Joining::IfLive}).log("loss", {4, 5}, 2).writer->end(Outcome::Finished, {});
        QVERIFY(folder.has(folder_layout::journalFile(2)) && !folder.has(folder_layout::guestJournalFile(1)));
        COMPARE_TEXT(endingOf(runIn(folder)), "finished: ");
    }

    void aTrainerOnAnotherMachineIsJoined()
    {
        const ScratchFolder folder;
        folder.write(std::string(folder_layout::lockFile), R"({"version": 1, "machine": "another", "pid": 1})");
        const ManualClock clock;
        const auto writer = SaveFolderWriter::create(folder.path(), {.joining = Joining::IfLive}, clock).value();
        for (const std::int64_t heartbeat : {1, 2}) {
            folder.write(std::string(folder_layout::statusFile),
                         RecorderStatus{.launch = 1, .heartbeat = heartbeat}.text());
            QCOMPARE(writer->claimFolder(), heartbeat == 2);
        }
        writer->log(1, {{"loss", 1}}, clock.wall());
        writer->end(Outcome::Finished, {});
        QVERIFY(folder.has(folder_layout::guestJournalFile(1)) && !folder.has(firstJournal));
    }

    void writersOfOneMetricAreMergedByStepAndNoValueIsLost()
    {
        const ScratchFolder folder;
        Launch(folder.path()).train(1, 4);
        Guest(folder.path()).log("loss", {1, 2, 3, 5, 7, 8}, 2);
        Guest(folder.path()).log("loss", {6, 8}, 3);
        Guest(folder.path()).log("loss", {0, 9}, 4);
        const RunPtr run = runIn(folder);
        QCOMPARE(lossOutline(run), "0=4 1-4=1 5=2 6=3 7=2 8=3 9=4");
        Ledger total;
        for (const Ledger& ledger : ledgersOf(*run))
            total.add(ledger);
        QCOMPARE(total.onCurves, 10U);
        QCOMPARE(total.superseded, 4U);
        QCOMPARE(total.numbers, 14U);
    }

    void aRollbackAbandonsWhatGuestsLoggedBeforeIt()
    {
        const ScratchFolder folder;
        Launch(folder.path()).train(1, 10);
        Guest(folder.path()).log("acc", {3, 5, 8, 10}, 1);
        Guest resumed(folder.path(), {}, 100);
        resumed.writer->resumeFrom(5);
        resumed.log("loss", {6, 7}, 2);
        Guest(folder.path(), {.joining = Joining::Always}, 200).log("acc", {7}, 2);
        const RunPtr run = runIn(folder);
        QCOMPARE(curveIn(run, "acc"), "3=1 5=1 7=2");
        QCOMPARE(outline(run->find("acc")->abandoned.at(0)), "8=1 10=1");
    }

    void aGuestObeysTheRunsPolicyAndItsOwnExclusions()
    {
        const ScratchFolder folder;
        Launch trainer(folder.path(), {.policy = {.metricsToExclude = {"debug"}}});
        trainer.train(1, 9);
        Guest guest(folder.path(), {.metrics = {.policy = {.metricsToExclude = {"own"}}}, .joining = Joining::Always});
        guest.log("debug", {1}, 1).log("own", {1}, 1).log("acc", {1, 2}, 1);
        folder.write(std::string(folder_layout::policyFile), R"({"version": 1, "enabled": false})");
        guest.clock.advance(5);
        guest.writer->tick();
        guest.log("acc", {3, 4}, 1);
        const RunPtr run = runIn(folder);
        QCOMPARE(curveIn(run, "debug") + " " + curveIn(run, "own") + " " + curveIn(run, "acc"), "none none 1-2=1");
    }

    void theFrozenSampleOpens()
    {
        const RunPtr run = loadFolder(STEPWATCH_SOURCE_DIR "/tests/data/record/version-1-guest").runs.at(0);
        QCOMPARE(lossOutline(run) + ", " + curveIn(run, "acc"), "3-4=1, 4=2");
        const RunDetails& details = *run->details;
        COMPARE_TEXT(details.project + " " + details.trackerId + " " + details.forkedFrom.trackerId, "toy b a");
        QCOMPARE(details.forkedFrom.step, 2);
        COMPARE_TEXT(details.markers.at(0).text, "Slow: one node lags");
    }
};

STEPWATCH_TEST(GuestsTest)
#include "guests_test.moc"
