#include "tests/support/scenarios.h"
#include "tests/support/test_registry.h"
#include "tests/ui/window_driver.h"
#include "ui/charts/sketch_chart.h"
#include "ui/compare/sweep/parallel_view.h"

#include <QAbstractBarSeries>
#include <QBarSet>
#include <QLabel>
#include <QPlainTextEdit>
#include <QTabWidget>

using namespace stepwatch;
using namespace stepwatch::testing;

class SweepTabTest : public QObject {
    Q_OBJECT

private slots:

    void findsTheKeyThatMatters()
    {
        WindowDriver driver;
        openSweep(driver);
        driver.window.store().groupBy("all but the seed");
        QCOMPARE(driver.chart("loss")->content().groups.size(), 12U);
        const auto* const bars =
            qobject_cast<QAbstractBarSeries*>(driver.find<QChartView>("Importance")->chart()->series().at(0));
        QVERIFY(bars->barSets().at(0)->at(3) > 0.7);
        driver.find<QTabWidget>("Analysis views")->setCurrentIndex(1);
        QVERIFY(driver.rows("Heat table").at(3).startsWith("0.1|⚠ 1/3"));
        driver.find<QTabWidget>("Analysis views")->setCurrentIndex(2);
        QVERIFY(!driver.find<QChartView>("Scatter")->chart()->series().empty());
    }

    void aBrushFiltersEverywhereAndIsKept()
    {
        WindowDriver driver;
        openSweep(driver);
        auto* const view = driver.find<ui::ParallelView>("Parallel coordinates");
        const auto brush = [&](std::size_t axis, double from, double to) {
            QTest::mousePress(view->viewport(), Qt::LeftButton, {}, view->pointOn(axis, from).toPoint());
            QTest::mouseMove(view->viewport(), view->pointOn(axis, to).toPoint());
            QTest::mouseRelease(view->viewport(), Qt::LeftButton, {}, view->pointOn(axis, to).toPoint());
        };
        brush(1, 0.25, 0.45);
        QTRY_COMPARE(driver.rows("Runs").size(), 9);
        QCOMPARE(driver.chart("loss")->content().curves.size(), 3U);
        const Workspace workspace = driver.window.store().workspace(false);
        QVERIFY(saveWorkspace(workspace, driver.folder.path("a.stepwatch.json")));
        QVERIFY(loadWorkspace(driver.folder.path("a.stepwatch.json"))->view == workspace.view);

        brush(1, 0.3, 0.3);
        brush(0, 0.87, 1);
        QTRY_COMPARE(driver.rows("Runs").size(), 3);
        driver.click("Clear brushes");
        QTest::keyClick(view, Qt::Key_Right);
        QTest::keyClick(view, Qt::Key_Up);
        QTRY_COMPARE(driver.rows("Runs").size(), 9);
    }

    void fitsALadderAndPreviewsItsFigure()
    {
        WindowDriver driver;
        writeRuns(driver.folder, "runs", plantedLadder());
        QVERIFY(driver.open(6));
        driver.trigger("Analysis");
        driver.find<QTabWidget>("Analysis views")->setCurrentIndex(3);
        QVERIFY(driver.window.view().drawerTab() == "fit");
        driver.type("Predict at", "1e22");
        QTRY_VERIFY(driver.find<QPlainTextEdit>("Fit result")->toPlainText().contains("at 1e22: 2.032"));
        QCOMPARE(static_cast<ui::SketchView*>(driver.find<QChartView>("Residuals"))->sketch().dots.size(), 6U);

        driver.click("Save as a Figure…");
        driver.type("Figure size", "60x60mm");
        const QLabel* const preview = driver.find<QLabel>("Preview");
        QTRY_VERIFY(!preview->pixmap().isNull() && preview->pixmap().width() == preview->pixmap().height());
        driver.type("Font size", "big");
        QTRY_VERIFY(driver.find<QLabel>("Figure remarks")->text().contains("from 4 to 72"));
    }

private:
    static void openSweep(WindowDriver& driver)
    {
        writeRuns(driver.folder, "runs", plantedSweep(1));
        QVERIFY(driver.open(36));
        driver.trigger("Analysis");
        QVERIFY(eventually([&] { return driver.find<QLabel>("Analysis rule")->text().startsWith("By loss"); }));
    }
};

STEPWATCH_TEST(SweepTabTest)
#include "sweep_tab_test.moc"
