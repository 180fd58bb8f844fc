#include "stepwatch/base/os/parallel.h"
#include "stepwatch/base/os/platform.h"
#include "stepwatch/engine/loaded_request.h"
#include "stepwatch/runs/library.h"
#include "stepwatch/runs/watch/folder_pacing.h"
#include "tests/runs/run_fixtures.h"
#include "tests/runs/viewing.h"
#include "tests/runs/watch/shelf.h"
#include "tests/support/files.h"
#include "tests/support/memory_storage.h"
#include "tests/support/test_registry.h"

#include <QScopeGuard>

#include <filesystem>

#include <sys/stat.h>

using namespace stepwatch;
using namespace stepwatch::testing;

namespace {

namespace fs = std::filesystem;

/// Moves a millisecond each time it is read. No poll falls due in a short test, however loaded the machine is.
class CreepingClock : public Clock {
public:
    double steady() const override { return 1 + 0.001 * ++m_readings; }

private:
    mutable std::atomic<int> m_readings = 0;
};

/// Throws when one folder is listed.
class ThrowingStorage : public MemoryStorage {
public:
    std::atomic<bool> throws = true;
    bool lacksMemory = false;

    Result<std::vector<FolderEntry>> list(const std::string& folder, const NameTest& isOfNoInterest) const override
    {
        if (throws && folder == "/runs/bad")
            lacksMemory ? throw std::bad_alloc() : throw std::length_error("too long");
        return MemoryStorage::list(folder, isOfNoInterest);
    }
};

QString namesIn(const std::vector<std::string>& roots)
{
    QStringList names;
    for (const RunPtr& run : LoadedRequest::of({}, loadRuns(roots).runs).runs)
        names << QString::fromStdString(run->name);
    return names.join(' ');
}

bool hasFileEvents()
{
    return platform::FileEvents().watch(ScratchFolder().path()) >= 0;
}

} // namespace

class LibraryTest : public QObject {
    Q_OBJECT

private slots:

    void namesRunsByTheirPathBelowTheRoot()
    {
        const ScratchFolder folder;
        for (const std::string run : {"x/run10", "x/run2", "x/sweep/lr", "y/run2"})
            folder.write(run + "/log.jsonl", rows(1, 2));
        QCOMPARE(namesIn({folder.path("x")}), "run2 run10 sweep/lr");
        QCOMPARE(namesIn({folder.path("x/run2")}), "run2");
        QCOMPARE(namesIn({folder.path("x/run2/log.jsonl")}), "log");
        QCOMPARE(namesIn({folder.path("x"), folder.path("y")}), "run10 sweep/lr x/run2 y/run2");
    }

    void followsLinksToEachRealFolderOnce()
    {
        const ScratchFolder folder;
        for (const std::string run : {"root/real", "root/.store/hidden", "outside", "neighbour"})
            folder.write(run + "/log.jsonl", rows(1, 2));
        for (const auto& [link, target] : {std::pair("root/latest", "real"),
                                           {"root/linked", "../outside"},
                                           {"root/kept", ".store/hidden"},
                                           {"root/real/up", ".."},
                                           {"root/above", ".."},
                                           {"root/itself", "itself"},
                                           {"outside/again", "."}})
            fs::create_symlink(target, folder.path(link));
        QCOMPARE(namesIn({folder.path("root")}), "kept linked real");
    }

    void passesOverWhatIsNoLog()
    {
        const ScratchFolder folder;
        folder.write("a/log.jsonl", rows(1, 2));
        QCOMPARE(::mkfifo(folder.path("a/train.log").c_str(), 0600), 0);
        fs::create_symlink("/dev/zero", folder.path("a/metrics.csv"));
        folder.write("a/weights", "\1\2\3\4\5");
        fs::resize_file(folder.path("a/weights"), 1U << 30U);
        CountingStorage storage(Storage::local());
        Shelf shelf({}, storage);
        QCOMPARE(shelf.load(folder.path()), "a: 1-2=1");
        QCOMPARE(outline(shelf.library.problems()), "");
        QVERIFY(storage.bytes < 1'000'000);
    }

    void saysWhyARootHasNoRuns_data()
    {
        QTest::addColumn<QString>("name");
        QTest::addColumn<QString>("cause");
        QTest::newRow("a missing path") << "missing"
                                        << "no such file or folder";
        QTest::newRow("a folder with no runs") << "notes"
                                               << "no runs found";
        QTest::newRow("a file with no metrics") << "notes/todo.txt"
                                                << "no metrics found";
        QTest::newRow("an empty file") << "notes/empty.jsonl"
                                       << "the file is empty";
        QTest::newRow("a FIFO") << "pipe"
                                << "neither a folder nor a plain file";
    }

    void saysWhyARootHasNoRuns()
    {
        QFETCH(QString, name);
        QFETCH(QString, cause);
        const ScratchFolder folder;
        folder.write("good/log.jsonl", rows(1, 2));
        folder.write("notes/todo.txt", "buy milk\n");
        folder.write("notes/empty.jsonl", "");
        QCOMPARE(::mkfifo(folder.path("pipe").c_str(), 0600), 0);
        const std::string path = folder.path(name.toStdString());
        const LoadedRuns loaded = loadRuns(std::vector{path, folder.path("good")});
        QCOMPARE(loaded.runs.size(), 1U);
        QCOMPARE(loaded.problems.size(), 1U);
        QCOMPARE(loaded.problems[0].kind == Problem::Kind::Missing, name == "missing");
        QCOMPARE(loaded.problems[0].kind == Problem::Kind::NoRuns, name == "notes");
        QVERIFY2(outline(loaded.problems).startsWith(QString::fromStdString(path) + ": " + cause),
                 qPrintable(outline(loaded.problems)));
    }

    void viewingWritesNothing()
    {
        const ScratchFolder folder;
        folder.write("a/" + stepFile(1), lossOf(1));
        folder.write("a/step1/config.json", "{}");
        folder.write("b/log.jsonl", rows(1, 2) + "{\"st");
        const auto versions = [&] {
            std::map<std::string, std::uint64_t> byPath;
            for (const auto& entry : fs::recursive_directory_iterator(folder.path()))
                byPath[entry.path()] = Storage::local().stat(entry.path())->version;
            return byPath;
        };
        const auto before = versions();
        QCOMPARE(Shelf().load(folder.path()), "a: 1=1; b: 1-2=1");
        QCOMPARE(versions(), before);
    }

    void followsTheTree_data()
    {
        QTest::addColumn<bool>("events");
        QTest::newRow("by events alone") << true;
        QTest::newRow("by polling alone") << false;
    }

    void followsTheTree()
    {
        QFETCH(bool, events);
        const ScratchFolder folder;
        if (events && !hasFileEvents())
            QSKIP("This back end has no file events.");
        folder.write("a/log.jsonl", rows(1, 1));
        const CreepingClock creeping;
        Shelf shelf({.fileEvents = events, .clock = events ? &creeping : &Clock::system()});
        QCOMPARE(shelf.load(folder.path()), "a: 1=1");

        folder.append("a/log.jsonl", rows(2, 2));
        folder.write("sweep/b/" + stepFile(1), lossOf(1));
        EVENTUALLY(shelf.runs(), "a: 1-2=1; sweep/b: 1=1");

        fs::rename(folder.path("sweep"), folder.path("moved"));
        fs::remove_all(folder.path("a"));
        EVENTUALLY(shelf.runs(), "a (gone): 1-2=1; moved/b: 1=1");

        folder.write("moved/b/" + stepFile(2), lossOf(1));
        folder.write("a/log.jsonl", rows(1, 3, 2));
        EVENTUALLY(shelf.runs(), "a: 1-3=2; moved/b: 1-2=1");

        fs::rename(folder.path("a"), folder.path("old"));
        folder.write("a/log.jsonl", rows(1, 4, 3));
        EVENTUALLY(shelf.runs(), "a: 1-4=3; moved/b: 1-2=1; old: 1-3=2");

        folder.write(".staging/" + stepFile(7), lossOf(7));
        fs::remove_all(folder.path("moved/b"));
        fs::rename(folder.path(".staging"), folder.path("moved/b"));
        EVENTUALLY(shelf.runs(), "a: 1-4=3; moved/b: 7=7; old: 1-3=2");
        QCOMPARE(outline(shelf.library.problems()), "");
    }

    void findsARootThatAppearsLater()
    {
        const ScratchFolder folder;
        Shelf shelf;
        QCOMPARE(shelf.load(folder.path("a")), "");
        folder.write("a/log.jsonl", rows(1, 1));
        EVENTUALLY(shelf.runs(), "a: 1=1");
        EVENTUALLY(outline(shelf.library.problems()), "");
    }

    void aNewPointCostsItsOwnSize()
    {
        if (!hasFileEvents())
            QSKIP("This back end has no file events.");
        const ScratchFolder folder;
        folder.write("a/log.jsonl", rows(1, 20000));
        for (int step = 1; step <= 50; ++step)
            folder.write("b/" + stepFile(step), lossOf(1));
        const CreepingClock clock;
        CountingStorage storage(Storage::local());
        Shelf shelf({.clock = &clock}, storage);
        QCOMPARE(shelf.load(folder.path()), "a: 1-20000=1; b: 1-50=1");
        storage.listings = 0;
        storage.bytes = 0;
        folder.append("a/log.jsonl", rows(20001, 20001));
        folder.write("b/" + stepFile(51), lossOf(1));
        EVENTUALLY(shelf.runs(), "a: 1-20001=1; b: 1-51=1");
        QCOMPARE(storage.listings.load(), 0);
        QVERIFY(storage.bytes < rows(1, 20000).size() / 10);
    }

    void overlappingRootsShowARunOnce()
    {
        if (!hasFileEvents())
            QSKIP("This back end has no file events.");
        const ScratchFolder folder;
        folder.write("sweep/a/log.jsonl", rows(1, 1));
        const CreepingClock clock;
        Shelf shelf({.clock = &clock});
        QCOMPARE(shelf.load(folder.path("sweep")), "a: 1=1");
        QCOMPARE(shelf.load(folder.path()), "a: 1=1");
        QCOMPARE(outline(shelf.library.problems()), "");
        shelf.library.close(folder.path("sweep"));
        EVENTUALLY(shelf.runs(), "sweep/a: 1=1");
        shelf.library.close(folder.path());
        EVENTUALLY(shelf.runs(), "");
    }

    void aRootCanBeOpenedAgainAtOnce()
    {
        const ScratchFolder folder;
        folder.write("a/log.jsonl", rows(1, 1));
        Shelf shelf;
        for (int round = 0; round < 100; ++round) {
            shelf.library.close(folder.path("a"));
            QCOMPARE(shelf.load(folder.path("a")), "a: 1=1");
        }
    }

    void cancellingKeepsWhatIsLoaded()
    {
        MemoryStorage storage;
        storage.write("/runs/a/log.jsonl", rows(1, 1));
        storage.write("/runs/slow/log.jsonl", rows(1, 1));
        storage.hang("/runs/slow");
        Shelf shelf({}, storage);
        const auto recovery = qScopeGuard([&] { storage.recover(); });
        shelf.open("/runs");
        EVENTUALLY(shelf.library.progress().foldersLoaded, 2U);
        QVERIFY(shelf.library.progress().loading());
        shelf.library.cancelLoading();
        QVERIFY(!shelf.library.progress().loading());
        QCOMPARE(shelf.runs(), "a: 1=1");
        QVERIFY(outline(shelf.library.problems()).startsWith("/runs: loading was cancelled"));
        storage.recover();
        shelf.open("/runs");
        EVENTUALLY(shelf.runs(), "a: 1=1; slow: 1=1");
        QCOMPARE(outline(shelf.library.problems()), "");
    }

    void aHungRootStallsOnlyItselfAndCanBeClosed()
    {
        MemoryStorage storage;
        for (std::size_t i = 0; i <= workerCount(); ++i)
            storage.write("/hung/" + std::to_string(i) + "/log.jsonl", rows(1, 1));
        storage.write("/fine/log.jsonl", rows(1, 1));
        Shelf shelf({.fileEvents = false}, storage);
        const auto recovery = qScopeGuard([&] { storage.recover(); });
        QVERIFY(shelf.load("/hung").startsWith("0: 1=1"));
        storage.hang("/hung");
        EVENTUALLY(storage.hungCalls(), workerCount());
        QVERIFY(shelf.load("/fine").endsWith("fine: 1=1"));
        shelf.library.close("/hung");
        storage.append("/fine/log.jsonl", rows(2, 2));
        EVENTUALLY(shelf.runs(), "fine: 1-2=1");
    }

    void anExceptionInAWorkerCostsOneFolder_data()
    {
        QTest::addColumn<bool>("lacksMemory");
        QTest::addColumn<QString>("problem");
        QTest::newRow("memory") << true << "/runs/bad: there is not enough memory to read it";
        QTest::newRow("any other") << false << "/runs/bad: reading it failed: too long";
    }

    void anExceptionInAWorkerCostsOneFolder()
    {
        QFETCH(bool, lacksMemory);
        ThrowingStorage storage;
        storage.lacksMemory = lacksMemory;
        for (const std::string run : {"bad", "good"})
            storage.write("/runs/" + run + "/log.jsonl", rows(1, 1));
        Shelf shelf({}, storage);
        QCOMPARE(shelf.load("/runs"), "good: 1=1");
        QTEST(outline(shelf.library.problems()), "problem");
        storage.throws = false;
        shelf.open("/runs");
        EVENTUALLY(shelf.runs(), "bad: 1=1; good: 1=1");
        QCOMPARE(outline(shelf.library.problems()), "");
    }

    void anExceptionInAListenerIsAProblem()
    {
        const ScratchFolder folder;
        folder.write("a/log.jsonl", rows(1, 1));
        Library library({}, {.runChanged = [](const RunPtr&) { throw std::bad_alloc(); }});
        library.open(Location::named(folder.path()));
        QVERIFY(library.waitUntilLoaded(60));
        QCOMPARE(library.problems().at(0).kind, Problem::Kind::OutOfMemory);
    }

    void aLongScanForIncidentsStallsNoOtherRun()
    {
        const ScratchFolder folder;
        folder.write("slow/log.jsonl", rows(1, 1));
        folder.write("quick/log.jsonl", rows(1, 1));
        std::atomic<bool> isScanning = false;
        std::atomic<bool> mayEnd = false;
        const IncidentFinder finder = [&](const Run& run) {
            if (run.name == "slow") {
                isScanning = true;
                mayEnd.wait(false);
            }
            return std::vector<Incident>();
        };
        Shelf shelf({.makeIncidentFinder = [&] { return finder; }});
        const auto ending = qScopeGuard([&] {
            mayEnd = true;
            mayEnd.notify_all();
        });
        shelf.open(folder.path("slow"));
        EVENTUALLY(isScanning.load(), true);
        shelf.open(folder.path("quick"));
        EVENTUALLY(shelf.runs(), "quick: 1=1");
    }

    void eachRootHasItsOwnStorage()
    {
        const auto far = std::make_shared<MemoryStorage>();
        far->write("/far/a/log.jsonl", rows(1, 1));
        const ScratchFolder folder;
        folder.write("b/log.jsonl", rows(1, 2));
        Shelf shelf;
        shelf.library.open({far, "/far"});
        QCOMPARE(shelf.load(folder.path()), "a: 1=1; b: 1-2=1");
    }

    void pollsByHowLivelyAFolderIs_data()
    {
        QTest::addColumn<PollFacts>("facts");
        QTest::addColumn<double>("seconds");
        QTest::newRow("live") << PollFacts{.live = true, .files = 10000, .quietFor = 100} << 0.8;
        QTest::newRow("quiet for a while") << PollFacts{.quietFor = 100} << 10.0;
        QTest::newRow("quiet for days") << PollFacts{.quietFor = 1e6} << 50.0;
        QTest::newRow("slow to list") << PollFacts{.live = true, .pollCost = 0.5} << 5.0;
        QTest::newRow("large, with events") << PollFacts{.live = true, .sendsEvents = true, .files = 10000} << 50.0;
    }

    void pollsByHowLivelyAFolderIs()
    {
        QFETCH(PollFacts, facts);
        QTEST(pollInterval(facts), "seconds");
    }

    void aPollThatOvertakesAnEventDoesNotDoubtEvents()
    {
        Viewing viewing(Files{{"log.jsonl", rows(1, 9)}});
        for (int file = 0; file < 2001; ++file)
            viewing.storage.write("/runs/a/" + std::to_string(file) + ".png", "");
        viewing.poll();
        const FolderUpdate growth{.grew = true};
        for (const bool isHeard : {true, false}) {
            FolderPacing pacing(0);
            pacing.endPoll(pacing.beginPoll(1, false), {}, &viewing.folder, 1);
            pacing.noteEvent("log.jsonl", 1.1);
            pacing.endPoll(pacing.beginPoll(1.1, true), growth, &viewing.folder, 1.1);
            const FolderPacing::Poll poll = pacing.beginPoll(2, true);
            if (isHeard)
                pacing.noteEvent("log.jsonl", 2.1);
            pacing.endPoll(poll, growth, &viewing.folder, 2.2);
            QVERIFY(poll.everything);
            QCOMPARE(pacing.beginPoll(20, true).everything, !isHeard);
        }
    }

    void manyGrowingFoldersTakeTurnsAndOneDoesNotWait()
    {
        const auto waitOfTheLast = [](int folders) {
            PollRateLimiter budget;
            double turn = 0;
            for (int folder = 0; folder < folders; ++folder)
                turn = budget.takeTurn(100);
            FolderPacing pacing(0);
            pacing.endPoll(pacing.beginPoll(1, false), {}, nullptr, 1);
            pacing.waitUntil(turn);
            pacing.endPoll(pacing.beginPoll(100, true), {.grew = true}, nullptr, 100);
            return std::lround(1000 * (pacing.noteEvent("log.jsonl", 100) - 100));
        };
        QCOMPARE(waitOfTheLast(1), 15);
        QCOMPARE(waitOfTheLast(60), 300);
        QCOMPARE(waitOfTheLast(5000), 500);
    }
};

STEPWATCH_TEST(LibraryTest)
#include "library_test.moc"
