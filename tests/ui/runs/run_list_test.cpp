#include "stepwatch/base/text/dates.h"
#include "tests/support/test_registry.h"
#include "tests/ui/window_driver.h"
#include "ui/common/text.h"

#include <QAbstractItemModelTester>
#include <QApplication>
#include <QClipboard>
#include <QHeaderView>
#include <QMenu>
#include <QTimer>
#include <QTreeView>

#include <filesystem>

using namespace stepwatch;
using namespace stepwatch::testing;

/// Finding runs among those of two projects, and putting some away.
class RunListTest : public QObject {
    Q_OBJECT

private slots:

    void init()
    {
        forgetKeptViews();
        m_driver.emplace();
        writeRun("optim/version_0", "2020-02-10", "0.1", "0.25");
        writeRun("optim/version_1", "2020-03-05", "0.2", "0.5");
        writeRun("optim/version_2", "2020-03-20", "0.3", "0.75");
        writeRun("optim/version_3", "2020-03-25", "0.4", "NaN");
        writeRun("widths/narrow", "2020-04-01", "0.1", "2");
        writeRun("widths/wide", "2020-04-02", "0.1", "1");
        QVERIFY(m_driver->open(6));
        m_list = m_driver->find<QTreeView>("Runs");
        new QAbstractItemModelTester(m_list->model(), m_list);
    }

    void cleanup() { m_driver.reset(); }

    void findsTheBestRunOfAMonth()
    {
        QTRY_COMPARE(names(), "▾ widths (2), wide, narrow, ▾ optim (4), lr=0.4, lr=0.3, lr=0.2, lr=0.1");
        QCOMPARE(m_driver->rows("Runs").at(1).section('|', 2), "Apr 2020|1");
        chooseFromShowMenu("March 2020");
        m_list->header()->setSortIndicator(3, Qt::AscendingOrder);
        QTRY_COMPARE(names(), "▾ optim (3), lr=0.2, lr=0.3, lr=0.4");
        clickRow(1);
        QCOMPARE(m_driver->window.store().selection(), std::vector{m_driver->folder.path("optim/version_1")});
        chooseFromShowMenu("All Runs");
        QTRY_COMPARE(m_driver->rows("Runs").size(), 8);
        QCOMPARE(m_list->selectionModel()->selectedRows().value(0).data().toString(), "lr=0.2");
    }

    void aHeadingClosesAndTicksItsSection()
    {
        clickRow(1);
        clickRow(3);
        QCOMPARE(names(), "▾ widths (2), wide, narrow, ▸ optim (4)");
        QCOMPARE(m_driver->window.store().selection(), std::vector{m_driver->folder.path("widths/wide")});
        m_driver->clickTickBox("Runs", m_list->model()->index(3, 0));
        QCOMPARE(m_driver->window.store().shown().size(), 2U);
        QCOMPARE(m_driver->rows("Runs").size(), 4);
        m_driver->window.store().select({m_driver->folder.path("optim/version_0")});
        QTRY_COMPARE(m_driver->rows("Runs").size(), 8);
        m_list->setCurrentIndex(m_list->model()->index(0, 0));
        QTest::keyClick(m_list, Qt::Key_Left);
        QVERIFY(names().startsWith("▸ widths (2), ▾ optim"));
    }

    void archivesTheFailedAndFindsThemAgain()
    {
        chooseFromShowMenu("Archive the &Failed Run");
        QTRY_VERIFY(!names().contains("lr=0.4"));
        m_driver->window.view().history().undo();
        QTRY_VERIFY(names().contains("lr=0.4"));
        m_driver->window.view().history().redo();
        QTRY_VERIFY(!names().contains("lr=0.4"));
        clickRow(2);
        QTest::keyClick(m_list, Qt::Key_Delete);
        m_driver->click("Show archived runs");
        QTRY_VERIFY(names().startsWith("▾ Archived (2), widths/narrow, optim/lr=0.4, ▾ widths (1)"));

        chooseFromMenuOfRow(0, "Copy &Paths");
        const std::vector paths{m_driver->folder.path("widths/narrow"), m_driver->folder.path("optim/version_3")};
        QCOMPARE(QGuiApplication::clipboard()->text().toStdString(), joined(paths, "\n"));
        QVERIFY(std::filesystem::exists(paths[0] + "/log.jsonl"));
        chooseFromMenuOfRow(0, "Una&rchive");
        QTRY_VERIFY(names().startsWith("▾ widths (2)"));
    }

    void aNewRunIsTickedAndBoldUntilItIsSelected()
    {
        m_driver->folder.write("widths/deep/log.jsonl", "{\"step\": 1, \"loss\": 3}\n");
        QVERIFY(eventually([&] { return names().startsWith("▾ widths (3), deep"); }));
        const auto isBold = [&] { return m_list->model()->index(1, 0).data(Qt::FontRole).value<QFont>().bold(); };
        QVERIFY(isBold() && m_driver->window.store().choiceFor(m_driver->folder.path("widths/deep")).ticked);
        clickRow(1);
        QVERIFY(!isBold());
    }

private:
    void writeRun(const std::string& name, const char* day, const std::string& rate, const std::string& last)
    {
        const auto start = static_cast<Step>(parseIsoTime(day).value());
        m_driver->folder.write(name + "/config.json", "{\"lr\": " + rate + "}");
        m_driver->folder.write(name + "/log.jsonl", jsonRows(1, 5, [&](Step step) {
                                   return "\"loss\": " + (step < 4 ? "3" : last) +
                                          ", \"_timestamp\": " + std::to_string(start + step);
                               }));
        for (const std::string file : {"/config.json", "/log.jsonl"})
            std::filesystem::last_write_time(m_driver->folder.path(name + file),
                                             std::filesystem::file_time_type::clock::now() - std::chrono::days(30));
    }

    QString names()
    {
        QStringList rows = m_driver->rows("Runs");
        for (QString& row : rows)
            row = row.section('|', 0, 0);
        return rows.join(", ");
    }

    QPoint centreOf(int row) const { return m_list->visualRect(m_list->model()->index(row, 0)).center(); }

    void clickRow(int row) { QTest::mouseClick(m_list->viewport(), Qt::LeftButton, {}, centreOf(row)); }

    static void triggerIn(const QMenu& menu, const QString& text)
    {
        const QList<QAction*> actions = menu.actions();
        const auto found =
            std::ranges::find(actions, text, [](const QAction* one) { return one->text().section('\t', 0, 0); });
        QVERIFY2(found != actions.end(), qPrintable(text));
        (*found)->trigger();
    }

    void chooseFromShowMenu(const QString& text)
    {
        auto* const menu = m_driver->find<QMenu>("Filters");
        emit menu->aboutToShow();
        triggerIn(*menu, text);
    }

    void chooseFromMenuOfRow(int row, const QString& text)
    {
        QTimer::singleShot(0, this, [text] {
            auto* const menu = qobject_cast<QMenu*>(QApplication::activePopupWidget());
            triggerIn(*menu, text);
            menu->close();
        });
        emit m_list->customContextMenuRequested(centreOf(row));
    }

    std::optional<WindowDriver> m_driver;
    QTreeView* m_list = nullptr;
};

STEPWATCH_TEST(RunListTest)
#include "run_list_test.moc"
