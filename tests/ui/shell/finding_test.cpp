#include "tests/support/test_registry.h"
#include "tests/ui/window_driver.h"

#include <QAccessible>
#include <QApplication>
#include <QLineEdit>
#include <QToolButton>

using namespace stepwatch;
using namespace stepwatch::testing;

/// Getting anywhere quickly, and with the keyboard alone.
class FindingTest : public QObject {
    Q_OBJECT

private slots:

    void init()
    {
        m_driver.emplace();
        for (int number = 1; number <= 14; ++number)
            writeRun("seed " + std::to_string(number), number, number == 14 ? "probe/rank" : "optim/lr");
        QVERIFY(m_driver->open(14));
        m_driver->window.activateWindow();
        QVERIFY(QTest::qWaitForWindowActive(&m_driver->window));
    }

    void cleanup() { m_driver.reset(); }

    void theBoxReachesActionsRunsAndMetrics()
    {
        search("y LOG");
        QVERIFY(m_driver->window.view().plot().logY);
        m_driver->window.view().apply(edits::filterRuns("seed 2"));
        m_driver->settle();
        search("seed 13");
        QCOMPARE(m_driver->window.store().selection(), std::vector{m_driver->folder.path("seed 13")});
        QVERIFY(eventually([&] { return m_driver->window.store().shown().size() == 13; }));
        search("probe");
        QVERIFY(eventually([&] { return m_driver->pointsOn("probe/rank") == 100; }));
        search("no such thing");
        const QAbstractItemModel* const results =
            qobject_cast<QAbstractItemView*>(QApplication::activePopupWidget())->model();
        QCOMPARE(results->index(0, 0).data().toString(), "No run, metric or action has these words");
    }

    void followsTheNewestRun()
    {
        ui::RunStore& store = m_driver->window.store();
        m_driver->trigger("Follow the Newest Run");
        QCOMPARE(store.selection(), std::vector{m_driver->folder.path("seed 14")});
        QCOMPARE(store.shown().size(), 13U);
        writeRun("a later one", 15, "optim/lr");
        QVERIFY(eventually([&] { return store.selection() == std::vector{m_driver->folder.path("a later one")}; }));
        QVERIFY(store.choiceFor(store.selection()[0]).ticked &&
                !store.choiceFor(m_driver->folder.path("seed 14")).ticked);
    }

    void oneClickShowsASpike()
    {
        const ui::LineCard* const loss = m_driver->chart("train/loss");
        QVERIFY(loss->plot().y.range().high < 10);
        const QList<QToolButton*> buttons = loss->findChildren<QToolButton*>();
        const auto showAll = std::ranges::find(buttons, "Show all values (A)", &QWidget::accessibleName);
        QVERIFY(showAll != buttons.end() && (*showAll)->isVisible());
        QTest::mouseClick(*showAll, Qt::LeftButton);
        QVERIFY(m_driver->chart("train/loss")->plot().y.range().high > 90);
    }

    void cardsFillTheWidth()
    {
        const ui::ChartGrid& grid = m_driver->window.grid();
        m_driver->type("Metric filter", "loss");
        QVERIFY(m_driver->chart("train/loss")->width() > grid.viewport()->width() - 24);
    }

    void keysLeadIntoTheLists()
    {
        m_driver->trigger("Find Run");
        QTest::keyClick(QApplication::focusWidget(), Qt::Key_Down);
        QVERIFY(m_driver->find<QAbstractItemView>("Runs")->hasFocus());
        m_driver->trigger("Incidents");
        QVERIFY(m_driver->find<QAbstractItemView>("Incidents")->hasFocus());
    }

    void everyControlHasAName()
    {
        QStringList nameless;
        for (QWidget* const widget : m_driver->window.findChildren<QWidget*>()) {
            const bool isPart = widget->focusProxy() != nullptr || widget->objectName().startsWith("qt_") ||
                                widget->window() != &m_driver->window;
            if ((widget->focusPolicy() & Qt::TabFocus) != 0 && !isPart && widget->accessibleName().isEmpty() &&
                QAccessible::queryAccessibleInterface(widget)->text(QAccessible::Name).isEmpty())
                nameless << QString("%1 in %2")
                                .arg(widget->metaObject()->className(), widget->parent()->metaObject()->className());
        }
        QCOMPARE(nameless.join("; "), "");
    }

    void fitsASmallScreen()
    {
        for (QWidget* const page : m_driver->window.bench().drawerPages) {
            m_driver->trigger(page->windowTitle().section(" (", 0, 0));
            const QSize least = m_driver->window.minimumSizeHint();
            QVERIFY2(least.width() <= 1280 && least.height() <= 690, qPrintable(page->windowTitle()));
        }
    }

private:
    void writeRun(const std::string& name, int order, const std::string& other)
    {
        m_driver->folder.write(name + "/log.jsonl", jsonRows(1, 100, [&](Step step) {
                                   return "\"train/loss\": " + std::to_string(step == 60 ? 99 : 3 + step % 2) + ", \"" +
                                          other + "\": 1, \"_timestamp\": " +
                                          std::to_string(1'700'000'000 + 1000 * order + step);
                               }));
    }

    void search(const QString& words)
    {
        m_driver->trigger("Search or Command");
        QTest::keyClicks(m_driver->find<QLineEdit>("Search or command"), words);
        QTest::keyClick(QApplication::activePopupWidget(), Qt::Key_Return);
    }

    std::optional<WindowDriver> m_driver;
};

STEPWATCH_TEST(FindingTest)
#include "finding_test.moc"
