#include "stepwatch/analysis/run_commands.h"
#include "stepwatch/base/limits.h"
#include "stepwatch/control/policy_control.h"
#include "tests/record/launch.h"

#include <fmt/format.h>

#include <sys/stat.h>

using namespace stepwatch;
using namespace stepwatch::testing;

namespace {

const std::string commandsFolder = ".stepwatch/commands/";

struct SteeredLaunch : Launch {
    explicit SteeredLaunch(const std::string& folder) : Launch(folder)
    {
        writer->commands().declare({"checkpoint", "stop"}, {{"lr_scale", 1, 0, 2}}, pendingCommands);
        train(1, 3);
    }

    SentCommand send(std::string_view text) const
    {
        return sendCommand(Location::named(writer->folder()), Command::parse(text).value()).value();
    }

    void wait(double seconds)
    {
        clock.advance(seconds);
        writer->tick();
    }

    /// What the trainer gets, with a comma after each.
    std::string poll(Step step)
    {
        wait(1);
        std::string taken;
        for (const PendingCommands::Offer& offer : pendingCommands->take(clock.steady())) {
            writer->commandTaken(offer.record, step, false);
            taken += offer.record.command.text() + ",";
        }
        wait(1);
        return taken;
    }

    RecorderStatus status() const { return readRecorderStatus(Storage::local(), writer->folder()).value().value(); }

    std::string outcomeOf(const SentCommand& sent) const
    {
        const RecorderStatus now = status();
        return sent.seenIn(&now).outcome();
    }

    std::shared_ptr<PendingCommands> pendingCommands = std::make_shared<PendingCommands>();
};

std::string commandMarkers(const Run& run)
{
    std::string text;
    for (const Marker& marker : run.details->markers) {
        if (marker.kind == Marker::Kind::Command)
            text += fmt::format("{}: {}\n", marker.step, marker.text);
    }
    return text;
}

} // namespace

class CommandsTest : public QObject {
    Q_OBJECT

private slots:

    void withNoDeclarationNothingCanBeAsked()
    {
        const ScratchFolder folder;
        Launch launch(folder.path());
        launch.train(1, 3);
        const SentCommand sent = sendCommand(Location::named(folder.path()), {"stop"}).value();
        COMPARE_TEXT(sent.record.outcome(), "refused: the trainer has declared no actions and no knobs");
        QVERIFY(!folder.has(commandsFolder));
    }

    void commandsArriveOnceAndInOrder()
    {
        const ScratchFolder folder;
        SteeredLaunch launch(folder.path());
        std::string expected;
        for (int i = 1; i <= 15; ++i) {
            launch.send(fmt::format("lr_scale={}", i / 8.0));
            expected += fmt::format("lr_scale = {},", i / 8.0);
        }
        const SentCommand last = launch.send("checkpoint");
        const std::string file = commandsFolder + last.record.id + ".json";
        const std::string bytes = folder.read(file);
        COMPARE_TEXT(launch.outcomeOf(last), "pending");
        COMPARE_TEXT(launch.poll(3), expected + "checkpoint,");
        COMPARE_TEXT(launch.outcomeOf(last), "delivered at step 3");
        folder.write(file, bytes);
        COMPARE_TEXT(launch.poll(4), "");
        launch.writer->commands().noteDone("checkpoint", "the disk is full");
        launch.wait(1);
        COMPARE_TEXT(launch.outcomeOf(last), "refused at step 3: the disk is full");
    }

    void theJournalKeepsWhoAskedAndTheKnobsValues()
    {
        const ScratchFolder folder;
        SteeredLaunch launch(folder.path());
        const std::string by = launch.send("lr_scale=0.25").record.by;
        launch.poll(4);
        launch.train(4, 5);
        launch.send("stop");
        launch.poll(5);
        launch.writer->end(Outcome::Stopped, {});
        const RunPtr run = runIn(folder);
        COMPARE_TEXT(commandMarkers(*run),
                     fmt::format("4: lr_scale = 0.25, asked for by {0}\n5: stop, asked for by {0}\n", by));
        const Series& knob = run->find("knobs/lr_scale")->points;
        QCOMPARE(knob.size(), 5U);
        QVERIFY(knob.value(2) == 1 && knob.value(3) == 0.25);
        COMPARE_TEXT(endingOf(run), "stopped: " + by + " asked it to stop");
    }

    void aCommandExpiresAfterTenMinutes()
    {
        const ScratchFolder folder;
        SteeredLaunch launch(folder.path());
        const SentCommand untaken = launch.send("stop");
        for (int second = 0; second < 590; second += 10)
            launch.wait(10);
        COMPARE_TEXT(launch.outcomeOf(untaken), "pending");
        launch.wait(20);
        COMPARE_TEXT(launch.poll(3), "");
        VERIFY_CONTAINS(launch.outcomeOf(untaken), "expired: the trainer did not take it");

        const SentCommand toAFrozenRecorder = launch.send("stop");
        launch.clock.advance(700);
        COMPARE_TEXT(launch.poll(3), "");
        VERIFY_CONTAINS(launch.outcomeOf(toAFrozenRecorder), "expired: it was over ten minutes old");
    }

    void aLaterLaunchTakesNothingThatWasMeantForAnEarlierOne()
    {
        const ScratchFolder folder;
        const SentCommand sent = SteeredLaunch(folder.path()).send("stop");
        SteeredLaunch next(folder.path());
        COMPARE_TEXT(next.poll(3), "");
        COMPARE_TEXT(next.outcomeOf(sent), "expired: it was meant for another launch");
        VERIFY_CONTAINS(sendCommand(Location::named(folder.path()), {"stop"}, sent.launch)->record.outcome(),
                        "refused: the trainer has been restarted");
    }

    void aBadFileIsRefusedAndTheNextIsObeyed_data()
    {
        QTest::addColumn<QString>("fields");
        QTest::addColumn<QString>("reason");
        QTest::newRow("undeclared") << "\"action\": \"rm -rf\"}"
                                    << "has not declared 'rm -rf'";
        QTest::newRow("out of bounds") << "\"knob\": \"lr_scale\", \"value\": 2.5}"
                                       << "takes a value from 0 to 2";
        QTest::newRow("NaN") << "\"knob\": \"lr_scale\", \"value\": NaN}"
                             << "takes a value from 0 to 2";
        QTest::newRow("a knob as an action") << "\"action\": \"lr_scale\"}"
                                             << "takes a value";
        QTest::newRow("an action as a knob") << "\"knob\": \"stop\", \"value\": 1}"
                                             << "takes no value";
        QTest::newRow("torn") << "\"action\": \"st"
                              << "1-bad.json";
        QTest::newRow("huge") << "\"action\": \"stop\"}" + QString(5000, ' ') << "1-bad.json: larger than 4 KiB";
        QTest::newRow("a pipe") << ""
                                << "not a plain file";
    }

    void aBadFileIsRefusedAndTheNextIsObeyed()
    {
        QFETCH(QString, fields);
        QFETCH(QString, reason);
        const ScratchFolder folder;
        SteeredLaunch launch(folder.path());
        if (fields.isEmpty())
            ::mkfifo(folder.path(commandsFolder + "1-bad.json").c_str(), 0600);
        else
            folder.write(commandsFolder + "1-bad.json", "{\"version\": 1, \"launch\": \"" +
                                                            launch.status().steering.launch + "\", " +
                                                            fields.toStdString());
        launch.send("checkpoint");
        launch.wait(1);
        COMPARE_TEXT(launch.poll(3), "checkpoint,");
        const CommandRecord refused = launch.status().steering.commands.at(0);
        QVERIFY(refused.state == CommandState::Refused);
        VERIFY_CONTAINS(refused.reason, reason.toStdString());
        QVERIFY(launch.warnings.empty() && std::filesystem::is_empty(folder.path(commandsFolder)));
    }

    void aFloodIsBounded()
    {
        const ScratchFolder folder;
        SteeredLaunch launch(folder.path());
        const std::string bytes = folder.read(commandsFolder + launch.send("checkpoint").record.id + ".json");
        for (int i = 2; i <= 700; ++i)
            folder.write(fmt::format("{}{}-x.json", commandsFolder, i), bytes);
        for (int look = 0; look < 4; ++look)
            launch.wait(1);
        QVERIFY(launch.status().steering.commands.size() <= limits::waitingCommands + 100);
        QCOMPARE(static_cast<std::size_t>(std::ranges::count(launch.poll(3), ',')), limits::waitingCommands);
        launch.send("stop");
        COMPARE_TEXT(launch.poll(4), "stop,");
    }

    void aRecorderHandsThemToItsTrainer()
    {
        const ScratchFolder folder;
        VERIFY_CONTAINS(Recorder::open(folder.path(), {.knobs = {{"lr", 3, 0, 2}}}).error().message, "knobs: 'lr'");
        const auto recorder =
            Recorder::open(folder.path(), {.metrics = {.rank = 0}, .actions = {"stop"}, .knobs = {{"lr", 1, 0, 2}}})
                .value();
        recorder->setKnob("lr", 9);
        QCOMPARE(recorder->knob("lr"), 2);
        const Location place = Location::named(folder.path());
        while (sendCommand(place, {"lr", 0.5}).value().record.hasFailed())
            QTest::qSleep(10);
        QVERIFY(sendCommand(place, {"stop"}));
        QCOMPARE(recorder->knob("lr"), 2);
        while (recorder->poll(7).empty())
            QTest::qSleep(10);
        QCOMPARE(recorder->knob("lr"), 0.5);
        recorder->done("stop");
        recorder->end(Outcome::Stopped);
        COMPARE_TEXT(runIn(folder)->status->steering.commands.at(1).outcome(), "done at step 7");
    }

    void severalRunsShareWhatTheyAllAllow()
    {
        const ScratchFolder folder;
        const SteeredLaunch a(folder.path("a"));
        SteeredLaunch b(folder.path("b"));
        b.writer->commands().declare({"evaluate"}, {{"lr_scale", 0.5, 0.1, 4}}, b.pendingCommands);
        b.wait(1);
        const std::vector<RunPtr> runs = loadFolder(folder.path()).runs;
        QVERIFY((CommandChoices::of(runs).knobs.at(0) == CommandChoices::Dial{"lr_scale", "", "0.1 to 2"}));
        COMPARE_TEXT(CommandPlan::of("lr_scale=3", runs, 0).error().message, "a: lr_scale takes a value from 0 to 2");
        COMPARE_TEXT(CommandPlan::of("lr_scale=1", runs, 0)->question,
                     "Set lr_scale to 1 in these 2 runs?\n\n    a\n    b");
        COMPARE_TEXT(CommandPlan::of("stop", runs, 0)->question,
                     "Stop this run?\n\n    a\n\n1 other selected run cannot take it.");
    }

    void theFrozenFilesOpen()
    {
        const std::string frozen = STEPWATCH_SOURCE_DIR "/tests/data/record/version-1-commands";
        const RunPtr run = loadFolder(frozen).runs.at(0);
        COMPARE_TEXT(commandMarkers(*run),
                     "2: lr_scale = 0.5, asked for by me@desk\n2: checkpoint, asked for by me@desk; done\n");
        QCOMPARE(run->status->steering.knob("lr_scale")->value, 0.5);
        const ScratchFolder folder;
        folder.write(commandsFolder + "1-a.json", wholeText(frozen + "/" + commandsFolder + "1-a.json"));
        const ReceivedCommand received = CommandInbox().collect(folder.path(), 0)->at(0);
        QVERIFY(received.record.command == Command{"stop"} && received.launch == run->status->steering.launch);
    }
};

STEPWATCH_TEST(CommandsTest)
#include "commands_test.moc"
