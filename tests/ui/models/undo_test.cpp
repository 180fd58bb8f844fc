#include "tests/support/test_registry.h"
#include "tests/ui/window_driver.h"

#include <QAbstractItemView>
#include <QLineEdit>

using namespace stepwatch;
using namespace stepwatch::testing;

class UndoTest : public QObject {
    Q_OBJECT

private slots:

    void init()
    {
        m_driver.emplace();
        for (const std::string run : {"a", "b"})
            m_driver->folder.write(run + "/log.jsonl", jsonRows(0, 1000, [](Step step) {
                                       return "\"loss\": " + std::to_string(1000 - step) + ", \"lr\": 1";
                                   }));
        QVERIFY(m_driver->open(2));
        m_driver->window.activateWindow();
        QVERIFY(QTest::qWaitForWindowActive(&m_driver->window));
    }

    void cleanup() { m_driver.reset(); }

    void eachChangeIsUndoneAndRedoneByName()
    {
        ui::ViewState& view = m_driver->window.view();
        std::vector<Workspace> snapshots{workspace()};
        const auto note = [&](const char* name) {
            QCOMPARE(view.history().undoText(), name);
            snapshots.push_back(workspace());
        };
        ui::LineCard* const loss = m_driver->chart("loss");
        drag(loss, inPlot(loss, 0.2, 0.2), inPlot(loss, 0.8, 0.8));
        note("Zoom");
        QTest::keyClick(m_driver->chart("lr"), Qt::Key_P);
        note("Pin");
        m_driver->trigger("Log y");
        note("Log y");
        m_driver->clickTickBox("Runs", m_driver->find<QAbstractItemView>("Runs")->model()->index(0, 0));
        note("Untick");
        m_driver->type("Metric filter", "loss");
        note("Metric Filter");

        auto* const filter = m_driver->find<QLineEdit>("Metric filter");
        filter->setFocus();
        for (std::size_t i = snapshots.size() - 1; i > 0; --i) {
            QTest::keyClick(filter, Qt::Key_Z, Qt::ControlModifier);
            QVERIFY(workspace() == snapshots[i - 1]);
        }
        QVERIFY(!view.history().canUndo() && filter->text().isEmpty());
        QCOMPARE(m_driver->pointsOn("loss"), 2002U);
        for (std::size_t i = 1; i < snapshots.size(); ++i) {
            QTest::keyClick(filter, Qt::Key_Z, Qt::ControlModifier | Qt::ShiftModifier);
            QVERIFY(workspace() == snapshots[i]);
        }
        QCOMPARE(filter->text(), "loss");
    }

    void joiningAndSplittingAreUndone()
    {
        ui::RunStore& store = m_driver->window.store();
        QUndoStack& history = m_driver->window.view().history();
        const std::string a = m_driver->folder.path("a");
        store.join({a, m_driver->folder.path("b")});
        QCOMPARE(history.undoText(), "Join");
        QVERIFY(eventually([&] { return store.entries().size() == 1 && store.isJoined(a); }));
        QCOMPARE(m_driver->pointsOn("loss"), 1001U);
        store.split(a);
        QCOMPARE(history.undoText(), "Split");
        QVERIFY(eventually([&] { return store.shown().size() == 2; }));
        history.undo();
        QVERIFY(eventually([&] { return store.entries().size() == 1; }));
        history.undo();
        QVERIFY(eventually([&] { return store.shown().size() == 2; }));
        QVERIFY(store.notes().all().empty());
    }

    void aGestureIsOneStepAndNoChangeIsNone()
    {
        ui::ViewState& view = m_driver->window.view();
        view.apply(edits::follow());
        QCOMPARE(view.history().count(), 0);
        for (const double start : {1, 2, 3})
            view.apply(edits::pan("metric:loss", {start, 100}));
        view.endGesture();
        view.apply(edits::pan("metric:loss", {4, 100}));
        QCOMPARE(view.history().count(), 2);
        view.history().undo();
        QVERIFY((view.plot().xRange == Interval{3, 100}));
    }

    void severalChangesMakeOneStepAndNoneMakeNone()
    {
        ui::ViewState& view = m_driver->window.view();
        const auto logBoth = [&] {
            view.apply(edits::setLogX(true));
            view.apply(edits::setLogY(true));
        };
        view.asOneStep("Both", logBoth);
        view.asOneStep("Again", logBoth);
        QCOMPARE(view.history().undoText(), "Both");
        view.history().undo();
        QVERIFY(!view.plot().logX && !view.plot().logY && !view.history().canUndo());
    }

    void aGroupingIsUndoneFromItsOwnField()
    {
        m_driver->trigger("Table");
        auto* const field = m_driver->find<QLineEdit>("Group by");
        field->setFocus();
        QTest::keyClicks(field, "*");
        QTest::keyClick(field, Qt::Key_Return);
        QCOMPARE(workspace().view.runs.groupBy, "*");
        QTest::keyClick(field, Qt::Key_Z, Qt::ControlModifier);
        QCOMPARE(workspace().view.runs.groupBy, "");
        QVERIFY(eventually([&] { return field->text().isEmpty(); }));
    }

    void aNewRunAtARenamedRunsPathCanBeTheBaseline()
    {
        ui::ViewState& view = m_driver->window.view();
        view.followRename("run", "run.old");
        view.apply(edits::setBaseline("run"));
        QCOMPARE(view.plot().baseline, "run");
    }

    void anUndoFollowsARenamedRun()
    {
        ui::ViewState& view = m_driver->window.view();
        m_driver->window.store().setTicked({m_driver->folder.path("a")}, false);
        view.apply(edits::setBaseline(m_driver->folder.path("a")));
        view.apply(edits::setLogX(true));
        std::filesystem::rename(m_driver->folder.path("a"), m_driver->folder.path("z"));
        QVERIFY(eventually([&] { return view.plot().baseline == m_driver->folder.path("z"); }));
        view.history().undo();
        QCOMPARE(view.plot().baseline, m_driver->folder.path("z"));
        view.history().setIndex(0);
        QVERIFY(m_driver->window.store().choiceFor(m_driver->folder.path("z")).ticked);
    }

private:
    Workspace workspace() { return m_driver->window.store().workspace(false); }

    std::optional<WindowDriver> m_driver;
};

STEPWATCH_TEST(UndoTest)
#include "undo_test.moc"
