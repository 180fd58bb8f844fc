#include "tests/support/test_registry.h"
#include "tests/ui/window_driver.h"

#include <QAccessible>
#include <QApplication>
#include <QLineEdit>
#include <QRadioButton>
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
            writeRun("seed " + std::to_string(number), number, number == 2 ? "probe/rank" : "optim/lr");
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
        search("seed 1");
        QCOMPARE(m_driver->window.store().selection(), std::vector{m_driver->folder.path("seed 1")});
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
        store.setTicked({m_driver->folder.path("seed 14")}, false);
        m_driver->trigger("Follow the Newest Run");
        QCOMPARE(store.selection(), std::vector{m_driver->folder.path("seed 14")});
        QCOMPARE(store.shown().size(), 12U);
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

    void fourCardsAreTwoRowsOfTwoAndNotThreeAndOne()
    {
        const ui::GridLayout layout({{"Overview", {"a", "b", "c", "d"}}, {"more", {"e", "f", "g"}}}, {}, {},
                                    {1008, 800});
        const std::vector<QRect>& areas = layout.sections()[0].areas;
        QCOMPARE(areas[1], areas[0].translated(areas[0].width() + 8, 0));
        QCOMPARE(areas[2], areas[0].translated(0, areas[0].height() + 8));
        QCOMPARE(layout.sections()[1].areas[2].top(), layout.sections()[1].areas[0].top());
    }

    void aWideCardIsNoHigherThanTheView()
    {
        const ui::GridLayout layout({{"Overview", {"a"}}, {"more", {"b"}}}, {}, {}, {720, 340});
        QVERIFY(layout.sections()[0].areas[0].bottom() < 340);
    }

    void keysLeadIntoTheLists()
    {
        m_driver->trigger("Find Run");
        QTest::keyClick(QApplication::focusWidget(), Qt::Key_Down);
        QVERIFY(m_driver->find<QAbstractItemView>("Runs")->hasFocus());
        m_driver->trigger("Events");
        QVERIFY(m_driver->find<QAbstractItemView>("Events")->hasFocus());
    }

    void everyControlHasANameAndTabReachesIt_data()
    {
        QTest::addColumn<QString>("action");
        for (const char* const action :
             {"Run", "Steer", "New Chart", "Table", "Analysis", "Events", "Sources…", "Log", "Export…",
              "Save Charts in View as a Figure…", "Open Remote…", "Alerts…", "Log Patterns…"})
            QTest::newRow(action) << action;
    }

    void everyControlHasANameAndTabReachesIt()
    {
        QFETCH(QString, action);
        m_driver->trigger(action);
        m_driver->settle();
        QWidget* const top =
            QApplication::activeModalWidget() != nullptr ? QApplication::activeModalWidget() : &m_driver->window;
        top->activateWindow();
        QVERIFY(QTest::qWaitForWindowActive(top));
        QWidgetList missed = controlsOf(top);
        QVERIFY(missed.size() >= 3);
        QWidgetList nameless = missed;
        nameless.removeIf([](QWidget* widget) {
            return !QAccessible::queryAccessibleInterface(widget)->text(QAccessible::Name).isEmpty();
        });
        QCOMPARE(describe(nameless), "");
        for (int press = 0; press < 200; ++press) {
            QTest::keyClick(top->focusWidget(), Qt::Key_Tab);
            missed.removeAll(top->focusWidget());
        }
        QCOMPARE(describe(missed), "");
    }

    void spaceOpensAndShutsTheDrawer()
    {
        auto* const tabs = m_driver->find<QWidget>("Panels");
        QTest::keyClick(tabs, Qt::Key_Space);
        QCOMPARE(m_driver->window.view().drawerTab(), "table");
        QTest::keyClick(tabs, Qt::Key_Space);
        QCOMPARE(m_driver->window.view().drawerTab(), "");
    }

    void fitsASmallScreen()
    {
        for (QWidget* const page : m_driver->window.bench().drawerPages) {
            m_driver->trigger(page->windowTitle().section(" (", 0, 0));
            // Layouts learn of a page that has just been shown through posted events.
            QTest::qWait(0);
            m_driver->settle();
            const QSize least = m_driver->window.minimumSizeHint();
            QVERIFY2(least.width() <= 1280 && least.height() <= 690, qPrintable(page->windowTitle()));
        }
    }

private:
    /// Those that are in use and take the keyboard. Of radio buttons the arrows reach all but the chosen one.
    static QWidgetList controlsOf(const QWidget* top)
    {
        QWidgetList controls = top->findChildren<QWidget*>();
        controls.removeIf([&](const QWidget* widget) {
            const auto* const radio = qobject_cast<const QRadioButton*>(widget);
            const bool isPart =
                widget->focusProxy() != nullptr || widget->window() != top || (radio != nullptr && !radio->isChecked());
            return isPart || !widget->isVisible() || !widget->isEnabled() ||
                   (widget->focusPolicy() & Qt::TabFocus) == 0;
        });
        return controls;
    }

    static QString describe(const QWidgetList& widgets)
    {
        QStringList words;
        for (const QWidget* const widget : widgets)
            words << QString("%1 %2 in %3")
                         .arg(widget->metaObject()->className(), widget->accessibleName(),
                              widget->parent()->metaObject()->className());
        return words.join("; ");
    }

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
