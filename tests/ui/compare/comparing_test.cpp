#include "tests/support/sweep.h"
#include "tests/support/test_registry.h"
#include "tests/ui/window_driver.h"
#include "ui/common/text.h"
#include "ui/common/theme.h"
#include "ui/models/notifier.h"

#include <QChartView>
#include <QClipboard>
#include <QComboBox>
#include <QHeaderView>
#include <QPlainTextEdit>
#include <QSignalSpy>
#include <QTabWidget>
#include <QTreeView>

using namespace stepwatch;
using namespace stepwatch::testing;

class ComparingTest : public QObject {
    Q_OBJECT

private slots:

    void init()
    {
        m_driver.emplace();
        m_live = recordSweep(m_driver->folder.path());
        QVERIFY(m_driver->open(7));
    }

    void cleanup()
    {
        m_live.reset();
        m_driver.reset();
    }

    void keepsItsSortThroughAFilter()
    {
        m_driver->trigger("Compare");
        auto* const table = m_driver->find<QTreeView>("Run table");
        const auto sortedBy = [table] {
            return table->model()->headerData(table->header()->sortIndicatorSection(), Qt::Horizontal).toString();
        };
        table->sortByColumn(table->model()->columnCount() - 1, Qt::DescendingOrder);
        const QString key = sortedBy();
        const QString order = column("Run table", {0});
        m_driver->type("Run filter", "spike");
        QTRY_COMPARE(sortedBy(), "Run");
        m_driver->type("Run filter", "");
        QTRY_COMPARE(column("Run table", {0}), order);
        QCOMPARE(sortedBy(), key);
    }

    void listsIncidentsAndZoomsToOne()
    {
        m_driver->trigger("Incidents");
        QCOMPARE(column("Incidents", {0, 1, 2}),
                 "dead 300 crashed; nan 211 to 400 non-finite; resumed 150 resume; spike 137 spike");
        QTRY_COMPARE(column("Runs", {0, 1}).count("⚠1"), 2);
        for (const char* const row : {"dead crashed", "live live", "nan ⚠1", "resumed finished", "spike ⚠1"})
            QVERIFY2(column("Runs", {0, 1}).contains(row), row);
        const auto& marks = loss().content().marks;
        QVERIFY(std::ranges::find(marks, 137.0, &ChartMark::x) != marks.end());

        auto* const table = m_driver->find<QTreeView>("Incidents");
        QTest::mouseClick(table->viewport(), Qt::LeftButton, {},
                          table->visualRect(table->model()->index(3, 0)).center());
        QVERIFY((m_driver->window.view().plot().xRange == Interval{77, 197}));
    }

    void findsTheFairWinner()
    {
        m_driver->trigger("Sweep");
        QTRY_VERIFY(column("Ranking", {1, 3}).startsWith("bs64 320; bs32 320"));
        m_driver->choose("X axis", "tokens");
        QTRY_VERIFY(column("Ranking", {1, 3}).startsWith("bs32 320; bs64 160"));
        m_driver->find<QTabWidget>("Views of the keys")->setCurrentIndex(2);
        QCOMPARE(m_driver->find<QChartView>("Scatter")->chart()->series().size(), 6);
        m_driver->type("Budget", "20k");
        QTRY_VERIFY(column("Ranking", {1, 2}).contains("; bs32 it reached only 12"));
        m_driver->type("Budget", "end");
        QTRY_VERIFY(column("Ranking", {1, 3}).contains("dead 300"));
    }

    void theTableSortsFiltersAndFollowsTheCursor()
    {
        m_driver->trigger("Compare");
        m_driver->type("Run filter", "lr < 4e-4");
        auto* const table = m_driver->find<QTreeView>("Run table");
        const int lr = table->model()->columnCount() - 1;
        QCOMPARE(table->model()->headerData(lr, Qt::Horizontal), "optim.lr");
        table->sortByColumn(lr, Qt::DescendingOrder);
        m_driver->window.view().pointAt(50);
        QTRY_COMPARE(column("Run table", {0, 4, 6, lr - 1}), "bs64 2.725 3.8678 64; bs32 2.8839 4.5 32");
        hover(table->viewport(), table->visualRect(table->model()->index(0, 0)).center());
        QCOMPARE(m_driver->window.view().emphasisedRun(), m_driver->folder.path("bs64"));
    }

    void drawsAgainstABaselineOrInGroups()
    {
        m_driver->trigger("Compare");
        m_driver->choose("Baseline", "bs32");
        QCOMPARE(loss().content().curves.back().points.back().value, 0.2);
        m_driver->choose("Baseline", "none");
        m_driver->choose("Colour by", "data.batch_size");
        QCOMPARE(loss().content().legend.size(), 2U);
        QCOMPARE(loss().plot().curves.size(), 8U);
        m_driver->type("Group by", "batch_size\n");
        QCOMPARE(loss().content().groups.size(), 2U);
    }

    void aChartThatGrewIsPaintedAllOver()
    {
        m_driver->window.view().apply(edits::maximise("metric:train/loss"));
        QImage image(loss().size(), QImage::Format_ARGB32);
        image.fill(Qt::transparent);
        loss().render(&image, {}, {}, QWidget::DrawChildren);
        QCOMPARE(image.pixelColor(image.width() - 3, image.height() - 3), ui::Theme::current().card);
    }

    void showsTheKeysThatDiffer()
    {
        m_driver->trigger("Config");
        QCOMPARE(column("Config diff", {0, 1, 2}), "data.batch_size 32 64; optim.lr 0.0001 0.0002");
    }

    void showsWhatProducedARunAndHowItsLaunchesDiffer()
    {
        m_live.reset();
        m_driver.emplace();
        for (const std::string launch : {"1", "2"}) {
            m_driver->folder.write(
                "a/.stepwatch/launch-" + launch + ".jsonl",
                "{\"event\": \"provenance\", \"started\": 179000000" + launch + ", \"patch\": \"" + launch +
                    ".patch\", \"commit\": \"3fa2c1e0\", \"host\": \"node17\", \"command\": [\"python\", \"t.py\"]}\n"
                    "{\"step\": " +
                    launch + ", \"metrics\": {\"loss\": 1}}\n");
            m_driver->folder.write("a/.stepwatch/" + launch + ".patch",
                                   "diff --git a/t.py b/t.py\n@@ -1 +1 @@\n-x\n+<b>" + launch + "\n");
        }
        QVERIFY(m_driver->open(1));
        m_driver->trigger("Config");
        QVERIFY(eventually(
            [&] { return m_driver->find<QPlainTextEdit>("Code diff")->toPlainText().contains("-<b>1\n+<b>2"); }));

        auto* const runs = m_driver->find<QTreeView>("Runs");
        runs->setCurrentIndex(runs->model()->index(0, 0));
        m_driver->trigger("Details");
        QVERIFY(eventually([&] {
            return m_driver->find<QLabel>("Provenance")
                ->text()
                .endsWith("on node17\n3fa2c1e + 2 changed lines\npython t.py");
        }));
        m_driver->click("Copy Commands to Reproduce");
        QVERIFY(QGuiApplication::clipboard()->text().contains("git checkout -q --detach 3fa2c1e0"));
    }

    void notifiesOnlyOfNewFaultsAndOnlyIfAsked()
    {
        QSignalSpy notified(m_driver->window.findChild<ui::Notifier*>(), &ui::Notifier::notified);
        m_driver->trigger("Notify of Incidents");
        m_live->log({{"train/loss", 99.0}}, 321);
        QVERIFY(eventually([&] { return column("Runs", {0, 1}).contains("live ⚠1"); }));
        m_driver->trigger("Notify of Incidents");
        m_live->log({{"train/loss", notANumber}}, 322);
        QVERIFY(eventually([&] { return !notified.empty(); }));
        QCOMPARE(notified[0][0], "live: non-finite in train/loss at step 322: NaN");
    }

    void theViewComesBackAfterARestart()
    {
        forgetKeptViews();
        m_driver->window.start({ui::toQt(m_driver->folder.path())});
        m_driver->choose("X axis", "tokens");
        m_driver->clickTickBox("Runs", m_driver->find<QTreeView>("Runs")->model()->index(2, 0));
        m_driver->window.store().setColour(m_driver->folder.path("bs32"), 0x123456);
        m_driver->window.view().apply(edits::setPinned("glob:t*", true));
        drag(&loss(), inPlot(&loss(), 0.2, 0.2), inPlot(&loss(), 0.6, 0.8));
        m_driver->window.close();

        WindowDriver again;
        again.window.start({});
        QVERIFY(eventually([&] { return again.window.store().entries().size() == 7; }));
        QVERIFY(haveSameView(again, *m_driver));
        QCOMPARE(again.window.store().shown().size(), 6U);
        QVERIFY(!again.window.view().settings().follows());
    }

private:
    ui::LineCard& loss() { return *m_driver->chart("train/loss"); }

    QString column(const QString& list, const QList<int>& columns)
    {
        QStringList rows;
        for (const QString& row : m_driver->rows(list)) {
            QStringList cells;
            for (const int index : columns)
                cells << row.section('|', index, index);
            rows << cells.join(' ').trimmed();
        }
        return rows.join("; ");
    }

    std::optional<WindowDriver> m_driver;
    std::unique_ptr<Recorder> m_live;
};

STEPWATCH_TEST(ComparingTest)
#include "comparing_test.moc"
