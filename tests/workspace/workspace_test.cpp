#include "stepwatch/base/text/text.h"
#include "stepwatch/workspace/view_edits.h"
#include "stepwatch/workspace/workspace.h"
#include "tests/support/files.h"
#include "tests/support/test_registry.h"

using namespace stepwatch;

namespace {

/// All that version 1 can hold.
Workspace fullWorkspace(const std::string& folder)
{
    ViewSettings view{.plot = {.xAxis = XAxis::named("tokens"),
                               .logX = true,
                               .xRange = Interval{0.1, 2e9},
                               .logY = true,
                               .ignoreOutliers = true,
                               .smoothing = Smoothing::mean(100),
                               .baseline = folder + "/runs/a",
                               .baselineRatio = true,
                               .groups = {.band = GroupStyle::Band::Range}},
                      .grid = {{"metric:loss", "glob:block */load"}, "metric:loss", {"eval"}},
                      .metricFilter = "train/*",
                      .runs = {"lr < 1", "*-seed*", "lr"},
                      .table = {{"last:loss", "best:loss", "cursor:loss"}}};
    view.setChart({.id = "metric:loss", .title = "loss", .curves = {{"loss"}}, .scales = {.yRange = Interval{2, 3}}});
    view.setChart({.id = "metric:lr", .title = "lr", .curves = {{"lr"}}, .scales = {.logY = false}});
    return {
        {folder + "/runs"}, {{folder + "/runs/a", {true, 0x0F7FC4}}, {folder + "/runs/b", {false, 0xE69F00}}}, view};
}

Workspace withAChartOfItsOwn(Workspace workspace)
{
    workspace.view.setChart({.id = "both",
                             .title = "Losses",
                             .curves = {{"loss"}, {"val/*", MetricChoice::Kind::Glob}},
                             .scales = {XAxis::named("epoch"), Interval{1, 5}, true, Interval{0.5, 4}}});
    workspace.view.grid.pinned.emplace_back("both");
    workspace.reading.patterns = {"L=(?P<loss>.+)"};
    return workspace;
}

/// What version 3 can hold, but for media, alerts and what `withSweepSettings` has.
Workspace withNotesAndDerivedMetrics(const std::string& folder)
{
    Workspace workspace = withAChartOfItsOwn(fullWorkspace(folder));
    ViewSettings& view = workspace.view;
    view.setChart({.id = "chart:1",
                   .curves = {{"ppl", MetricChoice::Kind::Name, "exp(loss)"}},
                   .scales = {.logX = false,
                              .xBounds = {100, {}},
                              .yBounds = {2, 3.5},
                              .smoothing = Smoothing(),
                              .baseline = folder + "/runs/b",
                              .baselineRatio = true},
                   .references = {{2.05, "target"}, {2000, "", true}},
                   .size = {2, 3}});
    Chart map = Chart::unedited("layers:grad/{N}");
    map.colouring = Chart::Colouring::Value;
    view.setChart(map);
    view.plot.smoothing = Smoothing::exponential(0.9);
    view.grid.unfolded = {"grad/{N}"};
    view.grid.order = {{"eval", {"metric:eval/b", "chart:1"}}};
    view.runs.showsArchived = true;
    const RunNotes notes{"second try", {"good", "long"},
                         "Two\nlines", {{-1, "before"}, {2380, "spike"}},
                         true,         Stitch{folder + "/runs/a", 500, true}};
    workspace.notes = undatedRecords({{folder + "/runs/b", notes}});
    workspace.panels = {"events", "chart", {folder + "/runs/a"}};
    return workspace;
}

Workspace withSweepSettings(const std::string& folder)
{
    Workspace workspace{.roots = {folder + "/runs"}};
    ViewSettings& view = workspace.view;
    Chart loss = Chart::unedited("metric:loss");
    loss.scales = {.smoothing = Smoothing::mean(20), .showsSpikes = true};
    loss.showsExpectedEnd = true;
    view.setChart(loss);
    Chart map = Chart::unedited("layers:grad/{N}");
    map.colouring = Chart::Colouring::Departure;
    view.setChart(map);
    view.plot.groups = {GroupStyle::Centre::Median, GroupStyle::Band::StandardError};
    view.runs.followsNewest = true;
    view.runs.ranking = {.metric = "eval/acc", .highestFirst = true, .at = 8000, .last = 20, .takesBest = true};
    view.runs.brushes = {{"optim.lr", std::pair(1e-4, 1e-2), {"auto"}}, {"", std::nullopt, {"diverged"}}};
    view.fit = {.metric = "loss", .x = "tokens", .alongEach = true, .predictAt = 1e6};
    view.figure = {FigureStyle::Size{85, 60, true}, 7.5, FigureStyle::Legend::Inside};
    return workspace;
}

} // namespace

class WorkspaceTest : public QObject {
    Q_OBJECT

private slots:

    void opensVersion1Whole()
    {
        const std::string folder = STEPWATCH_SOURCE_DIR "/tests/data/workspace";
        QVERIFY(loadWorkspace(folder + "/version-1.stepwatch.json") == fullWorkspace(folder));
    }

    void opensVersion1WithPatterns()
    {
        const auto workspace =
            loadWorkspace(STEPWATCH_SOURCE_DIR "/tests/data/workspace/version-1-patterns.stepwatch.json");
        QVERIFY(workspace.value().reading.patterns == std::vector<std::string>{"it (?P<step>\\d+) L=(?P<loss>\\S+)"});
    }

    void opensVersion2Whole()
    {
        const std::string folder = STEPWATCH_SOURCE_DIR "/tests/data/workspace";
        QVERIFY(loadWorkspace(folder + "/version-2.stepwatch.json") == withAChartOfItsOwn(fullWorkspace(folder)));
    }

    void opensVersion3Whole()
    {
        const std::string folder = STEPWATCH_SOURCE_DIR "/tests/data/workspace";

        QVERIFY(loadWorkspace(folder + "/version-3.stepwatch.json") == withNotesAndDerivedMetrics(folder));
    }

    void cardsOfMediaAreKept()
    {
        const Workspace frozen =
            loadWorkspace(STEPWATCH_SOURCE_DIR "/tests/data/workspace/version-3-media.stepwatch.json").value();
        const Chart chart = frozen.view.chart("table:eval/a:b");
        QVERIFY(chart.kind == Chart::Kind::Sheet && chart.step == 40 && chart.mediaName().name == "eval/a:b");
        QVERIFY(frozen.view.chart(frozen.view.grid.pinned.at(0)).kind == Chart::Kind::Histogram);
        const testing::ScratchFolder folder;
        QVERIFY(saveWorkspace(frozen, folder.path("w.stepwatch.json")));
        QVERIFY(loadWorkspace(folder.path("w.stepwatch.json")) == frozen);
    }

    void renamedLegendEntriesAreKept()
    {
        Workspace workspace;
        workspace.view.figure.legendTexts = {{"lr = 0.1", "Ours"}};
        const testing::ScratchFolder folder;
        QVERIFY(saveWorkspace(workspace, folder.path("w.stepwatch.json")));
        QVERIFY(loadWorkspace(folder.path("w.stepwatch.json")) == workspace);
    }

    void alertRulesAreKept()
    {
        const Workspace frozen =
            loadWorkspace(STEPWATCH_SOURCE_DIR "/tests/data/workspace/version-3-alerts.stepwatch.json").value();
        QVERIFY((frozen.view.alerts == std::vector<Definition>{{"too high", "train/loss > 10"}}));
        const testing::ScratchFolder folder;
        QVERIFY(saveWorkspace(frozen, folder.path("w.stepwatch.json")));
        QVERIFY(loadWorkspace(folder.path("w.stepwatch.json")) == frozen);
    }

    void readingChoicesAndAliasesAreKept()
    {
        const std::string samples = STEPWATCH_SOURCE_DIR "/tests/data/workspace";
        const Workspace frozen = loadWorkspace(samples + "/version-4-reading.stepwatch.json").value();
        QVERIFY((frozen.reading.choices.of(samples + "/runs/results.csv") == ReadingChoice{"tokens", "width"}));
        QVERIFY((frozen.reading.choices.of(samples + "/runs/other.csv") == ReadingChoice{"position", ""}));
        QCOMPARE(frozen.view.aliases.at(0).text().c_str(), "loss=lm loss|a\\|b");
        QVERIFY(Alias::parse(frozen.view.aliases.at(0).text()) == frozen.view.aliases.at(0));
        const testing::ScratchFolder folder;
        QVERIFY(saveWorkspace(frozen, folder.path("w.stepwatch.json")));
        QVERIFY(loadWorkspace(folder.path("w.stepwatch.json")) == frozen);
    }

    void theTableTheArchiveAndJoinsAreKept()
    {
        const Workspace frozen =
            loadWorkspace(STEPWATCH_SOURCE_DIR "/tests/data/workspace/version-4-library.stepwatch.json").value();
        QVERIFY((frozen.view.table == TableSettings{{"best:val/loss"}, {"config:seed"}, "config:lr", true}));
        QVERIFY((frozen.view.distinctNames == std::set<std::string>{"reward", "train/reward"}));
        QCOMPARE(frozen.view.figure.legendTexts.at("lr=0.1").c_str(), "Ours");
        QCOMPARE(frozen.view.chart(frozen.view.grid.pinned.at(0)).curves.at(1).pattern.c_str(), "val/loss");
        const RunNotes& notes = frozen.notes.at("0123456789abcdef").notes;
        QVERIFY(notes.archived && notes.training == "fedcba9876543210");
        const testing::ScratchFolder folder;
        QVERIFY(saveWorkspace(frozen, folder.path("w.stepwatch.json")));
        QVERIFY(loadWorkspace(folder.path("w.stepwatch.json")) == frozen);
    }

    void sweepSettingsAreKept()
    {
        const std::string samples = STEPWATCH_SOURCE_DIR "/tests/data/workspace";
        const Workspace frozen = loadWorkspace(samples + "/version-3-sweep.stepwatch.json").value();
        QVERIFY(frozen == withSweepSettings(samples));
        const testing::ScratchFolder folder;
        QVERIFY(saveWorkspace(frozen, folder.path("w.stepwatch.json")));
        QVERIFY(loadWorkspace(folder.path("w.stepwatch.json")) == frozen);
    }

    void aGlobsScalesOfVersion1StayWithItsChart()
    {
        const testing::ScratchFolder folder;
        folder.write("w.stepwatch.json", R"({"format": "stepwatch.workspace", "version": 1, "roots": [],
            "view": {"pinned": [{"glob": "a[12]"}], "other_y": ["a[12]", "unpinned*", "b[0]"]}})");
        const ViewSettings view = loadWorkspace(folder.path("w.stepwatch.json"))->view;
        for (const char* const id : {"glob:a[12]", "glob:unpinned*", "metric:b[0]"})
            QVERIFY2(view.chart(id).scales.logY == true, id);
    }

    void noZoomStaysOutOfSight()
    {
        const XAxis epoch = XAxis::named("epoch");
        for (const ViewEdit& edit : {edits::setXAxis(epoch), edits::showRange({}, std::nullopt)}) {
            ViewSettings view;
            edits::setOwnXAxis("metric:val/loss", epoch).apply(view);
            edits::zoom("metric:val/loss", {1, 2}).apply(view);
            QVERIFY(!view.follows() && !view.plot.xRange);
            edit.apply(view);
            QVERIFY2(view.follows(), edit.name.c_str());
        }
    }

    void movesWithItsRuns()
    {
        const testing::ScratchFolder mine;
        const testing::ScratchFolder theirs;
        QVERIFY(saveWorkspace(withNotesAndDerivedMetrics(mine.path("x")), mine.path("w.stepwatch.json")));
        theirs.write("renamed.json", mine.read("w.stepwatch.json"));
        QVERIFY(isWorkspaceFile(theirs.path("renamed.json")));
        Workspace expected = withNotesAndDerivedMetrics(theirs.path("x"));
        expected.notes = withNotesAndDerivedMetrics(mine.path("x")).notes;
        for (auto& [key, record] : expected.notes)
            record.runId.replace(0, mine.path().size(), theirs.path());
        QVERIFY(loadWorkspace(theirs.path("renamed.json")) == expected);
    }

    void aDamagedOneIsExplainedAndKept_data()
    {
        QTest::addColumn<QString>("text");
        QTest::addColumn<QString>("cause");
        const QString start = R"({"format": "stepwatch.workspace", "version": )";
        QTest::newRow("cut off") << start + "1,\n\"roots\": ["
                                 << "line 2";
        QTest::newRow("a wrong type") << start + R"(1, "roots": [], "view": {"log_y": "yes"}})"
                                      << "log_y";
        QTest::newRow("half a range") << start + R"(1, "roots": [], "view": {"x_range": [1]}})"
                                      << "x_range";
        QTest::newRow("a bad pattern") << start + "1, \"roots\": [], \"patterns\": [\"a(\"]}"
                                       << "patterns: column 2";
        QTest::newRow("no roots") << start + "1}"
                                  << "roots";
        QTest::newRow("from a later release") << start + R"(5, "roots": []})"
                                              << "version 5";
        QTest::newRow("notes on no run") << start + R"(4, "roots": [], "notes": {"1": {}}})"
                                         << "notes";
        QTest::newRow("a chart with no id") << start + R"(2, "roots": [], "view": {"charts": [{}]}})"
                                            << "charts";
    }

    void aDamagedOneIsExplainedAndKept()
    {
        QFETCH(QString, text);
        QFETCH(QString, cause);
        const testing::ScratchFolder folder;
        const std::string path = folder.path("w.stepwatch.json");
        folder.write("w.stepwatch.json", text.toStdString());
        const std::string message = loadWorkspace(path).error().message;
        QVERIFY2(message.starts_with(path) && contains(message, cause.toStdString()), message.c_str());
        QVERIFY(!saveWorkspace({}, path));
        QCOMPARE(folder.read("w.stepwatch.json"), text.toStdString());
    }
};

STEPWATCH_TEST(WorkspaceTest)
#include "workspace_test.moc"
