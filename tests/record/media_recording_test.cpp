#include "stepwatch/analysis/run_policy.h"
#include "stepwatch/formats/media/item_reader.h"
#include "stepwatch/record/recorder.h"
#include "stepwatch/runs/library.h"
#include "tests/support/files.h"
#include "tests/support/media_files.h"
#include "tests/support/test_registry.h"

#include <nlohmann/json.hpp>

#include <filesystem>

using namespace stepwatch;
using namespace stepwatch::testing;

namespace {

MediaContent lastContent(const Run& run, const MediaName& name)
{
    return readItems(name.kind, run.findMedia(name)->items.all()).back().value();
}

} // namespace

class MediaRecordingTest : public QObject {
    Q_OBJECT

private slots:

    void theFourKindsComeBackAsTheyWereLogged()
    {
        const ScratchFolder folder;
        const std::string longText(100'000, 'x');
        std::vector<std::string> warnings;
        const auto recorder =
            Recorder::open(folder.path(), {.metrics = {.rank = 0},
                                           .onWarning = [&](const std::string& text) { warnings.push_back(text); }})
                .value();
        recorder->logImage("../p", bitmap(2, 2, 7), 1, "two by two");
        recorder->logImage("bad", "no picture", 1);
        recorder->logHistogram("h", {0, 1, 1, 64, notANumber}, 1);
        recorder->logText("t", longText, 1);
        recorder->logTable("rows", {"a", "b"}, Json::array({Json::array({"x", 1.5})}), 1);
        recorder->logTable("ragged", {"a"}, Json::array({Json::array()}), 1);
        recorder->finish();

        QCOMPARE(joined(warnings, "\n").c_str(),
                 "'bad' at step 1 is not recorded: it is no PNG, JPEG, GIF, BMP or WebP picture\n"
                 "'ragged' at step 1 is not recorded: rows: use lists with a value for each of the 1 column");
        const RunPtr run = loadRuns(std::vector{folder.path()}).runs.at(0);
        QVERIFY(run->metrics.empty() && run->media.size() == 4);
        const MediaContent picture = lastContent(*run, {"../p"});
        QVERIFY(picture.bytes == bitmap(2, 2, 7) && picture.extension == "bmp" && picture.caption == "two by two");
        const MediaContent counted = lastContent(*run, {"h", MediaKind::Histogram});
        const std::vector<double>& counts = counted.histogram.counts;
        QVERIFY(counts.size() == 64 && counts[0] == 1 && counts[1] == 2 && counts[63] == 1 &&
                counted.histogram.total() == 4);
        QCOMPARE(counted.caption.c_str(), "1 value NaN or inf");
        QVERIFY(lastContent(*run, {"t", MediaKind::Text}).bytes == longText);
        QCOMPARE(lastContent(*run, {"rows", MediaKind::Table}).table.rows.at(0).at(1).number, 1.5);
    }

    void theFilterGovernsThemAndTheForecastCountsBothSides()
    {
        const ScratchFolder folder;
        const CapturePolicy policy{.metricsToCapture = {{"loss", "kept"}}};
        const auto recorder = Recorder::open(folder.path(), {.metrics = {.policy = policy, .rank = 0}}).value();
        recorder->setTotalSteps(1020);
        for (const Step step : {10, 20}) {
            recorder->log({{"loss", 1.0}}, step);
            recorder->logText("kept", std::string(50'000, 'x'), step);
            recorder->logImage("spared", bitmap(100, 100, 0), step);
        }
        recorder->finish();
        const std::vector<RunPtr> runs = loadRuns(std::vector{folder.path()}).runs;
        QCOMPARE(runs.at(0)->media.size(), 1U);
        QCOMPARE(std::distance(std::filesystem::directory_iterator(folder.path(".stepwatch/media")), {}), 2);
        QCOMPARE(joined(capturableNames(runs), " ").c_str(), "kept loss spared");
        const std::string forecast = forecastText(policy, *runs[0], capturableNames(runs));
        QVERIFY2(forecast.ends_with("Media: about 5.0 MB (kept 50 kB each time); the filter spares about 4.0 MB."),
                 forecast.c_str());
    }

    void theFrozenJournalOpens()
    {
        const RunPtr run =
            loadRuns(std::vector<std::string>{STEPWATCH_SOURCE_DIR "/tests/data/record/version-1-media"}).runs.at(0);
        QCOMPARE(lastContent(*run, {"picture"}).extension.c_str(), "gif");
        QVERIFY((lastContent(*run, {"weights", MediaKind::Histogram}).histogram.counts == std::vector<double>{3, 4}));
        QCOMPARE(lastContent(*run, {"note", MediaKind::Text}).bytes.c_str(), "*é*");
        QCOMPARE(lastContent(*run, {"rows", MediaKind::Table}).table.rows.at(0).at(0).text.c_str(), "x");
        QCOMPARE(run->status->media.size(), 4U);
    }
};

STEPWATCH_TEST(MediaRecordingTest)
#include "media_recording_test.moc"
