#include "stepwatch/base/text/text.h"
#include "stepwatch/storage/remote/browsing.h"
#include "stepwatch/storage/remote/prompts.h"
#include "stepwatch/storage/remote/transport.h"
#include "tests/support/files.h"
#include "tests/support/test_registry.h"

#include <QDir>
#include <QScopeGuard>

using namespace stepwatch;
using namespace stepwatch::testing;

class AddressTest : public QObject {
    Q_OBJECT

private slots:

    void hasOneSpelling_data()
    {
        QTest::addColumn<QString>("spelled");
        QTest::addColumn<QString>("onServer");
        const auto row = [](const char* typed, const char* spelled, const char* onServer) {
            QTest::newRow(typed) << spelled << onServer;
        };
        row("cluster:runs/sweep/", "ssh://cluster/~/runs/sweep", "./runs/sweep");
        row("cluster:", "ssh://cluster/~", ".");
        row("me@cluster:~/a/../b", "ssh://me@cluster/~/b", "./b");
        row("cluster:../other", "ssh://cluster/~/../other", "./../other");
        row("cluster:/scratch//a b:c", "ssh://cluster/scratch/a b:c", "/scratch/a b:c");
        row("cluster:-rf", "ssh://cluster/~/-rf", "./-rf");
        row("[::1]:/a", "ssh://[::1]/a", "/a");
        row("[my-host]:/a", "ssh://my-host/a", "/a");
        row("SSH://me@site@login.example:2222/../a", "ssh://me@site@login.example:2222/a", "/a");
        row("ssh://cluster/", "ssh://cluster/", "/");
        row("s3://my-bucket/", "s3://my-bucket", "/");
        row("gs://b/~/a", "gs://b/~/a", "/~/a");
        row("rclone://my store/a/./b", "rclone://my store/a/b", "/a/b");
    }

    void hasOneSpelling()
    {
        QFETCH(QString, spelled);
        QFETCH(QString, onServer);
        const Address address = Address::parse(QTest::currentDataTag()).value();
        QCOMPARE(QString::fromStdString(address.url()), spelled);
        QCOMPARE(QString::fromStdString(address.origin.pathOnServer(address.url())), onServer);
        QCOMPARE(Location::named(address.url()).path(), address.url());
    }

    void aMalformedOneSaysWhy_data()
    {
        QTest::addColumn<QString>("cause");
        QTest::newRow("ssh://-oProxyCommand=x/a") << "cannot start with '-'";
        QTest::newRow("ssh://-l@host/a") << "cannot start with '-'";
        QTest::newRow("-host:a") << "cannot start with '-'";
        QTest::newRow("ssh://$(x)/a") << "is not the name of a host";
        QTest::newRow("ssh://[a%b]/a") << "is not the name of a host";
        QTest::newRow("a;b@host:a") << "is not the name of a user";
        QTest::newRow("ssh://me:secret@host/a") << "password";
        QTest::newRow("ssh:///a") << "host is missing";
        QTest::newRow("ssh://host") << "path is missing";
        QTest::newRow("ssh://host:runs/a") << "'runs' is not a port";
        QTest::newRow("ssh://host:70000/a") << "is not a port";
        QTest::newRow("s3://") << "bucket is missing";
        QTest::newRow("rclone://a,type=local:/etc") << "is not the name of a remote";
        QTest::newRow("https://example/a") << "not https://";
    }

    void aMalformedOneSaysWhy()
    {
        QFETCH(QString, cause);
        const std::string typed = QTest::currentDataTag();
        const std::string message = Location::check(typed).error().message;
        QVERIFY2(contains(message, cause.toStdString()), message.c_str());
        const Location nowhere = Location::named(typed);
        QVERIFY(!nowhere.storage().stat(nowhere.path()) && !nowhere.storage().canWriteIn(nowhere.path()));
    }

    void aLocalPathWithAColonStaysLocal()
    {
        const ScratchFolder folder;
        folder.write("10:30/log.txt", "");
        const auto back = qScopeGuard([before = QDir::currentPath()] { QDir::setCurrent(before); });
        QDir::setCurrent(QString::fromStdString(folder.path()));
        for (const char* const local : {"10:30", "10:30/new", "./host:a", "a/host:b"})
            QVERIFY2(Location::named(local).storage().isLocal(), local);
        QCOMPARE(Location::named("10:31").path(), "ssh://10/~/31");
    }

    void theChildIsGivenNoPathAndWeakensNothing()
    {
        const Origin origin = Address::parse("ssh://me@cluster:22/a").value().origin;
        const std::string asked = joined(transportCommand(origin, true)->words, " ");
        QVERIFY2(asked.ends_with("-p 22 -l me -s -- cluster sftp"), asked.c_str());
        QVERIFY(!containsAny(asked, {"HostKey", "KnownHosts", "BatchMode"}) && contains(asked, "ForwardAgent=no"));
        const TransportCommand unasked = transportCommand(origin, false).value();
        QVERIFY(contains(joined(unasked.words, " "), "BatchMode=yes"));
        QCOMPARE(unasked.variables.at("SSH_ASKPASS"), "false");
        QCOMPARE(transportCommand(Address::parse("gs://b/key").value().origin, true)->words.back(), ":gcs:b");
    }

    void theHostsOfAConfigAreOffered()
    {
        const ScratchFolder folder;
        folder.write("config",
                     "Host alpha *.site !beta # gamma\r\n  HostName real\nInclude more/* config\nhost=\"delta\" alpha");
        folder.write("more/a", "HOST\tepsilon -x n?de\nMatch host zeta\n");
        const std::vector<std::string> recent{"/local", "s3://b/a"};
        QCOMPARE(joined(placesToOffer(recent, folder.path()), " "), "s3://b/a alpha: epsilon: delta:");
        QCOMPARE(addressTypedAs(" alpha ").value(), "ssh://alpha/~");
    }

    void aPromptIsToldByItsWords()
    {
        using prompts::Kind;
        QCOMPARE(prompts::kindOf("Are you sure you want to continue connecting (yes/no/[fingerprint])? ", ""),
                 Kind::Question);
        QCOMPARE(prompts::kindOf("Enter passphrase for key '/k': ", ""), Kind::Passphrase);
        QCOMPARE(prompts::kindOf("(me@host) Verification code: ", ""), Kind::Secret);
        QCOMPARE(prompts::kindOf("Confirm user presence for key", "none"), Kind::Notice);
    }
};

STEPWATCH_TEST(AddressTest)
#include "address_test.moc"
