#include "tests/support/sweep.h"
#include "tests/support/test_registry.h"
#include "tests/ui/window_driver.h"
#include "ui/common/text.h"
#include "ui/common/theme.h"
#include "ui/models/notifier.h"

#include <QClipboard>
#include <QPlainTextEdit>
#include <QSignalSpy>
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

    void listsIncidentsAndZoomsToOne()
    {
        m_driver->trigger("Events");
        QCOMPARE(column("Events", {0, 1, 2}),
                 "dead 300 crashed; nan 211 to 400 non-finite; resumed 150 resume; spike 137 spike");
        QTRY_COMPARE(column("Runs", {0, 1}).count("⚠1"), 2);
        for (const char* const row : {"dead crashed", "live live", "nan ⚠1", "resumed finished", "spike ⚠1"})
            QVERIFY2(column("Runs", {0, 1}).contains(row), row);
        const auto& marks = loss().content().marks;
        QVERIFY(std::ranges::find(marks, 137.0, &ChartMark::x) != marks.end());

        auto* const table = m_driver->find<QTreeView>("Events");
        QTest::mouseClick(table->viewport(), Qt::LeftButton, {},
                          table->visualRect(table->model()->index(3, 0)).center());
        QVERIFY((m_driver->window.view().plot().xRange == Interval{77, 197}));
    }

    void aChartThatGrewIsPaintedAllOver()
    {
        m_driver->window.view().apply(edits::maximise("metric:train/loss"));
        QImage image(loss().size(), QImage::Format_ARGB32);
        image.fill(Qt::transparent);
        loss().render(&image, {}, {}, QWidget::DrawChildren);
        QCOMPARE(image.pixelColor(image.width() - 3, image.height() - 3), ui::Theme::current().card);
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
        m_driver->trigger("Table");
        m_driver->click("Differences");
        QVERIFY(eventually(
            [&] { return m_driver->find<QPlainTextEdit>("Code diff")->toPlainText().contains("-<b>1\n+<b>2"); }));

        auto* const runs = m_driver->find<QTreeView>("Runs");
        runs->setCurrentIndex(runs->model()->index(0, 0));
        m_driver->trigger("Run");
        QVERIFY(eventually([&] {
            return m_driver->find<QLabel>("Provenance")->text().endsWith("on node17\n3fa2c1e + 2 changed lines");
        }));
        QCOMPARE(m_driver->find<QLabel>("Run command")->text(), "python t.py");
        m_driver->click("Copy Command");
        QCOMPARE(QGuiApplication::clipboard()->text(), "python t.py");
        m_driver->click("Copy to Reproduce");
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
