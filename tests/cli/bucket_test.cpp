#include "tests/record/record_fixtures.h"
#include "tests/support/remote_host.h"

#include <QProcess>

#include <filesystem>

using namespace stepwatch;
using namespace stepwatch::testing;

namespace {

/// While it lives, `s3://bucket` is the folder `bucket`, behind a real rclone and mock_s3.py.
class MockS3 : public RemoteHost {
public:
    explicit MockS3(const QString& allowedPrefix = "")
    {
        m_server.start("python3", {STEPWATCH_SOURCE_DIR "/tests/cli/mock_s3.py", QString::fromStdString(bucket.path()),
                                   allowedPrefix});
        if (!m_server.waitForReadyRead(60'000))
            qFatal("mock_s3.py does not run");
        setVariable("RCLONE_S3_ENDPOINT", "http://127.0.0.1:" + m_server.readLine().trimmed().toStdString());
        setVariable("AWS_ACCESS_KEY_ID", "dummy");
        setVariable("AWS_SECRET_ACCESS_KEY", "dummy");
        setVariable("AWS_EC2_METADATA_DISABLED", "true");
        for (const char* const name : {"AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"})
            setVariable(name, setup.path("no_aws_config"));
        // rclone 1.60 cannot start with a bundle of certificates.
        for (const char* const name : {"AWS_PROFILE", "AWS_CA_BUNDLE"})
            setVariable(name, "");
    }

    ~MockS3() { stop(); }

    void stop()
    {
        m_server.closeWriteChannel();
        m_server.waitForFinished();
    }

private:
    QProcess m_server;
};

/// `stepwatch watch s3://bucket`.
class BucketWatch {
public:
    BucketWatch()
    {
        m_process.setProcessChannelMode(QProcess::MergedChannels);
        m_process.start(STEPWATCH_BIN_DIR "/stepwatch", {"watch", "s3://bucket"});
    }

    ~BucketWatch()
    {
        m_process.terminate();
        m_process.waitForFinished();
    }

    bool comesToSay(std::string_view text)
    {
        return QTest::qWaitFor([&] { return contains(said += m_process.readAll().toStdString(), text); }, 60'000);
    }

    std::string said;

private:
    QProcess m_process;
};

CommandResult lossesIn(const std::string& place)
{
    return runCommand(STEPWATCH_BIN_DIR "/stepwatch", {"export", place, "--layout", "csv"});
}

} // namespace

class BucketTest : public QObject {
    Q_OBJECT

private slots:

    void anUnreadableObjectCostsOnlyItself()
    {
        const MockS3 s3;
        s3.bucket.write("archived/log.jsonl", rows(1, 5));
        s3.bucket.write("healthy/log.jsonl", rows(1, 5));
        BucketWatch watch;
        QVERIFY2(watch.comesToSay("watching 1 run"), watch.said.c_str());
        s3.bucket.append("healthy/log.jsonl", "{\"step\": 6, \"loss\": NaN}\n");
        QVERIFY2(watch.comesToSay("\"healthy\""), watch.said.c_str());
        VERIFY_CONTAINS(watch.said, "archived/log.jsonl: cannot read: the server says: ");
        QVERIFY2(!contains(watch.said, "onnect"), watch.said.c_str());
    }

    void anUploadDuringAReadIsNoOutage_data()
    {
        QTest::addColumn<int>("lastStep");
        QTest::newRow("of the same size") << 50;
        QTest::newRow("longer") << 60;
        QTest::newRow("shorter") << 20;
    }

    void anUploadDuringAReadIsNoOutage()
    {
        QFETCH(int, lastStep);
        MockS3 s3;
        s3.setVariable("STEPWATCH_RCLONE",
                       "echo >> " + s3.setup.path("starts") + "; exec " + qgetenv("STEPWATCH_RCLONE").toStdString());
        s3.bucket.write("a/log.jsonl", rows(1, 50, 1));
        s3.bucket.write("a/log.jsonl.next", rows(1, lastStep, 7));
        const CommandResult result = lossesIn("s3://bucket");
        QCOMPARE(result.errors, "");
        VERIFY_CONTAINS(result.output, "\n20,7");
        QCOMPARE(s3.setup.read("starts"), "\n");
        COMPARE_TEXT(lossesIn("s3://bucket").output, lossesIn(s3.bucket.path()).output);
    }

    void aStoreThatFailsAsAWholeIsALostLink()
    {
        MockS3 s3;
        s3.bucket.write("a/log.jsonl", rows(1, 5));
        BucketWatch watch;
        QVERIFY2(watch.comesToSay("watching 1 run"), watch.said.c_str());
        s3.bucket.write("expired", "");
        QVERIFY2(watch.comesToSay("No connection to bucket: rclone says: ExpiredToken"), watch.said.c_str());
        std::filesystem::remove(s3.bucket.path("expired"));
        QVERIFY2(watch.comesToSay("connected again"), watch.said.c_str());
        watch.said.clear();
        s3.stop();
        QVERIFY2(watch.comesToSay("s3://bucket: "), watch.said.c_str());
        QVERIFY2(!contains(watch.said, "cannot read"), watch.said.c_str());
    }

    void aKeyLimitedToAPrefixReadsWhatItMay_data()
    {
        QTest::addColumn<std::string>("path");
        for (const char* const path : {"team/runs", "team/runs/a", "team/runs/a/log.jsonl"})
            QTest::newRow(path) << std::string(path);
    }

    void aKeyLimitedToAPrefixReadsWhatItMay()
    {
        QFETCH(std::string, path);
        const MockS3 s3("team/runs/");
        s3.bucket.write("team/runs/a/log.jsonl", rows(1, 5));
        const CommandResult result = lossesIn("s3://bucket/" + path);
        COMPARE_TEXT(result.output + result.errors, lossesIn(s3.bucket.path(path)).output);
    }

    void aKeyForAnotherPrefixIsToldSo()
    {
        const MockS3 s3("other/");
        s3.bucket.write("team/a/log.jsonl", rows(1, 5));
        const CommandResult result = lossesIn("s3://bucket/team");
        QCOMPARE(result.status, 1);
        VERIFY_CONTAINS(result.errors, "AccessDenied");
    }
};

STEPWATCH_TEST(BucketTest)
#include "bucket_test.moc"
