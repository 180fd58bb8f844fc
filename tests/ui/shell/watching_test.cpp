#include "tests/support/test_registry.h"
#include "tests/ui/window_driver.h"
#include "ui/common/text.h"
#include "ui/models/metric_tree.h"
#include "ui/models/recent_paths.h"
#include "ui/models/table_model.h"
#include "ui/shell/welcome_page.h"

#include <QAbstractItemModelTester>
#include <QDropEvent>
#include <QMimeData>
#include <QPushButton>
#include <QScrollBar>
#include <QTextDocument>

#include <filesystem>

using namespace stepwatch;
using namespace stepwatch::testing;

namespace {

std::string lossAndRate(Step step)
{
    return "\"train/loss\": " + std::to_string(1000 - step) + ", \"optim/lr\": 0.5";
}

std::string manyBlocks(Step /*step*/)
{
    std::string fields = "\"train/loss\": 1";
    for (int block = 1; block <= 300; ++block)
        fields += ", \"blocks/block " + std::to_string(block) + "\": 2";
    return fields;
}

} // namespace

class WatchingTest : public QObject {
    Q_OBJECT

private slots:

    void opensWhatIsDroppedAndRemembersIt()
    {
        WindowDriver driver;
        QVERIFY(driver.window.findChild<ui::WelcomePage*>()->isVisible());
        driver.folder.write("a/log.jsonl", jsonRows(1, 5, lossAndRate));
        QMimeData data;
        data.setUrls({QUrl::fromLocalFile(ui::toQt(driver.folder.path()))});
        QDragEnterEvent enter({5, 5}, Qt::CopyAction, &data, Qt::LeftButton, {});
        QDropEvent drop({5, 5}, Qt::CopyAction, &data, Qt::LeftButton, {});
        QApplication::sendEvent(&driver.window, &enter);
        QApplication::sendEvent(&driver.window, &drop);
        QVERIFY(eventually([&] { return driver.pointsOn("train/loss") == 5; }));
        QCOMPARE(driver.window.grid().cards().front()->chart().title, "train/loss");
        QCOMPARE(ui::recentPaths().first(), ui::toQt(driver.folder.path()));
        driver.trigger("Close All Runs");
        QVERIFY(eventually([&] { return driver.window.findChild<ui::WelcomePage*>()->isVisible(); }));
    }

    void followsNewPointsUntilZoomed_data()
    {
        QTest::addColumn<bool>("fileEvents");
        QTest::newRow("with file events") << true;
        QTest::newRow("by polling alone") << false;
    }

    void followsNewPointsUntilZoomed()
    {
        QFETCH(bool, fileEvents);
        WindowDriver driver({.fileEvents = fileEvents});
        driver.folder.write("a/log.jsonl", jsonRows(1, 100, lossAndRate));
        QVERIFY(driver.open(1));
        driver.folder.append("a/log.jsonl", jsonRows(101, 200, lossAndRate));
        QVERIFY(eventually([&] { return driver.pointsOn("train/loss") == 200; }));
        ui::LineCard* const loss = driver.chart("train/loss");
        QVERIFY(loss->plot().x.range().high >= 200);

        drag(loss, inPlot(loss, 0.25, 0.5), inPlot(loss, 0.5, 0.5));
        driver.folder.append("a/log.jsonl", jsonRows(201, 300, lossAndRate));
        QVERIFY(eventually([&] { return driver.pointsOn("train/loss") == 300; }));
        QVERIFY(std::abs(loss->plot().x.range().high - 100) < 3);
        QVERIFY(driver.chart("optim/lr")->plot().x.range() == loss->plot().x.range());

        driver.trigger("Follow");
        QVERIFY(eventually([&] { return loss->plot().x.range().high >= 300; }));
    }

    void zoomsPansAndPoints()
    {
        WindowDriver driver;
        driver.folder.write("a/log.jsonl", jsonRows(0, 1000, lossAndRate));
        QVERIFY(driver.open(1));
        ui::LineCard* const loss = driver.chart("train/loss");
        const PlotSettings& settings = driver.window.view().plot();

        hover(loss, inPlot(loss, 0.5, 0.5));
        QVERIFY(std::abs(driver.window.view().cursor().value_or(0) - 500) < 5);
        QCOMPARE(driver.window.view().pointedRun(), driver.folder.path("a"));

        const QPointF middle = inPlot(loss, 0.5, 0.5);
        QWheelEvent wheel(middle, loss->mapToGlobal(middle), {}, {0, 120}, {}, Qt::ControlModifier, Qt::NoScrollPhase,
                          false);
        QApplication::sendEvent(loss, &wheel);
        QVERIFY(settings.xRange && std::abs(settings.xRange->low - 92) < 3);
        driver.settle();
        drag(loss, inPlot(loss, 0.75, 0.5), inPlot(loss, 0.25, 0.5), Qt::ShiftModifier);
        QVERIFY(std::abs(settings.xRange->low - 500) < 5);
        drag(loss, inPlot(loss, 0.2, 0.2), inPlot(loss, 0.8, 0.8));
        QVERIFY(driver.window.view().settings().chart("metric:train/loss").scales.yRange);
        QTest::mouseDClick(loss, Qt::LeftButton, {}, inPlot(loss, 0.5, 0.5));
        QVERIFY(driver.window.view().settings().follows());

        QTest::keyClick(driver.chart("optim/lr"), Qt::Key_P);
        QCOMPARE(driver.window.grid().cards().front()->chart().title, "optim/lr");
        QTest::keyClick(driver.chart("train/loss"), Qt::Key_Return);
        QCOMPARE(driver.window.grid().cards().size(), 1U);
        QTest::keyClick(driver.chart("train/loss"), Qt::Key_Escape);
        QVERIFY(driver.window.grid().cards().size() > 1);
    }

    void updatesLeaveSelectionAndScrollAlone()
    {
        WindowDriver driver;
        driver.folder.write("m/log.jsonl", jsonRows(1, 3, manyBlocks));
        QVERIFY(driver.open(1));
        auto* const runs = driver.find<QAbstractItemView>("Runs");
        const QAbstractItemModelTester tester(runs->model());
        runs->setCurrentIndex(runs->model()->index(0, 0));
        driver.window.view().apply(edits::setUnfolded("blocks/block {N}", true));
        driver.window.grid().reveal("blocks/block 200", true);
        QVERIFY(driver.chart("blocks/block 200") != nullptr);
        QVERIFY(driver.window.grid().cards().size() < 20);
        const QPoint place = driver.chart("blocks/block 200")->pos();

        driver.folder.write("a/log.jsonl", jsonRows(1, 3, lossAndRate));
        QVERIFY(eventually([&] { return driver.rows("Runs").size() == 2; }));
        QCOMPARE(runs->selectionModel()->selectedRows().value(0).data().toString(), "m");
        QCOMPARE(driver.chart("blocks/block 200")->pos(), place);
    }

    void ticksAndFilters()
    {
        WindowDriver driver;
        driver.folder.write("run 10/log.jsonl", jsonRows(1, 3, manyBlocks));
        driver.folder.write("run 2/log.jsonl", jsonRows(1, 5, lossAndRate));
        QVERIFY(driver.open(2));
        const QAbstractItemModelTester tester(driver.find<QAbstractItemView>("Metrics")->model());
        QCOMPARE(driver.rows("Runs"), QStringList({"run 2|live|live|995", "run 10|live|live|1"}));
        driver.type("Metric filter", "*block [12]0");
        QCOMPARE(driver.rows("Metrics"), QStringList({"blocks", "block 10", "block 20"}));
        driver.type("Metric filter", "nothing");
        QVERIFY(driver.window.grid().emptyText().contains("No metric matches"));
        driver.type("Metric filter", "LOSS");
        QCOMPARE(driver.pointsOn("train/loss"), 8U);
        driver.clickTickBox("Runs", driver.find<QAbstractItemView>("Runs")->model()->index(0, 0));
        QVERIFY(eventually([&] { return driver.pointsOn("train/loss") == 3; }));
        driver.type("Run filter", "run 2");
        QVERIFY(driver.window.grid().emptyText().contains("Tick a run"));
        driver.click("Tick the Listed Runs");
        QCOMPARE(driver.window.store().shown().size(), 1U);
        QVERIFY(driver.find<QWidget>("Tick the Listed Runs")->isHidden());
    }

    void explainsWhatItCannotShow()
    {
        WindowDriver driver;
        QVERIFY(driver.open(0, "absent"));
        QVERIFY(eventually([&] { return driver.window.grid().emptyText().contains("absent: no such file"); }));
        driver.folder.write("final/metrics.json", "{\"loss\": 2.5}");
        driver.folder.write("final/step3/config.json", "{\"optim\": {\"lr\": 0.25, \"name\": \"adam\"}}");
        driver.folder.write("final/step3/data_paths.txt", "a.npy");
        QVERIFY(driver.open(1, "final"));
        QVERIFY(driver.window.grid().emptyText().contains("loss = 2.5"));
        QVERIFY(eventually([&] { return driver.rows("Details").contains("loss|2.5"); }));
        QVERIFY(driver.rows("Details").contains("1|a.npy"));
        driver.type("Details search", "lr");
        QVERIFY(driver.rows("Details").contains("lr|0.25") && !driver.rows("Details").contains("name|adam"));

        driver.folder.write("torn/log.jsonl", jsonRows(1, 2, lossAndRate) + "{\"ste\n" + jsonRows(3, 4, lossAndRate));
        QVERIFY(driver.open(2, "torn"));
        driver.trigger("Sources…");
        QVERIFY(eventually([&] { return driver.rows("Sources").value(1).startsWith("log.jsonl|torn|jsonl|line 3"); }));
        QCOMPARE(driver.pointsOn("train/loss"), 4U);
        std::filesystem::remove_all(driver.folder.path("torn"));
        QVERIFY(eventually([&] { return !driver.rows("Runs").filter("torn|gone|").isEmpty(); }));
    }

    void aSpikeIsPaintedAtFullStrength()
    {
        WindowDriver driver;
        driver.folder.write("a/log.jsonl", jsonRows(1, 50'000, [](Step step) {
                                return "\"loss\": " + std::to_string(step == 25'000 ? 100 : step % 3);
                            }));
        QVERIFY(driver.open(1));
        ui::LineCard* const loss = driver.chart("loss");
        const QImage image = loss->grab().toImage();
        const QPoint upperHalf = inPlot(loss, 0.5, 0.2);
        int painted = 0;
        for (int x = upperHalf.x() - 3; x <= upperHalf.x() + 3; ++x)
            painted += (image.pixel(x, upperHalf.y()) & RGB_MASK) == loss->content().curves[0].colour ? 1 : 0;
        QVERIFY(painted > 0);
    }

    void markupInNamesStaysText()
    {
        QTextDocument document;
        document.setHtml(ui::plainToolTip("<b>x</b> & <img src=y>"));
        QCOMPARE(document.toPlainText(), "<b>x</b> & <img src=y>");
    }

    void saysThatNoSourceHasTheChosenStep()
    {
        WindowDriver driver;
        driver.folder.write("a/log.csv", "step,tokens,loss\n1,100,9\n2,200,8\n");
        QVERIFY(driver.open(1));
        ui::RunStore& store = driver.window.store();
        QVERIFY(store.setReading({.choices = {{"token"}}}));
        QVERIFY(eventually([&] { return store.problems().size() == 1; }));
        QCOMPARE(store.problems().front().path, "--step-from");
        QVERIFY(store.setReading({.choices = {{"tokens"}}}));
        QVERIFY(eventually([&] { return store.problems().empty(); }));
    }

    void exportsTickedRunsAndFilteredMetrics()
    {
        WindowDriver driver;
        driver.folder.write("runs/a/log.jsonl", jsonRows(1, 4, lossAndRate));
        driver.folder.write("runs/it's b/log.jsonl", jsonRows(1, 4, lossAndRate));
        QVERIFY(driver.open(2, "runs"));
        driver.clickTickBox("Runs", driver.find<QAbstractItemView>("Runs")->model()->index(0, 0));
        driver.type("Metric filter", "loss");
        driver.trigger("Export…");
        driver.type("Every", "x");
        QVERIFY(eventually([&] { return !driver.find<QPushButton>("Export")->isEnabled(); }));
        driver.type("Every", "2");
        driver.type("Save as", ui::toQt(driver.folder.path("out.json")));
        QVERIFY(eventually(
            [&] { return driver.find<QWidget>("Command")->property("plainText").toString().endsWith("/out.json"); }));
        QVERIFY(eventually(
            [&] { return driver.find<QLabel>("Export count")->text().startsWith("1 run, 1 metric, 2 points"); }));
        const std::string command = driver.find<QWidget>("Command")->property("plainText").toString().toStdString();
        driver.click("Export");
        QVERIFY(eventually([&] { return driver.folder.has("out.json"); }));
        const std::string written = driver.folder.read("out.json");
        QVERIFY(contains(written, "\"step\": [2,4], \"value\": [998.0,996.0]") && !contains(written, "optim/lr"));

        std::filesystem::remove(driver.folder.path("out.json"));
        QCOMPARE(runCommand("sh", {"-c", "PATH='" STEPWATCH_BIN_DIR "'; " + command}).status, 0);
        QCOMPARE(driver.folder.read("out.json"), written);
    }

    void exportsConfigColumns()
    {
        WindowDriver driver;
        for (const std::string width : {"1", "2"}) {
            driver.folder.write("runs/w" + width + "/config.json", "{\"depth\": 3, \"width\": " + width + "}");
            driver.folder.write("runs/w" + width + "/log.csv", "step,loss\n1,9\n2,8\n");
        }
        QVERIFY(driver.open(2, "runs"));
        driver.trigger("Export…");
        const auto textOf = [&](const char* name) {
            return driver.find<QWidget>(name)->property("plainText").toString();
        };
        driver.click("Differing Keys");
        QVERIFY(eventually([&] { return textOf("Preview").startsWith("run,config.width,step,loss\n"); }));
        QVERIFY(textOf("Command").contains("--config differing --layout csv"));
        driver.type("Config columns", "dept");
        QVERIFY(eventually([&] { return driver.find<QLabel>("Export count")->text().contains("mean 'depth'?"); }));
        QVERIFY(!driver.find<QPushButton>("Export")->isEnabled());
    }

    void offersWhatWasRolledBackAndWritesWhatTheNameSays()
    {
        WindowDriver driver;
        driver.folder.write("runs/a/log.jsonl", jsonRows(1, 4, [](Step) { return "\"loss\": 99"; }) +
                                                    jsonRows(3, 4, [](Step) { return "\"loss\": 2"; }));
        QVERIFY(driver.open(1, "runs"));
        driver.trigger("Export…");
        driver.type("From step", "4");
        const QLabel* const leftOut = driver.find<QLabel>("Left out");
        QVERIFY(eventually([&] { return leftOut->text() == "1 point that a resume rolled back is left out."; }));
        driver.click("Include Them");
        QVERIFY(eventually([&] { return leftOut->isHidden(); }));
        driver.type("Save as", ui::toQt(driver.folder.path("out.xlsx")));
        QVERIFY(eventually([&] { return driver.find<QLabel>("Export count")->text().contains("cannot write .xlsx"); }));
        QVERIFY(!driver.find<QPushButton>("Export")->isEnabled());
        driver.type("Save as", ui::toQt(driver.folder.path("out.tsv")));
        QVERIFY(eventually([&] { return driver.find<QPushButton>("Export")->isEnabled(); }));
        driver.click("Export");
        QVERIFY(eventually([&] { return driver.folder.has("out.tsv"); }));
        QCOMPARE(driver.folder.read("out.tsv"), "step\tabandoned\tloss\n4\ttrue\t99.0\n4\tfalse\t2.0\n");
    }
};

STEPWATCH_TEST(WatchingTest)
#include "watching_test.moc"
