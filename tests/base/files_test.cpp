#include "stepwatch/base/os/atomic_file.h"
#include "stepwatch/storage/storage.h"
#include "tests/support/files.h"
#include "tests/support/test_registry.h"

#include <sys/stat.h>

using namespace stepwatch;

class FilesTest : public QObject {
    Q_OBJECT

private slots:
    void theOldFileStaysUntilTheCommit();
    void anAbandonedFileLeavesNothing();
    void aFailedWriteNamesThePathAndLeavesNothing();
    void aNewFileTakesTheUmask();

private:
    const Storage& m_storage = Storage::local();
};

void FilesTest::theOldFileStaysUntilTheCommit()
{
    const testing::ScratchFolder folder;
    folder.write("a", "old");
    auto file = AtomicFile::create(folder.path("a"));
    QVERIFY(file && file->write("ne") && file->write("w"));
    QCOMPARE(folder.read("a").c_str(), "old");
    QVERIFY(file->commit(Durability::Synced));
    QCOMPARE(folder.read("a").c_str(), "new");
    QCOMPARE(m_storage.list(folder.path())->size(), 1U);
}

void FilesTest::anAbandonedFileLeavesNothing()
{
    const testing::ScratchFolder folder;
    QVERIFY(AtomicFile::create(folder.path("a"))->write("half"));
    QVERIFY(m_storage.list(folder.path())->empty());
}

void FilesTest::aFailedWriteNamesThePathAndLeavesNothing()
{
    const testing::ScratchFolder folder;
    folder.write("taken/a", "");
    const auto written = writeFileAtomically(folder.path("taken"), "x", Durability::Cached);
    QVERIFY(!written);
    QVERIFY(written.error().message.starts_with(folder.path("taken") + ": cannot write: "));
    QCOMPARE(m_storage.list(folder.path())->size(), 1U);
}

void FilesTest::aNewFileTakesTheUmask()
{
    const testing::ScratchFolder folder;
    const mode_t before = ::umask(027);
    const auto written = writeFileAtomically(folder.path("new/deep/a"), "x", Durability::Cached);
    ::umask(before);

    struct stat status {};

    QVERIFY(written && ::stat(folder.path("new/deep/a").c_str(), &status) == 0);
    QCOMPARE(status.st_mode & 0777U, 0640U);
}

STEPWATCH_TEST(FilesTest)
#include "files_test.moc"
