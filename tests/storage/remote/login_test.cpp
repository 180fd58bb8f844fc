#include "stepwatch/base/text/text.h"
#include "stepwatch/storage/location.h"
#include "stepwatch/storage/remote/attempt.h"
#include "stepwatch/storage/remote/prompts.h"
#include "tests/support/manual_clock.h"
#include "tests/support/remote_host.h"
#include "tests/support/test_registry.h"

#include <QProcess>
#include <QScopeGuard>

using namespace stepwatch;
using namespace stepwatch::testing;

class LoginTest : public QObject {
    Q_OBJECT

private slots:

    void sshUsesAMasterButNeverBecomesOne()
    {
        const RemoteHost host;
        host.configure("ControlMaster auto\nControlPath " + host.setup.path("master"));
        const auto connects = [&] { return Location::named(host.url()).storage().stat(host.url()).has_value(); };
        {
            const Location holdsTheLink = Location::named(host.url());
            QVERIFY(connects());
            QVERIFY(!host.setup.has("master"));
        }
        QProcess usersOwn;
        usersOwn.start("ssh", {"-F", QString::fromStdString(host.setup.path("ssh_config")), "cluster", "cat"});
        const auto echoes = [&] { return usersOwn.write("x") == 1 && usersOwn.waitForReadyRead(60'000); };
        QVERIFY(echoes() && host.setup.has("master"));
        host.configure("ControlMaster auto\nControlPath " + host.setup.path("master"), "PubkeyAuthentication no");
        QVERIFY(connects());
        QVERIFY(echoes());
        usersOwn.closeWriteChannel();
        QVERIFY(usersOwn.waitForFinished());
    }

    void aSlowLoginSucceedsWithoutATerminal()
    {
        RemoteHost host;
        prompts::useProgram("false");
        const auto back = qScopeGuard([] { prompts::useProgram({}); });
        host.setVariable("STEPWATCH_SSH", "until [ -e " + host.setup.path("approved") + " ]; do sleep 0.05; done; " +
                                              qgetenv("STEPWATCH_SSH").toStdString());
        ManualClock clock;
        const TransportCommand command = transportCommand({.name = "cluster"}, true).value();
        Attempt attempt(Transport::start(command).value(), command, clock);
        ManualClock otherClock;
        Attempt neverApproved(Transport::start(command).value(), command, otherClock);
        QVERIFY(!attempt.advance() && !attempt.isSlowToStart());
        clock.advance(120);
        QVERIFY(!attempt.advance() && attempt.isSlowToStart());
        otherClock.advance(181);
        QCOMPARE(neverApproved.advance().value().cause, "no answer for 180 s");
        host.setup.write("approved", "");
        QVERIFY(QTest::qWaitFor([&] { return attempt.advance() || attempt.isUp(); }, 60'000) && attempt.isUp());
    }

    void aProgramThatIsTooOldSaysWhatIsNeeded_data()
    {
        QTest::addColumn<QString>("address");
        QTest::addColumn<QString>("version");
        QTest::addColumn<QString>("cause");
        QTest::newRow("rclone 1.53") << "s3://bucket"
                                     << "echo rclone v1.53.3-DEV"
                                     << "rclone 1.53, and Stepwatch needs 1.56";
        QTest::newRow("rclone 1.56") << "s3://bucket"
                                     << "echo rclone v1.56.0"
                                     << "bucket: Permission denied";
        QTest::newRow("OpenSSH 7.4") << "cluster:a"
                                     << "echo OpenSSH_7.4p1, OpenSSL 1.0.2k >&2"
                                     << "needs 7.6";
        QTest::newRow("OpenSSH 8.2") << "cluster:a"
                                     << "echo OpenSSH_8.2p1 Ubuntu-4 >&2"
                                     << "it takes 8.4";
        QTest::newRow("OpenSSH 10.0") << "cluster:a"
                                      << "echo OpenSSH_10.0p2 >&2"
                                      << "cluster: Permission denied";
        QTest::newRow("another ssh") << "cluster:a"
                                     << "true"
                                     << "cluster: Permission denied";
    }

    void aProgramThatIsTooOldSaysWhatIsNeeded()
    {
        QFETCH(QString, address);
        QFETCH(QString, version);
        QFETCH(QString, cause);
        RemoteHost host;
        prompts::useProgram("false");
        const auto back = qScopeGuard([] { prompts::useProgram({}); });
        host.setup.write("mock", "case $1 in -V|version) " + version.toStdString() +
                                     ";; *) echo Permission denied >&2; exit 1;; esac\n");
        for (const char* const name : {"STEPWATCH_SSH", "STEPWATCH_RCLONE"})
            host.setVariable(name, "sh " + host.setup.path("mock"));
        host.setVariable("RCLONE_S3_ENDPOINT", "http://127.0.0.1:1");
        host.setVariable("DISPLAY", "");
        const Location place = Location::named(address.toStdString());
        const std::string message = place.storage().stat(place.path()).error().message;
        QVERIFY2(contains(message, cause.toStdString()), message.c_str());
    }

    void rcloneIsToldTheEndpointOfTheProfile_data()
    {
        QTest::addColumn<QString>("profile");
        QTest::addColumn<QString>("config");
        QTest::addColumn<QString>("expected");
        const auto row = [](const char* name, const char* profile, const char* config, const char* expected) {
            QTest::newRow(name) << profile << config << expected;
        };
        row("none", "", "[default]\nregion = x\n[profile b]\nendpoint_url = http://b", "AWS ");
        row("the default", "", "[default]\r\nendpoint_url=http://a:9000 # ours\r\n", "Other http://a:9000");
        row("a named one", "b", "[default]\nendpoint_url = http://a\n[ profile  \"b\" ]\n  endpoint_url = http://b",
            "Other http://b");
        row("commented out", "", "[default]\n#endpoint_url = http://a", "AWS ");
        row("in the credentials", "keys", "", "Other http://keys");
        row("for S3 alone", "", "[default]\ns3 =\n  endpoint_url = http://s3\nendpoint_url = http://all",
            "Other http://s3");
        row("for another service", "", "[default]\nsts =\n  endpoint_url = http://sts", "AWS ");
        row("in a services section", "b",
            "[profile b]\nservices = s\nendpoint_url = http://all\n[services s]\nsts =\n endpoint_url = http://sts\n"
            "s3 =\n endpoint_url = http://s3",
            "Other http://s3");
        row("switched off", "", "[default]\nendpoint_url = http://a\nignore_configured_endpoint_urls = true", "AWS ");
        row("a missing profile", "b", "[default]", "has no [profile b]");
        row("a missing section", "", "[default]\nservices = s", "has no [services s], which the profile default names");
    }

    /// No rclone is run: one that had not been told would turn to AWS.
    void rcloneIsToldTheEndpointOfTheProfile()
    {
        QFETCH(QString, profile);
        QFETCH(QString, config);
        QFETCH(QString, expected);
        RemoteHost host;
        for (const char* const name :
             {"RCLONE_S3_ENDPOINT", "RCLONE_S3_PROVIDER", "AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_CONFIG_FILE",
              "AWS_SHARED_CREDENTIALS_FILE", "AWS_DEFAULT_PROFILE"})
            host.setVariable(name, "");
        host.setVariable("HOME", host.setup.path());
        host.setVariable("AWS_PROFILE", profile.toStdString());
        host.setup.write(".aws/config", config.toStdString());
        host.setup.write(".aws/credentials", "[keys]\nendpoint_url = http://keys\n");
        const auto told = [] {
            Result<TransportCommand> command = transportCommand({Origin::Kind::S3, "bucket"}, true);
            return command ? command->variables["RCLONE_S3_PROVIDER"] + " " + command->variables["RCLONE_S3_ENDPOINT"]
                           : command.error().message;
        };
        QVERIFY2(told().ends_with(expected.toStdString()), told().c_str());
        host.setVariable("AWS_ENDPOINT_URL", "http://variable");
        QCOMPARE(told(), "Other http://variable");
    }
};

STEPWATCH_TEST(LoginTest)
#include "login_test.moc"
