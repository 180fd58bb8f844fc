#include "stepwatch/analysis/incidents.h"
#include "stepwatch/base/os/mapped_file.h"
#include "stepwatch/formats/console/line_patterns.h"
#include "stepwatch/runs/watch/folder_runs.h"
#include "stepwatch/storage/remote/copies.h"
#include "tests/support/files.h"
#include "tests/support/made_logs.h"
#include "tests/support/manual_clock.h"
#include "tests/support/memory_storage.h"
#include "tests/support/test_registry.h"

#include <nlohmann/json.hpp>

#include <filesystem>
#include <fstream>

using namespace stepwatch;
using namespace stepwatch::testing;

namespace {

class MeteredStorage : public MemoryStorage {
public:
    using MemoryStorage::MemoryStorage;

    Result<BytesRead> read(const std::string& path, std::uint64_t offset, std::span<char> buffer) const override
    {
        return MemoryStorage::read(path, offset, buffer).map([this](const BytesRead& read) {
            bytesRead += read.count;
            return read;
        });
    }

    mutable std::atomic<std::size_t> bytesRead = 0;
};

struct Site {
    ManualClock clock;
    MeteredStorage storage{clock};
    ScratchFolder cache;
    PatternsPtr patterns;
    int scansForIncidents = 0;

    std::vector<std::filesystem::path> cachedFiles() const
    {
        std::error_code ignored;
        std::vector<std::filesystem::path> files(std::filesystem::directory_iterator(cache.path("files"), ignored), {});
        std::erase_if(files, [](const auto& file) { return file.extension() != ".cached"; });
        std::ranges::sort(files);
        return files;
    }
};

/// One process that has /runs/a open.
class Viewer {
public:
    Viewer(Site& site, bool usesCache, bool oneOff = true)
        : m_folder(
              site.storage, site.clock,
              {.root = "/runs",
               .folder = "/runs/a",
               .oneOff = oneOff,
               .patterns = site.patterns,
               .makeIncidentFinder = [&site] { return ++site.scansForIncidents, defaultIncidentFinder(); },
               .cache = usesCache ? std::optional(CacheSettings{{site.cache.path(), 1U << 30U}, 200}) : std::nullopt})
    {}

    /// All that it can tell.
    std::string poll()
    {
        for (bool everything = true, more = true; more; everything = false) {
            const FolderUpdate update = m_folder.refresh(everything);
            for (const RunPtr& run : update.changed)
                m_runs[run->id] = run;
            m_problems = update.problems.value_or(m_problems);
            more = update.report.more;
        }
        return describe();
    }

    std::string describe() const
    {
        std::string text;
        for (const auto& [id, run] : m_runs) {
            text +=
                fmt::format("{} {} {} {}", run->name, runStateName(run->state), run->step.words, run->config().dump());
            text += describeInFull(run->metrics);
            for (const Incident& incident : *run->incidents)
                text += describeIncident(incident);
            for (const Marker& marker : run->details->markers)
                text += marker.text;
            for (const MediaPtr& series : run->media) {
                for (const MediaItem& item : series->items.all())
                    text += fmt::format("{} {} {} {};", item.place->key, item.step, item.offset, item.checksum);
            }
        }
        for (const Problem& problem : m_problems)
            text += problem.message;
        return text;
    }

private:
    FolderRuns m_folder;
    std::map<std::string, RunPtr> m_runs;
    std::vector<Problem> m_problems;
};

void spoilAFile(const Site& site, std::mt19937& random)
{
    const auto files = site.cachedFiles();
    if (files.empty())
        return;
    const std::filesystem::path& file = files[random() % files.size()];
    const std::size_t place = random() % (std::filesystem::file_size(file) + 1);
    if (const auto how = random() % 4; how == 0)
        std::filesystem::remove(file);
    else if (how == 1)
        std::filesystem::resize_file(file, place);
    else if (how == 2)
        std::ofstream(file, std::ios::app) << "left by a kill";
    else
        std::fstream(file, std::ios::in | std::ios::out).seekp(static_cast<std::streamoff>(place)) << "garbage!";
}

void writeStepFiles(Site& site, int first, int last, int loss)
{
    for (int step = first; step <= last; ++step)
        site.storage.write(fmt::format("/runs/a/metrics_step{}.json", step),
                           fmt::format(R"({{"loss": {}, "a": {}}})", loss, step));
}

} // namespace

class FolderCacheTest : public QObject {
    Q_OBJECT

private slots:

    void itGivesWhatNoCacheGives()
    {
        for (unsigned seed = 0; seed < 15; ++seed) {
            std::mt19937 random(seed);
            Site site;
            MadeLog log(static_cast<MadeLog::Kind>(seed % 5), seed);
            std::string bytes = log.start() + log.rows(300);
            site.storage.write("/runs/a/" + log.name(), bytes);
            for (int turn = 0; turn < 12; ++turn) {
                const auto change = random() % 10;
                if (change == 0 || change == 1)
                    bytes[bytes.find_first_of("12345678", bytes.size() / 2)] += 1;
                if (change == 1 || change == 2 || change == 3)
                    bytes += log.rows(random() % 300);
                if (change == 4)
                    bytes.resize(bytes.size() - random() % 200);
                if (change <= 4)
                    site.storage.write("/runs/a/" + log.name(), bytes);
                if (change == 5 || change == 6)
                    spoilAFile(site, random);
                if (change == 7)
                    site.patterns = site.patterns
                                        ? nullptr
                                        : LinePatterns::compile(
                                              std::vector<std::string>{"step: (?P<step>\\d+).*lr: (?P<rate>\\S+)"})
                                              .value();
                site.clock.advance(random() % 3 == 0 ? 0 : 100);
                QVERIFY2(Viewer(site, true).poll() == Viewer(site, false).poll(),
                         fmt::format("seed {}, turn {}", seed, turn).c_str());
            }
        }
    }

    void aRunAtRestIsNeitherReadNorScannedAgain()
    {
        for (unsigned kind = 0; kind < 5; ++kind) {
            Site site;
            MadeLog log(static_cast<MadeLog::Kind>(kind), 1);
            const std::string bytes = log.start() + log.rows(8000);
            site.storage.write("/runs/a/" + log.name(), bytes);
            site.clock.advance(1e6);
            const std::string first = Viewer(site, true).poll();
            const std::size_t readAtFirst = site.storage.bytesRead.exchange(0);
            QVERIFY(Viewer(site, true).poll() == first);
            QVERIFY(site.storage.bytesRead + bytes.size() * 9 / 10 < readAtFirst);
            QCOMPARE(site.scansForIncidents, 1);
            for (const auto& file : site.cachedFiles())
                QCOMPARE(std::filesystem::status(file).permissions(), static_cast<std::filesystem::perms>(0600));
        }
    }

    void aGrownRunGoesOnFromWhereItWas()
    {
        Site site;
        MadeLog log(MadeLog::Kind::JsonLines, 1);
        site.storage.write("/runs/a/log.jsonl", log.rows(8000));
        Viewer(site, true).poll();
        const std::uintmax_t kept = std::filesystem::file_size(site.cachedFiles().at(0));
        site.storage.append("/runs/a/log.jsonl", log.rows(20));
        QVERIFY(Viewer(site, true).poll() == Viewer(site, false).poll());
        // Parsing it all again would have stored it all again.
        QCOMPARE(std::filesystem::file_size(site.cachedFiles().at(0)), kept);
    }

    void anEditThatAWatcherMissedIsNotKept()
    {
        Site site;
        MadeLog log(MadeLog::Kind::JsonLines, 1);
        std::string bytes = log.rows(1000);
        site.storage.write("/runs/a/log.jsonl", bytes);
        site.clock.advance(100);
        Viewer watcher(site, true, false);
        watcher.poll();
        bytes[bytes.find("\"loss\": 1", bytes.size() / 2) + 8] = '2';
        site.storage.write("/runs/a/log.jsonl", bytes + log.rows(1000));
        site.clock.advance(100);
        watcher.poll();
        QVERIFY(Viewer(site, true).poll() == Viewer(site, false).poll());
    }

    void stepFilesAreEachChecked()
    {
        Site site;
        writeStepFiles(site, 10, 300, 1);
        const std::vector<std::function<void()>> changes{
            [] {}, [&] { writeStepFiles(site, 301, 320, 2); }, [&] { writeStepFiles(site, 50, 50, 3); },
            [&] { writeStepFiles(site, 1, 1, 4); }, [&] { site.storage.remove("/runs/a/metrics_step70.json"); }};
        for (const auto& change : changes) {
            change();
            QVERIFY(Viewer(site, true).poll() == Viewer(site, false).poll());
        }
        site.clock.advance(1e6);
        Viewer(site, true).poll();
        site.storage.bytesRead = 0;
        Viewer(site, true).poll();
        QVERIFY(site.storage.bytesRead < 200);
    }

    void aRewriteThatKeepsTheVersionIsNotMissed_data()
    {
        QTest::addColumn<bool>("isStepFile");
        QTest::addColumn<double>("serverIsBehindBy");
        QTest::newRow("a step file") << true << 0.0;
        QTest::newRow("a log") << false << 0.0;
        QTest::newRow("a log on a server whose clock is behind") << false << 60.0;
    }

    void aRewriteThatKeepsTheVersionIsNotMissed()
    {
        QFETCH(bool, isStepFile);
        QFETCH(double, serverIsBehindBy);
        Site site;
        std::string bytes = isStepFile ? R"({"loss": 1, "a": 300})" : MadeLog(MadeLog::Kind::JsonLines, 1).rows(1000);
        const std::string path = isStepFile ? "/runs/a/metrics_step300.json" : "/runs/a/log.jsonl";
        if (isStepFile)
            writeStepFiles(site, 1, 299, 1);
        site.storage.write(path, bytes);
        site.clock.advance(serverIsBehindBy);
        const std::string before = Viewer(site, true).poll();
        bytes[bytes.find("\"loss\": 1", isStepFile ? 0 : bytes.size() / 2) + 8] = '2';
        site.storage.fillIn(path, bytes);
        const std::string after = Viewer(site, false).poll();
        QVERIFY(after != before && Viewer(site, true).poll() == after);
    }

    void twoViewersShareIt()
    {
        Site site;
        MadeLog log(MadeLog::Kind::Csv, 1);
        site.storage.write("/runs/a/log.csv", log.start() + log.rows(500));
        Viewer first(site, true, false);
        Viewer second(site, true, false);
        for (int turn = 0; turn < 5; ++turn) {
            const std::string expected = Viewer(site, false).poll();
            QVERIFY(first.poll() == expected && second.poll() == expected && Viewer(site, true).poll() == expected);
            site.storage.append("/runs/a/log.csv", log.rows(500));
        }
    }

    void aFileThatIsCutShortUnderAViewerIsReplaced()
    {
        Site site;
        site.storage.write("/runs/a/log.jsonl", MadeLog(MadeLog::Kind::JsonLines, 1).rows(2000));
        Viewer viewer(site, true, false);
        const std::string expected = viewer.poll();
        const std::size_t lostBefore = lostMappings();
        std::filesystem::resize_file(site.cachedFiles().at(0), 0);
        QVERIFY(viewer.describe() != expected && lostMappings() > lostBefore);
        QVERIFY(viewer.poll() == expected);
    }

    void whatAnotherBuildKeptIsNotRead()
    {
        Site site;
        site.storage.write("/runs/a/log.jsonl", MadeLog(MadeLog::Kind::JsonLines, 1).rows(2000));
        site.clock.advance(1e6);
        const std::string expected = Viewer(site, true).poll();
        const Copies copies(CacheFolder(site.cache.path(), 1U << 30U));
        const std::string key = "points of /runs/a";
        const std::string manifest = copies.open(key, false).value().text(0, 1U << 20U);
        copies.keep(key, "x" + manifest);
        QVERIFY(Viewer(site, true).poll() == expected);
        QCOMPARE(site.scansForIncidents, 2);
    }

    void aSmallFolderGetsNone()
    {
        Site site;
        site.storage.write("/runs/a/log.jsonl", MadeLog(MadeLog::Kind::JsonLines, 1).rows(30));
        Viewer(site, true).poll();
        QVERIFY(std::filesystem::is_empty(site.cache.path()));
    }
};

STEPWATCH_TEST(FolderCacheTest)
#include "folder_cache_test.moc"
