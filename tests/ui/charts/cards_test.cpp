#include "tests/support/test_registry.h"
#include "tests/ui/window_driver.h"
#include "ui/charts/chart_axes.h"
#include "ui/common/background.h"
#include "ui/shell/chart_menu.h"

#include <QCategoryAxis>
#include <QChartView>
#include <QLegendMarker>
#include <QLineSeries>
#include <QScopeGuard>
#include <QSemaphore>

using namespace stepwatch;
using namespace stepwatch::testing;

class CardsTest : public QObject {
    Q_OBJECT

private slots:

    void init()
    {
        m_driver.emplace();
        const auto fields = [](Step step) {
            return "\"loss\": " + std::to_string(step == 3000 ? 100 : 1 + step % 3) +
                   ", \"epoch\": " + std::to_string(step / 100) +
                   (step % 500 == 0 ? ", \"val\": " + std::to_string(step) : "");
        };
        m_driver->folder.write("a/log.jsonl", jsonRows(1, 2000, fields) + jsonRows(1001, 5000, fields));
        QVERIFY(m_driver->open(1));
    }

    void cleanup() { m_driver.reset(); }

    void theEnlargedChartIsAQtChartWithAxesALegendAndSparseSeries()
    {
        QVERIFY(m_driver->window.grid().findChildren<QChartView*>().isEmpty());
        QTest::keyClick(m_driver->chart("val"), Qt::Key_Return);
        const ui::LineCard* const card = m_driver->chart("val");
        const QChart* const chart = card->findChild<QChartView*>()->chart();
        QVERIFY(chart->title().contains("val"));
        QVERIFY(qobject_cast<QCategoryAxis*>(chart->axes(Qt::Horizontal).at(0))->categoriesLabels().contains("4000"));
        QCOMPARE(legendOf(chart), QStringList({"a", "resume"}));
        QVERIFY(std::ranges::any_of(chart->series(), [](const QAbstractSeries* series) {
            return qobject_cast<const QXYSeries*>(series)->count() == 10;
        }));
        QCOMPARE(QSize(card->plot().columns, card->plot().rows), card->plotArea().size());
    }

    void onlyTheFirstChartInViewWritesOutANote()
    {
        QTest::keyClick(m_driver->chart("val"), Qt::Key_N);
        m_driver->type("Note", "bad batch");
        m_driver->click("Save");
        const auto notesOn = [&](std::string_view metric) {
            std::string notes;
            for (const ChartMark& mark : m_driver->chart(metric)->content().marks)
                notes += mark.kind != ChartMark::Kind::Note ? "" : mark.isBrief ? "tick" : mark.label;
            return notes;
        };
        QTRY_COMPARE(notesOn("loss"), "bad batch");
        QCOMPARE(notesOn("val"), "tick");
        QTest::keyClick(m_driver->chart("val"), Qt::Key_Return);
        QTRY_COMPARE(notesOn("val"), "bad batch");
    }

    void aLaptopShowsFourWholeCharts_data()
    {
        QTest::addColumn<QSize>("viewport");
        QTest::newRow("1366 by 768") << QSize(720, 580);
        QTest::newRow("under a title bar and a panel") << QSize(720, 510);
        QTest::newRow("with the drawer open") << QSize(720, 360);
        QTest::newRow("with wide side panels") << QSize(560, 510);
    }

    void aLaptopShowsFourWholeCharts()
    {
        QFETCH(QSize, viewport);
        for (std::vector<std::string> ids{"a", "b", "c", "d"}; ids.size() < 9; ids.push_back(ids.back() + "x")) {
            const ui::GridLayout layout({{"Overview", ids}, {"more", {"z"}}}, {}, {}, viewport);
            QCOMPARE_LT(layout.sections()[0].areas[3].bottom(), viewport.height());
        }
    }

    void anAxisKeepsTicksThatReadAlike()
    {
        QChart chart;
        QCategoryAxis* const axis = ui::addTickedAxis(&chart, Qt::AlignLeft, {});
        std::vector<Tick> ticks(3);
        for (std::size_t i = 0; i < ticks.size(); ++i) {
            ticks[i].label = "8";
            ticks[i].share = static_cast<double>(i) / 2;
        }
        ui::setTicks(axis, ticks);
        QCOMPARE(axis->count(), 3);
    }

    void theEnlargedChartPaintsADenseSpikeAndZooms()
    {
        m_driver->window.view().apply(edits::maximise("metric:loss"));
        ui::LineCard* const loss = m_driver->chart("loss");
        QCOMPARE(legendOf(loss->findChild<QChartView*>()->chart()), QStringList({"a", "resume", "incident"}));
        const QImage image = loss->grab().toImage();
        const QPoint spike = inPlot(loss, loss->plot().x.shareOf(3000), 0.2);
        int painted = 0;
        for (int x = spike.x() - 2; x <= spike.x() + 2; ++x)
            painted += (image.pixel(x, spike.y()) & RGB_MASK) == loss->content().curves[0].colour ? 1 : 0;
        QVERIFY(painted > 0);
        drag(loss, spike, inPlot(loss, loss->plot().x.shareOf(4000), 0.2));
        QVERIFY(std::abs(m_driver->chart("loss")->plot().x.range().low - 3000) < 10);
    }

    void aChartOnItsOwnAxisZoomsAlone()
    {
        m_driver->window.view().apply(edits::setOwnXAxis("metric:val", XAxis::named("epoch")));
        ui::LineCard* const val = m_driver->chart("val");
        QVERIFY(val->plot().x.range().high < 51);
        hover(val, inPlot(val, 0.5, 0.5));
        QVERIFY(!m_driver->window.view().cursor());
        drag(val, inPlot(val, 0.25, 0.5), inPlot(val, 0.5, 0.5));
        QVERIFY(m_driver->chart("val")->plot().x.range().high < 26 &&
                m_driver->chart("loss")->plot().x.range().high > 5000);
        const ui::ChartMenu menu(m_driver->window.bench(), val->chart(), std::nullopt, &m_driver->window);
        m_driver->trigger("Draw Against step");
        QVERIFY(m_driver->chart("val")->plot().x.range() == m_driver->chart("loss")->plot().x.range());
    }

    void theWindowDrawsWhatItHasWhileAFrameIsSlow()
    {
        const ui::LineCard* const loss = m_driver->chart("loss");
        const auto gate = std::make_shared<QSemaphore>();
        ui::startInQueue("frames", [gate] { gate->acquire(); });
        const QScopeGuard opening([&] { gate->release(); });
        m_driver->window.view().apply(edits::zoom("metric:loss", {10, 20}));
        m_driver->window.grid().frames().startFrame();
        QVERIFY(loss->plot().x.range().high > 5000);
        // The cards go on to other charts, so the frame that is under way is of no use to them.
        m_driver->type("Metric filter", "val");
        QVERIFY(!m_driver->window.grid().frames().isUpToDate());
        gate->release();
        QCOMPARE(m_driver->chart("val")->content().title, "val");
        QVERIFY((m_driver->chart("val")->plot().x.range() == Interval{10, 20}));
    }

private:
    static QStringList legendOf(const QChart* chart)
    {
        QStringList labels;
        for (const QLegendMarker* const marker : chart->legend()->markers()) {
            if (marker->isVisible())
                labels << marker->label();
        }
        return labels;
    }

    std::optional<WindowDriver> m_driver;
};

STEPWATCH_TEST(CardsTest)
#include "cards_test.moc"
