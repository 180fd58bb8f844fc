#include "stepwatch/storage/location.h"
#include "stepwatch/storage/remote/copies.h"
#include "stepwatch/storage/remote/database_copy.h"
#include "stepwatch/storage/remote_view.h"
#include "tests/support/remote_host.h"
#include "tests/support/test_registry.h"

#include <csignal>
#include <filesystem>
#include <fstream>
#include <random>

#include <sys/stat.h>

using namespace stepwatch;
using namespace stepwatch::testing;

namespace {

namespace fs = std::filesystem;

std::string noise(std::size_t length, unsigned seed)
{
    std::mt19937 random(seed);
    std::string bytes(length, '\0');
    std::ranges::generate(bytes, [&] { return static_cast<char>(random()); });
    return bytes;
}

void setAge(const std::string& path, int seconds)
{
    fs::last_write_time(path, fs::file_time_type::clock::now() - std::chrono::seconds(seconds));
}

std::shared_ptr<RemoteView> viewOf(const std::string& url)
{
    const std::shared_ptr<RemoteView> view = Location::named(url).storage().viewForReading(url, false);
    view->beginPoll(false);
    return view;
}

/// As a log is read.
std::string streamed(const Storage& storage, const std::string& path)
{
    std::string all;
    std::string piece(256U << 10U, '\0');
    for (std::size_t count = piece.size(); count == piece.size(); all.append(piece, 0, count)) {
        const Result<BytesRead> read = storage.read(path, all.size(), piece);
        if (!read)
            return read.error().message;
        count = read->count;
    }
    return all;
}

} // namespace

class CopiesTest : public QObject {
    Q_OBJECT

private slots:

    void bytesCrossOnce()
    {
        const RemoteHost host;
        const Location holdsTheLink = Location::named(host.url());
        std::string log = noise(6'000'000, 1);
        host.files.write("log", log);
        setAge(host.files.path("log"), 1000);
        QVERIFY(streamed(*viewOf(host.url()), host.url("log")) == log);
        QVERIFY(host.takeBytesSent() - log.size() < 10'000);
        QVERIFY(streamed(*viewOf(host.url()), host.url("log")) == log);
        QCOMPARE(host.takeBytesSent(), 0U);
        // A reader that follows the log asks for its end again, and now and then for its start.
        host.files.append("log", "and more");
        const auto view = viewOf(host.url());
        std::string piece(4096, '\0');
        QCOMPARE(piece.substr(0, view->read(host.url("log"), log.size() - 2, piece)->count),
                 log.substr(log.size() - 2) + "and more");
        QVERIFY(view->read(host.url("log"), 0, piece) && log.starts_with(piece));
        QVERIFY(host.takeBytesSent() < 5'000);
        QCOMPARE(host.logins().size(), 1U);
    }

    void aChangedFileIsNeverServedFromItsCopy_data()
    {
        QTest::addColumn<int>("changedAt");
        QTest::addColumn<int>("growth");
        QTest::addColumn<bool>("isDocument");
        QTest::newRow("the same size") << 50'000 << 0 << false;
        QTest::newRow("shorter") << 50'000 << -10 << false;
        QTest::newRow("longer, with another start") << 5 << 10 << false;
        QTest::newRow("longer, with another old end") << 599'990 << 10 << false;
        QTest::newRow("longer, changed in the middle") << 50'000 << 10 << false;
        QTest::newRow("longer, changed past the first read") << 500'000 << 10 << false;
        QTest::newRow("a longer document, changed in the middle") << 50'000 << 10 << true;
    }

    void aChangedFileIsNeverServedFromItsCopy()
    {
        QFETCH(int, changedAt);
        QFETCH(int, growth);
        QFETCH(bool, isDocument);
        const RemoteHost host;
        const Location holdsTheLink = Location::named(host.url());
        std::string bytes = noise(600'000, 2);
        host.files.write("a", bytes);
        setAge(host.files.path("a"), 1000);
        QVERIFY(streamed(*viewOf(host.url()), host.url("a")) == bytes);
        bytes[changedAt] ^= 1;
        bytes.resize(bytes.size() + growth);
        host.files.write("a", bytes);
        setAge(host.files.path("a"), 500);
        const auto view = viewOf(host.url());
        const std::string asLog = streamed(*view, host.url("a"));
        QVERIFY((isDocument ? readWholeFile(*view, host.url("a"), 1U << 20U).value().bytes : asLog) == bytes);
        // The copy has been mended.
        host.takeBytesSent();
        QVERIFY(streamed(*viewOf(host.url()), host.url("a")) == bytes);
        QCOMPARE(host.takeBytesSent(), 0U);
    }

    void aRewriteWithinTheSecondIsNeverServedFromItsCopy_data()
    {
        QTest::addColumn<int>("size");
        QTest::addColumn<int>("age");
        QTest::newRow("a long log") << 600'000 << 0;
        QTest::newRow("the server's clock is behind") << 100 << 60;
        QTest::newRow("the server's clock is ahead") << 600'000 << -60;
    }

    void aRewriteWithinTheSecondIsNeverServedFromItsCopy()
    {
        QFETCH(int, size);
        QFETCH(int, age);
        const RemoteHost host;
        const Location holdsTheLink = Location::named(host.url());
        const auto time = fs::file_time_type::clock::now() - std::chrono::seconds(age);
        for (const unsigned seed : {1U, 2U}) {
            host.files.write("a", noise(size, seed));
            fs::last_write_time(host.files.path("a"), time);
            QVERIFY(streamed(*viewOf(host.url()), host.url("a")) == noise(size, seed));
        }
    }

    void anyReadGivesWhatTheFileHas()
    {
        const RemoteHost host;
        const std::array views{viewOf(host.url()), viewOf(host.url())};
        std::mt19937 random(7);
        std::string bytes = noise(300'000, 5);
        for (int turn = 0; turn < 60; ++turn) {
            if (random() % 2 == 0)
                bytes[random() % bytes.size()] ^= 1;
            bytes = random() % 6 == 0 ? bytes.substr(0, 1 + random() % bytes.size())
                                      : bytes + noise(random() % 3 * 40'000, random());
            host.files.write("a", bytes);
            setAge(host.files.path("a"), turn % 2 == 0 ? 10'000 - 10 * turn : -10 * turn);
            for (int reads = 0; reads < 4; ++reads) {
                const RemoteView& view = *views.at(random() % 2);
                view.beginPoll(false);
                const std::size_t offset = random() % 3 == 0 ? 0 : random() % bytes.size();
                std::string piece(1 + random() % 200'000, '\0');
                const std::string expected = bytes.substr(offset, piece.size());
                piece.resize(view.read(host.url("a"), offset, piece)->count);
                QVERIFY2(piece == expected, std::to_string(turn).c_str());
            }
        }
    }

    void twoWritesInOneSecondAreToldApart()
    {
        const RemoteHost host;
        const auto view = viewOf(host.url());
        host.files.write("status", "one");
        // Ahead of this machine's clock, so that it is new however slow the test is.
        setAge(host.files.path("status"), -3600);
        const auto time = fs::last_write_time(host.files.path("status"));
        const std::uint64_t version = view->stat(host.url("status"))->version;
        QCOMPARE(streamed(*view, host.url("status")), "one");
        host.files.write("status", "two");
        fs::last_write_time(host.files.path("status"), time);
        QCOMPARE(streamed(*viewOf(host.url()), host.url("status")), "two");
        view->beginPoll(false);
        QVERIFY(view->stat(host.url("status"))->version != version);
        QCOMPARE(streamed(*view, host.url("status")), "two");
    }

    void theCacheIsNeverNeeded_data()
    {
        QTest::addColumn<QString>("script");
        QTest::newRow("deleted") << "rm -r $0";
        QTest::newRow("a flipped byte")
            << "for f in $0/files/*.cached; do printf x | dd of=$f bs=1 seek=200000 conv=notrunc; done";
        QTest::newRow("a damaged header")
            << "for f in $0/files/*.cached; do printf x | dd of=$f bs=1 seek=41 conv=notrunc; done";
        QTest::newRow("cut short") << "truncate -s 1000 $0/files/*.cached";
        QTest::newRow("a file in its place") << "rm -r $0; touch $0";
    }

    void theCacheIsNeverNeeded()
    {
        QFETCH(QString, script);
        RemoteHost host;
        const Location holdsTheLink = Location::named(host.url());
        const std::string log = noise(700'000, 3);
        host.files.write("log", log);
        setAge(host.files.path("log"), 1000);
        QVERIFY(streamed(*viewOf(host.url()), host.url("log")) == log);
        QCOMPARE(fs::status(host.setup.path("cache")).permissions(), fs::perms::owner_all);
        QCOMPARE(runCommand("sh", {"-c", script.toStdString(), host.setup.path("cache")}).status, 0);
        QVERIFY(streamed(*viewOf(host.url()), host.url("log")) == log);
        host.setVariable("STEPWATCH_CACHE", "off");
        QVERIFY(streamed(*viewOf(host.url()), host.url("log")) == log);
    }

    void theCacheKeepsToItsLimitAndLosesTheOldestFirst()
    {
        const ScratchFolder folder;
        const CacheFolder cache(folder.path("cache"), 1U << 20U);
        const Copies copies(cache);
        folder.write("cache/files/notes.txt", "the user's own");
        for (int i = 0; i < 100; ++i) {
            const std::string key = "../../" + std::to_string(i);
            copies.keep(key, noise(30'000, 4));
            setAge(cache.fileFor(key), 1000 - i);
            QVERIFY(copies.open("../../0", false) && cache.use().bytes <= cache.limit());
        }
        QVERIFY(copies.open("../../99", false) && !copies.open("../../1", false));
        QVERIFY(cache.clear() && cache.use().files == 0);
        QCOMPARE(folder.read("cache/files/notes.txt"), "the user's own");
    }

    void aListingFollowsLinksAndOpensNoFifo()
    {
        const RemoteHost host;
        for (int i = 0; i < 450; ++i)
            host.files.write("run/" + std::to_string(i), std::to_string(i));
        fs::create_directory_symlink("run", host.files.path("latest"));
        fs::create_symlink("nothing", host.files.path("broken"));
        ::mkfifo(host.files.path("fifo").c_str(), 0600);
        const auto view = viewOf(host.url());
        std::map<std::string, std::pair<FileKind, bool>> kinds;
        const std::vector<FolderEntry> top = view->list(host.url()).value();
        for (const FolderEntry& entry : top)
            kinds[entry.name] = {entry.kind, entry.isLink};
        QVERIFY(kinds == (decltype(kinds){{"run", {FileKind::Folder, false}},
                                          {"latest", {FileKind::Folder, true}},
                                          {"broken", {FileKind::Missing, true}},
                                          {"fifo", {FileKind::Other, false}}}));
        QCOMPARE(view->stat(host.url("latest"))->identity, view->stat(host.url("run"))->identity);
        QCOMPARE(view->stat("ssh://cluster/~/run")->identity, view->stat(host.url("run"))->identity);
        QCOMPARE(streamed(*view, host.url("fifo")), "");
        std::vector<FileRange> ranges;
        const std::vector<FolderEntry> inRun = view->list(host.url("run")).value();
        for (const FolderEntry& entry : inRun)
            ranges.push_back({host.url("run/" + entry.name), 0, 100});
        const std::vector<FileBytes> answers = view->readBatch(ranges);
        QCOMPARE(answers.size(), 450U);
        for (std::size_t i = 0; i < answers.size(); ++i)
            QCOMPARE(host.url("run/" + answers[i].bytes), ranges[i].path);
    }

    void aReadOutlastsAKilledLinkOrSaysThatItDidNot()
    {
        const RemoteHost host;
        host.files.write("a", "1");
        host.files.write("b", "2");
        const auto view = viewOf(host.url());
        QCOMPARE(view->stat(host.url())->kind, FileKind::Folder);
        host.signalLinks(SIGKILL);
        QCOMPARE(streamed(*view, host.url("a")), "1");
        QVERIFY(host.logins().at(1).find("BatchMode=yes") != std::string::npos && !view->wasCutOff());
        host.setReachable(false);
        host.signalLinks(SIGKILL);
        QCOMPARE(streamed(*view, host.url("b")), "no connection to cluster: ssh: Network is unreachable");
        QVERIFY(view->wasCutOff());
    }

    void aFileIsReplacedOnlyIfItIsUnchanged()
    {
        const RemoteHost host;
        const Location place = Location::named("cluster:new/er/a");
        Storage& storage = place.storage();
        QVERIFY(storage.replaceIfUnchanged(place.path(), 0, "one") == true);
        QVERIFY(storage.replaceIfUnchanged(place.path(), 0, "two") == false);
        const FileBytes seen = readWholeFile(storage, place.path(), 100).value();
        // Someone else, within the same second.
        const auto time = fs::last_write_time(host.files.path("new/er/a"));
        host.files.write("new/er/a", "six");
        fs::last_write_time(host.files.path("new/er/a"), time);
        QVERIFY(storage.replaceIfUnchanged(place.path(), seen.info.version, "two") == false);
        QCOMPARE(readWholeFile(storage, place.path(), 100)->bytes, "six");
        QVERIFY(storage.replaceIfUnchanged(place.path(), seen.info.version, "ten") == true);
        QCOMPARE(host.files.read("new/er/a"), "ten");
        QCOMPARE(storage.list("ssh://cluster/~/new/er")->size(), 1U);
    }

    void aDatabaseThatChangedUnderItsCopyIsNoticed()
    {
        const auto marks = [](const char* header, char logSalt, const char* journal) {
            return DatabaseMarks{
                FileBytes{header, {}}, {std::string(logSalt == 0 ? 0 : 32, logSalt), {}}, {journal, {}}};
        };
        QVERIFY(copyIsConsistent(marks("a", 0, ""), marks("a", 0, "")));
        QVERIFY(!copyIsConsistent(marks("a", 0, ""), marks("b", 0, "")));
        QVERIFY(!copyIsConsistent(marks("a", 0, ""), marks("a", 0, "\xD9")));
        QVERIFY(copyIsConsistent(marks("a", 1, ""), marks("b", 1, "")));
        QVERIFY(!copyIsConsistent(marks("a", 1, ""), marks("a", 2, "")));
    }
};

STEPWATCH_TEST(CopiesTest)
#include "copies_test.moc"
