#include "stepwatch/record/recorder.h"
#include "stepwatch/storage/remote/sftp_packets.h"
#include "tests/record/record_fixtures.h"
#include "tests/support/media_files.h"
#include "tests/support/remote_host.h"

#include <QProcess>

#include <thread>

using namespace stepwatch;
using namespace stepwatch::testing;

namespace {

CommandResult runFrom(const ScratchFolder& folder, std::vector<std::string> arguments)
{
    // In a session of its own, it has no terminal to ask questions on.
    arguments.insert(arguments.begin(), {"-C", folder.path(), "setsid", "-w", STEPWATCH_BIN_DIR "/stepwatch"});
    return runCommand("env", arguments);
}

std::string packetOf(sftp::Reply::Type type, std::uint32_t id, std::string fields = {})
{
    std::string bytes;
    sftp::Request{static_cast<sftp::Ask>(type), std::move(fields)}.appendTo(bytes, id);
    return bytes;
}

} // namespace

class RemoteTest : public QObject {
    Q_OBJECT

private slots:

    void everyCommandAnswersAsItDoesLocally()
    {
        const RemoteHost host;
        const ScratchFolder here;
        for (const ScratchFolder* const folder : {&host.files, &host.bucket}) {
            folder->write("runs/it's $(a)/log.jsonl", rows(1, 40, 2));
            folder->write("runs/-b/config.json", R"({"lr": 2})");
            folder->write("runs/-b/train.csv", "step,loss\n1,3\n2,NaN\n");
            for (int step = 1; step <= 300; ++step)
                folder->write("runs/steps/" + stepFile(step), lossOf(step));
        }
        for (std::vector<std::string> words :
             {std::vector<std::string>{"export"}, {"ls"}, {"diff"}, {"check"}, {"rank", "-m", "loss"}}) {
            words.push_back(host.files.path("runs"));
            const CommandResult local = runFrom(here, words);
            for (const char* const address : {"cluster:runs", "rclone://store/runs"}) {
                words.back() = address;
                const CommandResult remote = runFrom(here, words);
                COMPARE_TEXT(remote.output + remote.errors, local.output + local.errors);
                QCOMPARE(remote.status, local.status);
            }
        }
        QVERIFY(std::filesystem::is_empty(here.path()));
    }

    void aCommandLogsInOnce_data()
    {
        QTest::addColumn<std::string>("line");
        for (const char* const line :
             {"watch cluster:a --until-ended", "export cluster:a -m loss --run none", "report cluster:a -o page.html"})
            QTest::newRow(line) << std::string(line);
    }

    void aCommandLogsInOnce()
    {
        QFETCH(std::string, line);
        const RemoteHost host;
        QCOMPARE(runCommand(STEPWATCH_BIN_DIR "/stepwatch", {"record", "--rank", "0", host.files.path("a")}, rows(1, 2))
                     .status,
                 0);
        host.files.write("a/samples/step_1.bmp", bitmap(2, 2, 0));
        const std::vector<std::string_view> words = split(line, ' ');
        runFrom(host.setup, {words.begin(), words.end()});
        QCOMPARE(host.logins().size(), 1U);
    }

    void aCommandReachesATrainerOverSsh()
    {
        const RemoteHost host;
        const ScratchFolder here;
        const auto recorder =
            Recorder::open(host.files.path("a"), {.metrics = {.rank = 0}, .knobs = {{"lr", 1, 0, 2}}}).value();
        const std::jthread trainer([&](const std::stop_token& stop) {
            for (; !stop.stop_requested(); QTest::qSleep(10))
                recorder->poll(5);
        });
        while (!host.files.has("a/.stepwatch/commands"))
            QTest::qSleep(10);
        const CommandResult sent = runFrom(here, {"send", "cluster:a", "lr=0.5", "--wait", "100"});
        VERIFY_CONTAINS(sent.output + sent.errors, "delivered at step 5");
        QCOMPARE(recorder->knob("lr"), 0.5);
    }

    void withNoLinkACommandSaysHowOldItsAnswerIs()
    {
        const RemoteHost host;
        host.files.write("a/log.jsonl", rows(1, 2));
        QVERIFY(!contains(runFrom(host.setup, {"ls", "--json", "cluster:a"}).output, "as_of"));
        host.setReachable(false);
        const CommandResult remembered = runFrom(host.setup, {"ls", "--json", "cluster:a"});
        QCOMPARE(remembered.status, 0);
        VERIFY_CONTAINS(remembered.errors,
                        "no connection (ssh: Network is unreachable), so this is the local copy from");
        const Json run = parseJson(remembered.output).value()["runs"][0];
        QVERIFY(run["last_step"] == 2 && run["as_of"] > 0);
        QCOMPARE(runFrom(host.setup, {"policy", "cluster:a"}).status, 1);

        QVERIFY(parseJson(runFrom(host.setup, {"cache", "--json"}).output).value()["bytes"] > 0);
        QVERIFY(parseJson(runFrom(host.setup, {"cache", "--clear", "--json"}).output).value()["files"] == 0);
        const CommandResult forgotten = runFrom(host.setup, {"ls", "cluster:a"});
        QCOMPARE(forgotten.status, 1);
        VERIFY_CONTAINS(forgotten.errors, "no connection to cluster: ssh: Network is unreachable");
    }

    void aPolicyGoesBackToTheTrainerButNotIntoABucket()
    {
        const RemoteHost host;
        QProcess recorder;
        recorder.start(STEPWATCH_BIN_DIR "/stepwatch",
                       {"record", "--rank", "0", QString::fromStdString(host.bucket.path("a"))});
        QVERIFY(QTest::qWaitFor([&] { return host.bucket.has("a/.stepwatch/status.json"); }, 60000));
        const CommandResult refused =
            runFrom(host.setup, {"policy", "rclone://store/a", "--save-interval", "7", "--wait", "60"});
        QCOMPARE(refused.status, 1);
        VERIFY_CONTAINS(refused.errors, "a recorder cannot see a policy in a bucket");
        QVERIFY(!host.bucket.has("a/.stepwatch/policy.json"));
        for (const std::string interval : {"7", "8"}) {
            const CommandResult applied = runFrom(host.setup, {"policy", "cluster:" + host.bucket.path("a"),
                                                               "--save-interval", interval, "--wait", "60"});
            QCOMPARE(applied.status, 0);
            VERIFY_CONTAINS(applied.output, "step file every " + interval);
        }
        host.bucket.write("copy/.stepwatch/status.json", host.bucket.read("a/.stepwatch/status.json"));
        VERIFY_CONTAINS(runFrom(host.setup, {"policy", "rclone://store/copy"}).output, "cannot be steered from here");
        recorder.closeWriteChannel();
        QVERIFY(recorder.waitForFinished());
    }

    void aFaultOfTheLoginIsNamed_data()
    {
        QTest::addColumn<QString>("client");
        QTest::addColumn<QString>("server");
        QTest::addColumn<QString>("cause");
        const auto row = [](const char* fault, const char* client, const char* server, const char* cause) {
            QTest::newRow(fault) << client << server << cause;
        };
        row("a missing folder", "", "", "no such file or folder; did you mean 'runs'?");
        row("a refused login", "", "PubkeyAuthentication no", "Permission denied");
        row("an unknown host key", "UserKnownHostsFile /dev/null", "", "Host key verification failed");
        row("a start-up file that prints", "", "Subsystem sftp echo Loading modules; /usr/lib/openssh/sftp-server",
            "the login printed 'Loading modules'");
        row("no SFTP", "", "Subsystem other true", "subsystem request failed");
    }

    void aFaultOfTheLoginIsNamed()
    {
        QFETCH(QString, client);
        QFETCH(QString, server);
        QFETCH(QString, cause);
        const RemoteHost host;
        host.files.write("runs/log.jsonl", rows(1, 2));
        host.configure(client.toStdString(), server.toStdString());
        const CommandResult result = runFrom(host.setup, {"ls", "cluster:rnus"});
        QCOMPARE(result.status, 1);
        VERIFY_CONTAINS(result.errors, cause.toStdString());
    }

    void aServersNonsenseIsNamed_data()
    {
        using Type = sftp::Reply::Type;
        QTest::addColumn<std::string>("bytes");
        QTest::addColumn<QString>("cause");
        const std::string greeting = packetOf(Type::Version, 3);
        QTest::newRow("noise") << std::string("\x81\x02\x03") << "does not speak SFTP";
        QTest::newRow("an oversized packet") << greeting + std::string("\x7F\xFF\xFF\xFF\x65") << "2,147,483,647 bytes";
        QTest::newRow("an unknown packet") << greeting + packetOf(static_cast<Type>(77), 1) << "unknown type 77";
        QTest::newRow("a short packet") << greeting + packetOf(Type::Names, 1, "\xFF\xFF\xFF\xFF")
                                        << "middle of a field";
        QTest::newRow("a stray answer") << greeting + packetOf(Type::Attributes, 99, std::string(4, '\0'))
                                        << "no question";
        QTest::newRow("another version") << packetOf(Type::Version, 6) << "version 6";
    }

    void aServersNonsenseIsNamed()
    {
        QFETCH(std::string, bytes);
        QFETCH(QString, cause);
        RemoteHost host;
        host.setup.write("nonsense", bytes);
        host.setVariable("STEPWATCH_SSH", "cat " + host.setup.path("nonsense") + "; exec cat >/dev/null #");
        const CommandResult result = runFrom(host.setup, {"ls", "cluster:runs"});
        QCOMPARE(result.status, 1);
        VERIFY_CONTAINS(result.errors, cause.toStdString());
    }

    void aMissingProgramIsNamed()
    {
        const ScratchFolder folder;
        const CommandResult result = runCommand(
            "env", {"-i", "PATH=" + folder.path(), STEPWATCH_BIN_DIR "/stepwatch", "ls", "s3://bucket/runs"});
        QCOMPARE(result.status, 1);
        VERIFY_CONTAINS(result.errors, "rclone is not installed");
    }

    void anAddressIsNeverAPathOnThisMachine_data()
    {
        QTest::addColumn<std::string>("line");
        for (const char* const words : {"ls ssh://-oProxyCommand=x/a", "policy ssh://cluster:x/a --disable",
                                        "record ssh://cluster/a", "sftp://cluster/a", "export . -o s3://bucket/a.json",
                                        "plot . -m loss -o ssh://cluster/a.png", "demo s3://bucket/a --no-window"})
            QTest::newRow(words) << std::string(words);
    }

    void anAddressIsNeverAPathOnThisMachine()
    {
        QFETCH(std::string, line);
        const RemoteHost host;
        const std::vector<std::string_view> words = split(line, ' ');
        QCOMPARE(runFrom(host.files, {words.begin(), words.end()}).status, 2);
        QVERIFY(std::filesystem::is_empty(host.files.path()) && host.logins().empty());
    }
};

STEPWATCH_TEST(RemoteTest)
#include "remote_test.moc"
