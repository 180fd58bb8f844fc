#include "stepwatch/base/text/numbers.h"
#include "tests/record/record_fixtures.h"
#include "tests/support/database_writer.h"
#include "tests/support/remote_host.h"

using namespace stepwatch;
using namespace stepwatch::testing;

namespace {

constexpr std::int64_t smallDiskKibibytes = 40 * 1024;
constexpr std::int64_t smallDiskInodes = 200;

/// Exports `place` with the cache and the temporary folder on a disk of its own, of which `freeKibibytes` are free. The
/// standard error ends with the kibibytes and the inodes that are left.
CommandResult exportBesideSmallDisk(const ScratchFolder& mount, const std::string& place, std::int64_t freeKibibytes)
{
    const std::string script =
        fmt::format("mount -t tmpfs -o size={}k,nr_inodes={} none $0 && fallocate -l {}k $0/full && "
                    "STEPWATCH_CACHE=$0/cache TMPDIR=$0 \"$@\" && df -k --output=avail,iavail $0 | tail -1 >&2",
                    smallDiskKibibytes, smallDiskInodes, smallDiskKibibytes - freeKibibytes);
    return runCommand("unshare",
                      {"-rm", "sh", "-c", script, mount.path(), STEPWATCH_BIN_DIR "/stepwatch", "export", place});
}

} // namespace

class DiskReserveTest : public QObject {
    Q_OBJECT

private slots:

    void initTestCase()
    {
        const ScratchFolder mount;
        if (runCommand("unshare", {"-rm", "mount", "-t", "tmpfs", "none", mount.path()}).status != 0)
            QSKIP("This user may not mount a small disk.");
    }

    void viewingLeavesTheReserveAndStillWorks_data()
    {
        QTest::addColumn<std::string>("kind");
        QTest::addColumn<bool>("isRemote");
        QTest::newRow("a long remote log") << std::string("log") << true;
        QTest::newRow("the points of a local log") << std::string("log") << false;
        QTest::newRow("more remote files than inodes") << std::string("steps") << true;
        QTest::newRow("a remote database") << std::string("database") << true;
    }

    void viewingLeavesTheReserveAndStillWorks()
    {
        QFETCH(std::string, kind);
        QFETCH(bool, isRemote);
        const RemoteHost host;
        if (kind == "log")
            host.bucket.write("runs/a/log.jsonl", rows(1, 300'000));
        for (int step = 1; kind == "steps" && step <= 300; ++step)
            host.bucket.write("runs/a/" + stepFile(step), lossOf(step));
        if (kind == "database") {
            host.bucket.write("runs/project.db", "");
            DatabaseWriter(host.bucket.path("runs/project.db"), "DELETE")
                .run("CREATE TABLE metrics (id INTEGER PRIMARY KEY, timestamp TEXT, run_name TEXT, step INTEGER, "
                     "metrics "
                     "TEXT); INSERT INTO metrics VALUES (NULL, '', 'r', 1, '{\"loss\": 1}'); "
                     "CREATE TABLE padding AS SELECT zeroblob(5000000)");
        }
        const CommandResult expected = runCommand(
            "env", {"STEPWATCH_CACHE=off", STEPWATCH_BIN_DIR "/stepwatch", "export", host.bucket.path("runs")});
        QCOMPARE(expected.status, 0);
        const CommandResult result =
            exportBesideSmallDisk(host.files, isRemote ? "rclone://store/runs" : host.bucket.path("runs"), 4096);
        QVERIFY2(result.status == 0 && result.output == expected.output, result.errors.c_str());
        const std::string_view left = trimmed(result.errors);
        QVERIFY2(parseInteger(left.substr(0, left.find(' '))) >= smallDiskKibibytes / 20, result.errors.c_str());
        QVERIFY2(parseInteger(left.substr(left.rfind(' ') + 1)) >= smallDiskInodes / 40, result.errors.c_str());
    }
};

STEPWATCH_TEST(DiskReserveTest)
#include "disk_reserve_test.moc"
