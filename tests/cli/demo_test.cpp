#include "tests/support/files.h"
#include "tests/support/test_registry.h"

#include <QDir>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QProcess>

namespace {

using stepwatch::testing::ScratchFolder;

constexpr const char* demoCommand = STEPWATCH_BIN_DIR "/stepwatch";

QJsonArray demoRuns(const std::string& folder)
{
    const auto listed = stepwatch::testing::runCommand(demoCommand, {"ls", folder, "--json"});
    return QJsonDocument::fromJson(listed.output.c_str())["runs"].toArray();
}

/// Starts a copy of the command, so that the window beside it can be a script. Temporary folders go in `tmp`.
void startDemo(QProcess& demo, const ScratchFolder& scratch, const std::string& window, const QStringList& arguments)
{
    const QString home = QString::fromStdString(scratch.path()) + "/";
    QVERIFY(QFile::copy(demoCommand, home + "stepwatch") && QDir(home).mkdir("tmp"));
    scratch.write("stepwatch-gui", "#!/bin/sh\n" + window + "\n");
    QFile::setPermissions(home + "stepwatch-gui", QFile::ReadOwner | QFile::ExeOwner);
    auto environment = QProcessEnvironment::systemEnvironment();
    environment.insert("QT_QPA_PLATFORM", "offscreen");
    environment.insert("TMPDIR", home + "tmp");
    demo.setProcessEnvironment(environment);
    demo.setWorkingDirectory(home);
    demo.start(home + "stepwatch", QStringList{"demo", "--steps", "1000000"} + arguments);
}

} // namespace

class DemoTest : public QObject {
    Q_OBJECT

private slots:

    void threeRatesLearnAndOneDiverges()
    {
        const ScratchFolder scratch;
        const auto result = stepwatch::testing::runCommand(
            demoCommand, {"demo", scratch.path(), "--no-window", "--steps", "600", "--pace", "0"});
        QVERIFY2(result.status == 0, result.errors.c_str());
        const QJsonArray runs = demoRuns(scratch.path());
        QCOMPARE(runs.size(), 4);
        for (const QJsonValue run : runs) {
            const std::string name = run["name"].toString().toStdString();
            const QJsonValue metrics = run["metrics"];
            QCOMPARE(metrics["train/tokens"]["last"].toInt(), 64 * run["last_step"].toInt());
            QCOMPARE(metrics["train/lr"]["points"].toInt(), run["last_step"].toInt());
            if (name == "lr-0.8") {
                QCOMPARE(run["state"].toString(), "crashed");
                QVERIFY(metrics["train/loss"]["min"].toDouble(9) < 2 && metrics["train/loss"]["max"].toDouble() > 10);
                continue;
            }
            QCOMPARE(run["state"].toString(), "finished");
            QVERIFY(metrics["eval/bits_per_byte"]["max"].toDouble() > 7);
            QVERIFY(metrics["eval/bits_per_byte"]["last"].toDouble(9) < 5);
            QVERIFY(scratch.has(name + "/metrics_step500.json") && scratch.has(name + "/step600/data_paths.txt"));
            const auto config = QJsonDocument::fromJson(scratch.read(name + "/step600/config.json").c_str());
            QCOMPARE(config["optim"]["lr"].toDouble(), run["name"].toString().mid(3).toDouble());
            QCOMPARE(run["media"]["eval/samples"]["count"].toInt(), 13);
            QCOMPARE(run["media"]["train/weights"]["kind"].toString(), "histogram");
        }
    }

    void aLowerRateRescuesTheRunThatDiverged()
    {
        const ScratchFolder scratch;
        QProcess demo;
        demo.start(demoCommand, {"demo", scratch.path().c_str(), "--no-window", "--pace", "300"});
        QByteArray said;
        while (!said.contains("waits a while") && !demo.waitForFinished(10))
            said += demo.readAllStandardError();
        const auto send = [&](const char* command) {
            return stepwatch::testing::runCommand(demoCommand,
                                                  {"send", scratch.path("lr-0.8"), command, "--wait", "60"});
        };
        QCOMPARE(send("lr_scale=0.1").status, 0);
        while (demoRuns(scratch.path("lr-0.8")).at(0)["last_step"].toInt() < 700 && !demo.waitForFinished(100)) {
        }
        QCOMPARE(send("stop").status, 0);
        demo.terminate();
        QVERIFY(demo.waitForFinished(120'000));
        const QJsonValue run = demoRuns(scratch.path("lr-0.8")).at(0);
        QCOMPARE(run["state"].toString(), "stopped");
        QVERIFY(run["metrics"]["train/loss"]["last"].toDouble(9) < 1.5);
        QVERIFY(run["metrics"]["train/loss"]["max"].toDouble(99) < 6);
    }

    void stopsWithTheWindow_data()
    {
        QTest::addColumn<QString>("window");
        QTest::addColumn<int>("status");
        QTest::newRow("it is closed") << "until [ -d \"$2/lr-0.01\" ]; do sleep 0.05; done" << 0;
        QTest::newRow("it fails") << "exit 7" << 1;
    }

    void stopsWithTheWindow()
    {
        QFETCH(QString, window);
        QFETCH(int, status);
        const ScratchFolder scratch;
        QProcess demo;
        startDemo(demo, scratch, window.toStdString(), {});
        QVERIFY(demo.waitForFinished(120'000));
        QCOMPARE(demo.exitCode(), status);
        QVERIFY(demo.readAllStandardError().contains("tmp/stepwatch-demo-"));
        QVERIFY(QDir(scratch.path("tmp").c_str()).isEmpty());
    }

    void aSignalClosesTheWindowAndKeepsAGivenFolder()
    {
        const ScratchFolder scratch;
        QProcess demo;
        startDemo(demo, scratch, "trap 'touch closed; exit' TERM; touch open; while kill -0 $PPID; do sleep 0.05; done",
                  {"runs"});
        QTRY_VERIFY_WITH_TIMEOUT(scratch.has("open") && scratch.has("runs/lr-0.01/.stepwatch/launch-1.jsonl"), 120'000);
        demo.terminate();
        QVERIFY(demo.waitForFinished(120'000));
        QVERIFY(scratch.has("closed"));
        QCOMPARE(demoRuns(scratch.path("runs")).at(0)["state"].toString(), "stopped");
    }

    void namesAFolderThatCannotBeMade()
    {
        const ScratchFolder scratch;
        scratch.write("file", "");
        const auto result =
            stepwatch::testing::runCommand(demoCommand, {"demo", scratch.path("file/runs"), "--no-window"});
        QCOMPARE(result.status, 1);
        QVERIFY(result.errors.find("file/runs: cannot write there") != std::string::npos);
    }
};

STEPWATCH_TEST(DemoTest)
#include "demo_test.moc"
