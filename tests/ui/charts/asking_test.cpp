#include "tests/support/test_registry.h"
#include "tests/ui/window_driver.h"
#include "ui/common/background.h"
#include "ui/common/text.h"
#include "ui/models/dragged.h"

#include <QtWidgets>

using namespace stepwatch;
using namespace stepwatch::testing;

namespace {

/// Layer 2 blows up at step 300, and the loss at 305.
std::string layeredRows(Step first, Step last, bool blowsUp)
{
    return jsonRows(first, last, [=](Step step) {
        const double wobble = 0.01 * static_cast<double>(step % 3);
        std::string fields = "\"loss\": " + std::to_string(blowsUp && step == 305 ? 50 : 2 + wobble) + ", \"val\": 3";
        for (int layer = 0; layer < 4; ++layer)
            fields += ", \"grad_norm/layer_" + std::to_string(layer) +
                      "\": " + std::to_string(blowsUp && layer == 2 && step == 300 ? 90 : 1 + wobble);
        return fields;
    });
}

void dropOn(QWidget* widget, QPoint position, QMimeData* owned)
{
    const std::unique_ptr<QMimeData> data(owned);
    QDragEnterEvent enter(position, Qt::CopyAction, data.get(), Qt::LeftButton, {});
    QDropEvent drop(position, Qt::CopyAction, data.get(), Qt::LeftButton, {});
    QApplication::sendEvent(widget, &enter);
    QApplication::sendEvent(widget, &drop);
}

void clickRow(QAbstractItemView* list, int row)
{
    QTest::mouseClick(list->viewport(), Qt::LeftButton, {}, list->visualRect(list->model()->index(row, 1)).center());
}

} // namespace

class AskingTest : public QObject {
    Q_OBJECT

private slots:

    void init()
    {
        forgetKeptViews();
        m_driver = std::make_unique<WindowDriver>();
        m_driver->folder.write("runs/a/log.jsonl", layeredRows(1, 400, false));
        m_driver->folder.write("runs/b/log.jsonl", layeredRows(1, 350, true) + layeredRows(201, 400, false));
        m_driver->folder.write("other/log.jsonl", layeredRows(1, 5, false));
        m_driver->window.start({pathOf("runs")});
        QVERIFY(m_driver->open(2, "runs"));
    }

    void cleanup() { m_driver.reset(); }

    void theChartChangesAsOneTypesAndStaysLive()
    {
        m_driver->trigger("New Chart");
        m_driver->type("Curve 1", "ppl = exp(los)");
        QVERIFY(m_driver->find<QLabel>("Curve 1: remark")
                    ->text()
                    .contains("column 11: no run has a metric 'los'; did you mean 'loss'?"));
        m_driver->type("Curve 1", "ppl = exp(loss)");
        QCOMPARE(m_driver->pointsOn("ppl"), 800U);
        QCOMPARE(m_driver->chart("ppl")->content().title, "ƒ ppl");
        m_driver->type("Curve 2", "val");
        m_driver->type("Title of the chart", "Both");
        m_driver->type("y range of the chart", "1 to 9");
        m_driver->type("Lines at of the chart", "5 goal");
        m_driver->choose("Height of the chart", "two rows");
        const ui::LineCard* const card = m_driver->chart("Both");
        QVERIFY((card->plot().y.range() == Interval{1, 9} && card->plot().references.at(0).label == "goal"));
        QVERIFY(card->height() > 400);

        m_driver->folder.append("runs/a/log.jsonl", layeredRows(401, 410, false));
        QVERIFY(eventually([&] { return m_driver->pointsOn("Both") == 1620; }));
        m_driver->click("Reset");
        QVERIFY(m_driver->chart("Both") == nullptr && !m_driver->rows("Metrics").contains("ppl"));
        m_driver->window.view().history().undo();
        QCOMPARE(m_driver->pointsOn("Both"), 1620U);
    }

    void theWindowAnswersWhileAnExpressionIsWorkedOut()
    {
        const auto gate = std::make_shared<QSemaphore>();
        ui::startInQueue(ui::expressionQueue, [gate] { gate->acquire(); });
        const QScopeGuard opening([&] { gate->release(); });
        m_driver->window.ask({.derived = {{"tokens", "step * 8"}}});
        m_driver->type("Metric filter", "val");
        QCOMPARE(m_driver->rows("Metrics"), QStringList{"val"});
        QVERIFY(!m_driver->window.store().isUpToDate());
        gate->release();
        m_driver->choose("X axis", "ƒ tokens");
        QVERIFY(m_driver->chart("val")->plot().x.range().high > 3200);
    }

    void metricsAndChartsAreDragged()
    {
        QWidget* const viewport = m_driver->window.grid().viewport();
        const QRect first = m_driver->chart("loss")->geometry();
        dropOn(viewport, first.center(), ui::dataForMetric({"val"}));
        QCOMPARE(m_driver->pointsOn("loss, val"), 1600U);
        dropOn(viewport, first.topLeft() + QPoint(9, 9), ui::dataForChart("metric:val"));
        QCOMPARE(m_driver->window.grid().cards().front()->chart().id, "metric:val");
    }

    void theRunFilterTakesQueriesAndExplainsItself()
    {
        m_driver->type("Run filter", "vall < 4");
        QVERIFY(eventually(
            [&] { return m_driver->find<QLabel>("Run filter: remark")->text().contains("did you mean 'val'"); }));
        m_driver->type("Run filter", "highest(loss) < 4 and name = b");
        QVERIFY(eventually([&] { return m_driver->pointsOn("loss") == 400; }));
    }

    void anEpisodeLeadsToTheLayerThatMovedFirst()
    {
        m_driver->trigger("Events");
        QVERIFY(m_driver->rows("Events").at(1).startsWith(
            "b|300 to 305|spike, rolled back|grad_norm/layer_2, then 1 more: "));
        clickRow(m_driver->find<QTreeView>("Events"), 1);
        QVERIFY(m_driver->rows("What moved").at(1).startsWith("305|loss|50"));

        ui::LineCard* const map = m_driver->chart("grad_norm/layer_N");
        // The selected run's band is the second, of four layers.
        QTest::mouseClick(map, Qt::LeftButton, {}, inPlot(map, map->plot().x.shareOf(300), 6.5 / 8));
        QVERIFY(eventually([&] { return m_driver->pointsOn("grad_norm/layer_2") == 800; }));
    }

    void allIsFoundAgainAfterAnotherFolderAndARestart()
    {
        ui::LineCard* const loss = m_driver->chart("loss");
        hover(loss, inPlot(loss, loss->plot().x.shareOf(304), 0.2));
        QTest::keyClick(loss, Qt::Key_N);
        m_driver->type("Note", "<b>bad</b> batch");
        m_driver->click("Save");
        m_driver->window.ask({.derived = {{"ppl", "exp(loss)"}}});
        m_driver->trigger("Analysis");
        m_driver->window.store().select({m_driver->folder.path("runs/b")});
        m_driver->window.close();
        {
            WindowDriver other;
            other.window.start({pathOf("other")});
            QVERIFY(other.window.view().settings().editedCharts.empty());
            other.window.close();
        }
        WindowDriver again;
        again.window.start({pathOf("runs")});
        QVERIFY(eventually([&] { return again.pointsOn("ppl") == 800; }));
        const std::vector<ChartMark>& marks = again.chart("ppl")->content().marks;
        const auto note = std::ranges::find(marks, "<b>bad</b> batch", &ChartMark::label);
        QVERIFY(note != marks.end() && note->x == 305);
        QVERIFY(again.find<QWidget>("Parallel coordinates")->isVisible());
        QVERIFY(eventually(
            [&] { return again.find<QTreeView>("Runs")->selectionModel()->selectedRows().value(0).data() == "b"; }));
        QCOMPARE(QDir(pathOf("runs/b")).entryList(QDir::AllEntries | QDir::Hidden | QDir::NoDotAndDotDot),
                 QStringList{"log.jsonl"});
    }

    void anOfferedAliasIsOneClickAndACounterIsFoundInTheList()
    {
        const auto rows = [](Step step) { return "\"Loss\": 1, \"epoch\": " + std::to_string(step / 10); };
        m_driver->folder.write("runs/c/log.jsonl", jsonRows(1, 50, rows));
        const auto* const offer = m_driver->find<QLabel>("Offered alias");
        QVERIFY(eventually([&] { return offer->isVisible(); }));
        QCOMPARE(offer->text(), "“loss” and “Loss” look like one metric.");
        m_driver->click("Combine");
        QVERIFY(eventually([&] { return m_driver->pointsOn("loss") == 850 && !offer->isVisible(); }));

        QVERIFY(!m_driver->window.grid().arrangement().areaOf("metric:epoch"));
        m_driver->window.grid().reveal("epoch", true);
        QCOMPARE(m_driver->pointsOn("epoch"), 50U);
    }

    void aFolderThatIsOpenedAgainGetsItsViewBack()
    {
        m_driver->window.ask({.derived = {{"ppl", "exp(loss)"}}});
        m_driver->trigger("Close All Runs");
        QVERIFY(m_driver->open(1, "other"));
        QVERIFY(eventually([&] { return m_driver->window.view().settings().editedCharts.empty(); }));
        m_driver->trigger("Close All Runs");
        QVERIFY(m_driver->open(2, "runs"));
        QVERIFY(eventually([&] { return m_driver->pointsOn("ppl") == 800; }));
    }

    void twoWindowsSeeEachOthersNamesAndArchivedRuns()
    {
        WindowDriver second;
        second.window.start({pathOf("runs")});
        second.window.store().notes().edit("Archive", {m_driver->folder.path("runs/b")},
                                           [](RunNotes& notes) { notes.archived = true; });
        QVERIFY(eventually([&] { return m_driver->rows("Runs").size() == 1 && !m_driver->rows("Details").isEmpty(); }));
        m_driver->click("Notes…");
        m_driver->type("Name of the run", "control");
        m_driver->click("Save");
        for (WindowDriver* const driver : {m_driver.get(), &second})
            QVERIFY(eventually(
                [&] { return driver->rows("Runs").size() == 1 && driver->rows("Runs").at(0).startsWith("control|"); }));
        m_driver->click("Show archived runs");
        QVERIFY(eventually([&] { return m_driver->runRow("b").isValid(); }));
    }

private:
    QString pathOf(std::string_view name) const { return ui::toQt(m_driver->folder.path(name)); }

    std::unique_ptr<WindowDriver> m_driver;
};

STEPWATCH_TEST(AskingTest)
#include "asking_test.moc"
