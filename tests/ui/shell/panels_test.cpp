#include "tests/support/test_registry.h"
#include "tests/ui/window_driver.h"
#include "ui/common/text.h"
#include "ui/shell/drawer.h"

#include <QApplication>
#include <QLabel>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QToolButton>

using namespace stepwatch;
using namespace stepwatch::testing;

/// The tabs below the charts, and the status bar.
class PanelsTest : public QObject {
    Q_OBJECT

private slots:

    void init()
    {
        m_driver.emplace();
        m_driver->folder.write("runs/a/log.jsonl", jsonRows(1, 400, [](Step) { return "\"loss\": 1"; }));
        QVERIFY(m_driver->open(1, "runs"));
    }

    void cleanup() { m_driver.reset(); }

    void aStoredTabOpensWhatHoldsItNow_data()
    {
        QTest::addColumn<QString>("stored");
        QTest::addColumn<QString>("page");
        for (const auto& [stored, page] : {std::pair("compare", "table"),
                                           {"config", "table"},
                                           {"rank", "table"},
                                           {"sweep", "analysis"},
                                           {"fit", "analysis"},
                                           {"incidents", "events"},
                                           {"log", "log"},
                                           {"problems", ""}})
            QTest::newRow(stored) << stored << page;
    }

    void aStoredTabOpensWhatHoldsItNow()
    {
        QFETCH(QString, stored);
        QFETCH(QString, page);
        m_driver->trigger("Log");
        m_driver->folder.write("w.stepwatch.json",
                               "{\"format\": \"stepwatch.workspace\", \"version\": 3, \"roots\": [\"runs\"], "
                               "\"panels\": {\"side_tab\": \"capture\", \"drawer_tab\": \"" +
                                   stored.toStdString() + "\"}}");
        m_driver->window.store().restore(loadWorkspace(m_driver->folder.path("w.stepwatch.json")).value());
        QCOMPARE(m_driver->window.bench().drawer->openPage(), page);
        QCOMPARE(m_driver->find<QWidget>("Fit result")->isVisible(), stored == "fit");
        QCOMPARE(m_driver->find<QWidget>("Parallel coordinates")->isVisible(), stored == "sweep");
        QVERIFY(m_driver->find<QWidget>("Capture settings")->isVisible());
        QCOMPARE(ui::toQt(m_driver->window.store().workspace(false).panels.drawerTab), stored == "fit" ? stored : page);
    }

    void theDrawerFillsTheWindowAndGivesItBack()
    {
        ui::Drawer* const drawer = m_driver->window.bench().drawer;
        const QWidget& grid = m_driver->window.grid();
        m_driver->trigger("Events");
        QTRY_VERIFY(drawer->height() > 200);
        const int height = drawer->height();
        m_driver->click("Fill the window");
        QTRY_COMPARE(drawer->height(), m_driver->window.centralWidget()->height());
        QTest::keyClick(m_driver->find<QAbstractItemView>("Events"), Qt::Key_Escape);
        QTRY_COMPARE(drawer->height(), height);

        for (const char* const action : {"Events", "Find Run", "Go to the Charts", "Steer", "New Chart"}) {
            m_driver->trigger("Fill the Window");
            QVERIFY2(!grid.isVisible() && drawer->openPage() == "events", action);
            m_driver->trigger(action);
            QVERIFY2(grid.isVisible(), action);
        }
    }

    void aNoteIsAnEventThatLeadsToItsStep()
    {
        m_driver->window.store().notes().rewriteStepNote({}, "", {m_driver->folder.path("runs/a"), 200}, "<b>new</b>");
        m_driver->trigger("Events");
        m_driver->trigger("Fill the Window");
        QVERIFY(eventually([&] { return m_driver->rows("Events") == QStringList{"a|200|note|<b>new</b>"}; }));
        auto* const list = m_driver->find<QAbstractItemView>("Events");
        QTest::mouseClick(list->viewport(), Qt::LeftButton, {}, list->visualRect(list->model()->index(0, 1)).center());
        QCOMPARE(m_driver->find<QPlainTextEdit>("Event text")->toPlainText(), "<b>new</b>");
        QVERIFY((m_driver->window.view().plot().xRange == Interval{140, 260}));
        QVERIFY(m_driver->window.grid().isVisible());

        m_driver->click("Note…");
        m_driver->click("Delete");
        QVERIFY(eventually([&] { return m_driver->rows("Events").isEmpty(); }));
    }

    void problemsOpenFromTheStatusBar()
    {
        auto* const problems = m_driver->find<QToolButton>("Problems with sources");
        QTRY_VERIFY(!problems->isVisible());
        m_driver->folder.append("runs/a/log.jsonl", "{\"ste\n{\"step\": 401, \"loss\": 1}\n");
        QVERIFY(eventually([&] { return problems->isVisible(); }));
        QCOMPARE(problems->text(), "1 file needs a look");
        m_driver->click("Problems with sources");
        QVERIFY(eventually([&] { return m_driver->rows("Sources").value(0).contains("|jsonl|line 401"); }));
    }

    void theSearchBoxFindsATabByWhatItHolds()
    {
        m_driver->window.activateWindow();
        QVERIFY(QTest::qWaitForWindowActive(&m_driver->window));
        for (const auto& [word, page] :
             {std::pair("incidents notes", "events"), {"sweep", "analysis"}, {"config", "table"}}) {
            m_driver->trigger("Search or Command");
            QTest::keyClicks(m_driver->find<QLineEdit>("Search or command"), word);
            QTest::keyClick(QApplication::activePopupWidget(), Qt::Key_Return);
            QCOMPARE(m_driver->window.bench().drawer->openPage(), page);
        }
    }

private:
    std::optional<WindowDriver> m_driver;
};

STEPWATCH_TEST(PanelsTest)
#include "panels_test.moc"
