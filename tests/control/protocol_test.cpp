#include "stepwatch/analysis/run_policy.h"
#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/record/save_folder_writer.h"
#include "stepwatch/runs/watch/folder_runs.h"
#include "tests/support/files.h"
#include "tests/support/manual_clock.h"
#include "tests/support/memory_storage.h"
#include "tests/support/test_registry.h"

#include <QProcess>

#include <nlohmann/json.hpp>

using namespace stepwatch;
using namespace stepwatch::testing;

namespace {

constexpr std::string_view policyPath = ".stepwatch/policy.json";

/// One launch of a trainer, on a clock of its own.
class Launch {
public:
    Launch(const ScratchFolder& folder, CapturePolicy policy)
        : m_folder(folder), m_writer(SaveFolderWriter::create(folder.path(),
                                                              {.metrics = {.policy = std::move(policy), .rank = 0},
                                                               .onWarning = [](const std::string&) {}},
                                                              m_clock)
                                         .value())
    {
        while (!m_writer->claimFolder())
            m_clock.advance(1);
        m_writer->tick();
    }

    void train(int steps)
    {
        for (int i = 0; i < steps; ++i)
            m_writer->log(++m_step, {{"loss", 1.5}, {"lr", 2}}, m_clock.wall());
        m_writer->tick();
    }

    void wait(double seconds)
    {
        m_clock.advance(seconds);
        m_writer->tick();
    }

    void end() { m_writer->end(Outcome::Finished, {}); }

    PolicyReport report() const
    {
        const auto status = readRecorderStatus(Storage::local(), m_folder.path()).value();
        return reportOnPolicy(&status.value(), readPolicyText(Storage::local(), m_folder.path()).value_or(std::nullopt),
                              false);
    }

private:
    const ScratchFolder& m_folder;
    ManualClock m_clock;
    std::unique_ptr<SaveFolderWriter> m_writer;
    Step m_step = 0;
};

/// Cuts the first two reads short, as a mount does while it remembers a replaced file's length.
class StaleLengthStorage : public MemoryStorage {
public:
    Result<BytesRead> read(const std::string& path, std::uint64_t offset, std::span<char> buffer) const override
    {
        return MemoryStorage::read(path, offset, ++m_reads <= 2 ? buffer.first(40) : buffer);
    }

private:
    mutable int m_reads = 0;
};

bool edit(const ScratchFolder& folder, const Json& changes)
{
    return editPolicy(Location::named(folder.path()), readPolicyText(Storage::local(), folder.path()).value(), changes)
        .has_value();
}

CommandResult policyCommand(std::vector<std::string> arguments)
{
    arguments.insert(arguments.begin(), "policy");
    return runCommand(STEPWATCH_BIN_DIR "/stepwatch", arguments);
}

} // namespace

class ProtocolTest : public QObject {
    Q_OBJECT

private slots:

    void anEditHoldsFromTheNextStep()
    {
        const ScratchFolder folder;
        Launch launch(folder, {.saveInterval = 2});
        launch.train(4);
        QVERIFY(edit(folder, {{"metrics_to_capture", {"loss"}}}));
        QVERIFY(edit(folder, {{"fixed_steps", {5}}}));
        QCOMPARE(parseJson(folder.read(policyPath))->size(), 4U);
        QVERIFY(launch.report().state == PolicyState::Pending);
        launch.wait(0.25);
        QVERIFY(launch.report().state == PolicyState::Applied && launch.report().appliedAtStep == 5);
        launch.train(2);
        QCOMPARE(folder.read("metrics_step4.json"), "{\"loss\": 1.5, \"lr\": 2}");
        QCOMPARE(folder.read("metrics_step5.json"), "{\"loss\": 1.5}");
        QVERIFY(folder.has("metrics_step6.json"));
    }

    void aDisabledRecorderCanBeTurnedOn()
    {
        const ScratchFolder folder;
        Launch launch(folder, {.saveInterval = 1, .enabled = false});
        launch.train(2);
        QVERIFY(edit(folder, {{"enabled", true}}));
        launch.wait(0.25);
        launch.train(1);
        QVERIFY(!folder.has("metrics_step2.json") && folder.has("metrics_step3.json"));
    }

    void halfWrittenTextIsGivenTime()
    {
        const ScratchFolder folder;
        Launch launch(folder, {.saveInterval = 2});
        folder.write(policyPath, "{\"save_interval\": 3");
        launch.wait(0.25);
        launch.wait(0.25);
        QVERIFY(launch.report().state == PolicyState::Pending);
        folder.append(policyPath, "0}");
        launch.wait(0.25);
        QVERIFY(launch.report().state == PolicyState::Applied && launch.report().effective.saveInterval == 30);
    }

    void aBadPolicyIsRejectedAndTrainingGoesOn_data()
    {
        QTest::addColumn<QByteArray>("text");
        QTest::addColumn<QString>("reason");
        QTest::newRow("cut short for good") << QByteArray("{\"save_interval\": 3") << "cut short";
        QTest::newRow("interval zero") << QByteArray("{\"save_interval\": 0}") << "save_interval: use 1";
        QTest::newRow("a bare pattern") << QByteArray("{\"metrics_to_capture\": \"loss\"}") << "list of patterns";
        QTest::newRow("a slip") << QByteArray("{\"save_intervall\": 3}") << "did you mean save_interval";
        QTest::newRow("a file name") << QByteArray("{\"final_metrics_fname\": \"x\"}") << "no such setting";
        QTest::newRow("a later version") << QByteArray("{\"version\": 3}") << "newer";
        QTest::newRow("oversized") << QByteArray("{\"save_interval\": 3}").append(2 << 20, ' ') << "larger than 1 MiB";
    }

    void aBadPolicyIsRejectedAndTrainingGoesOn()
    {
        QFETCH(QByteArray, text);
        QFETCH(QString, reason);
        const ScratchFolder folder;
        Launch launch(folder, {.saveInterval = 5});
        QVERIFY(edit(folder, {{"save_interval", 2}}));
        launch.wait(0.25);
        folder.write(policyPath, text.toStdString());
        launch.wait(0.25);
        launch.wait(0.5);
        QVERIFY(launch.report().state == PolicyState::Rejected);
        QVERIFY2(contains(launch.report().reason, reason.toStdString()), launch.report().reason.c_str());
        launch.train(3);
        QVERIFY(folder.has("metrics_step2.json") && !folder.has("metrics_step3.json"));

        // Repairing it keeps the last edit that held.
        QCOMPARE(policyCommand({folder.path(), "--fixed-steps", "7"}).status, 0);
        launch.wait(0.25);
        QVERIFY(launch.report().state == PolicyState::Applied && launch.report().effective.saveInterval == 2);
    }

    void aConflictWritesNothing()
    {
        const ScratchFolder folder;
        QVERIFY(edit(folder, {{"save_interval", 2}}));
        const std::string theirs = folder.read(policyPath);
        const auto mine = editPolicy(Location::named(folder.path()), std::nullopt, {{"save_interval", 3}});
        QVERIFY(!mine && contains(mine.error().message, "someone else"));
        QCOMPARE(folder.read(policyPath), theirs);
    }

    void aRestartKeepsAnEditUnlessTheCodeChanged_data()
    {
        QTest::addColumn<bool>("byHand");
        QTest::newRow("from an editor") << false;
        QTest::newRow("typed into the file") << true;
    }

    void aRestartKeepsAnEditUnlessTheCodeChanged()
    {
        QFETCH(bool, byHand);
        const ScratchFolder folder;
        std::optional<Launch> first(std::in_place, folder, CapturePolicy{.saveInterval = 5});
        if (byHand)
            folder.write(policyPath, "{\"save_interval\": 2}");
        else
            QVERIFY(edit(folder, {{"save_interval", 2}}));
        first->wait(0.25);
        first.reset();
        QCOMPARE(Launch(folder, {.saveInterval = 5}).report().effective.saveInterval, 2);
        QVERIFY(Launch(folder, {.saveInterval = 3}).report().state == PolicyState::Superseded);
        Launch changed(folder, {.saveInterval = 3});
        changed.train(3);
        QVERIFY(changed.report().state == PolicyState::Superseded && folder.has("metrics_step3.json") &&
                !folder.has("metrics_step2.json"));
        QVERIFY(edit(folder, {{"save_interval", 2}}));
        changed.wait(0.25);
        QVERIFY(changed.report().state == PolicyState::Applied);
    }

    void aPolicyCanBeSavedLoadedAndPlanted()
    {
        const ScratchFolder folder;
        const CapturePolicy policy{
            .metricsToCapture = std::vector<std::string>(), .saveInterval = 1, .historyInterval = std::nullopt};
        QVERIFY(savePolicyFile(folder.path("kept.json"), policy));
        QVERIFY(loadPolicyFile(folder.path("kept.json"), {.enabled = false}).value() == policy);
        QVERIFY(plantPolicy(Location::named(folder.path()), policy));
        Launch launch(folder, {});
        launch.train(1);
        QCOMPARE(folder.read("metrics_step1.json"), "{}");
    }

    void clocksAnHourApartChangeNothing_data()
    {
        QTest::addColumn<double>("skew");
        QTest::newRow("the viewer is ahead") << 3600.0;
        QTest::newRow("the viewer is behind") << -3600.0;
    }

    void clocksAnHourApartChangeNothing()
    {
        QFETCH(double, skew);
        const ScratchFolder folder;
        Launch launch(folder, {});
        launch.train(3);
        ManualClock viewerClock(Clock::system().wall() + skew);
        FolderRuns viewer(Storage::local(), viewerClock, {.root = folder.path(), .folder = folder.path()});
        RunPtr run = viewer.refresh(true).changed.at(0);
        QVERIFY(applyPolicy({Location::named(folder.path()), std::nullopt, {}}, {.saveInterval = 4}));
        launch.wait(2);
        viewerClock.advance(2);
        run = viewer.refresh(true).changed.at(0);
        QVERIFY(run->state == RunState::Live && policyReportOf(*run).state == PolicyState::Applied);
        viewerClock.advance(600);
        QVERIFY(viewer.refresh(true).changed.at(0)->state != RunState::Live);
    }

    void anUnknownVerdictIsNotTakenForApplied()
    {
        std::string text = RecorderStatus().text();
        text.replace(text.find("\"applied\""), 9, "\"deferred\"");
        const RecorderStatus status = RecorderStatus::parse(text).value();
        const PolicyReport report = reportOnPolicy(&status, std::nullopt, false);
        QCOMPARE(policyStateName(report.state), "unknown");
        QVERIFY(contains(describeReport(report), "'deferred'"));
    }

    void anEditGoesThroughTheStorageOfItsRoot()
    {
        const auto storage = std::make_shared<MemoryStorage>();
        storage->write("/far/a/log.txt", "");
        const Location folder(storage, "/far/a");
        const auto text = applyPolicy({folder, std::nullopt, {}}, {.saveInterval = 7});
        QVERIFY(text && readPolicyText(*storage, "/far/a") == *text && contains(*text, "7"));
        QVERIFY(!applyPolicy({folder, std::nullopt, {}}, {.saveInterval = 8}));
    }

    void aStatusThatAMountCutShortIsReadAgain()
    {
        const ScratchFolder folder;
        const Launch launch(folder, {.saveInterval = 7});
        StaleLengthStorage mount;
        mount.write("/run/.stepwatch/status.json", folder.read(".stepwatch/status.json"));
        QVERIFY(!readRecorderStatus(mount, "/run"));
        const auto status = readSettledStatus(mount, "/run");
        QVERIFY(status && status->value().launchPolicy.saveInterval == 7);
    }

    void theCommandSteersARecorder()
    {
        const ScratchFolder folder;
        QVERIFY(contains(policyCommand({folder.path(), "--json"}).output, "\"state\": \"uncontrolled\""));
        QVERIFY(!folder.has(".stepwatch"));
        QCOMPARE(policyCommand({folder.path(), "--save-interval", "0"}).status, 2);
        QCOMPARE(policyCommand({folder.path("absent")}).status, 1);
        QCOMPARE(policyCommand({folder.path(), "--capture", "loss", "--wait", "0"}).status, 3);

        QProcess recorder;
        recorder.start(STEPWATCH_BIN_DIR "/stepwatch",
                       {"record", QString::fromStdString(folder.path()), "--rank", "0"});
        const CommandResult applied = policyCommand({folder.path(), "--save-interval", "1k", "--wait", "60", "--json"});
        QCOMPARE(applied.status, 0);
        QCOMPARE(member(parseJson(applied.output).value(), "effective")["save_interval"].get<int>(), 1000);
        recorder.write("{\"step\": 1000, \"loss\": 1, \"lr\": 2}\n");
        recorder.closeWriteChannel();
        QVERIFY(recorder.waitForFinished());
        QCOMPARE(folder.read("metrics_step1000.json"), "{\"loss\": 1}");
        const CommandResult late = policyCommand({folder.path(), "--disable", "--wait", "60"});
        QVERIFY(late.status == 3 && late.output.starts_with("ended:"));
    }
};

STEPWATCH_TEST(ProtocolTest)
#include "protocol_test.moc"
