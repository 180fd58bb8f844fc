#include "stepwatch/control/recorder_status.h"
#include "tests/support/memory_storage.h"
#include "tests/support/test_registry.h"
#include "tests/ui/window_driver.h"
#include "ui/common/background.h"
#include "ui/common/text.h"

#include <QAbstractItemView>
#include <QMessageBox>
#include <QScopeGuard>
#include <QSemaphore>
#include <QThread>

using namespace stepwatch;
using namespace stepwatch::testing;

class WaitingTest : public QObject {
    Q_OBJECT

private slots:

    void aHungMountDoesNotHoldUpApplyElsewhere()
    {
        const auto far = std::make_shared<MemoryStorage>();
        const int runs = 2 * QThread::idealThreadCount();
        std::vector<std::string> hung;
        for (int i = 0; i <= runs; ++i) {
            const std::string folder = i < runs ? hung.emplace_back("/hung/" + std::to_string(i)) : "/fine/a";
            far->write(folder + "/.stepwatch/status.json", RecorderStatus().text());
            far->write(folder + "/.stepwatch/launch-1.jsonl", "{\"format\": \"stepwatch.journal\", \"version\": 1}\n");
        }
        WindowDriver driver;
        const QScopeGuard recovery([&] { far->recover(); });
        ui::RunStore& store = driver.window.store();
        store.open({far, "/hung"});
        store.open({far, "/fine"});
        QVERIFY(eventually([&] { return std::ssize(store.entries()) == runs + 1; }));
        driver.trigger("Steer");
        far->hang("/hung");
        store.select(hung);
        store.select({"/fine/a"});
        driver.type("Step file every", "7");
        driver.click("Apply");
        QVERIFY(eventually([&] { return far->stat("/fine/a/.stepwatch/policy.json")->size > 0; }));
    }

    void theLastViewIsSavedElsewhereAndAFailureIsShown()
    {
        const QString path = ui::toQt(ui::LastView::keptViews().lastPath());
        forgetKeptViews();
        WindowDriver driver;
        driver.window.start({});
        const auto gate = std::make_shared<QSemaphore>();
        ui::startInQueue(ui::LastView::keptViews().folder(), [gate] { gate->acquire(); });
        driver.window.view().apply(edits::setLogY(true));
        QCoreApplication::processEvents();
        QVERIFY(!QFile::exists(path));
        // No file can be renamed over a folder.
        QVERIFY(QDir().mkpath(path));
        const QScopeGuard tidy([&] { QDir().rmdir(path); });
        gate->release();
        QVERIFY(eventually([&] { return driver.window.findChild<QMessageBox*>() != nullptr; }));
        QVERIFY(driver.window.findChild<QMessageBox*>()->text().contains(path));
    }

    void aFolderOpenedAfterAWorkspaceStaysOpen()
    {
        WindowDriver driver;
        driver.folder.write("a/log.csv", "step,loss\n1,3\n");
        driver.folder.write("b/log.csv", "step,loss\n1,2\n");
        const std::string workspace = driver.folder.path("w.stepwatch.json");
        QVERIFY(saveWorkspace({{driver.folder.path("a")}, {}, {}}, workspace));
        driver.window.open({QString::fromStdString(workspace), QString::fromStdString(driver.folder.path("b"))});
        const std::vector both{driver.folder.path("a"), driver.folder.path("b")};
        QVERIFY(eventually([&] { return driver.window.store().roots() == both; }));
    }

    void whatABackgroundJobThrowsComesBackAsAnError()
    {
        std::string error;
        ui::inBackground(
            ui::mathsQueue, this, []() -> Result<int> { throw std::bad_alloc(); },
            [&](const Result<int>& result) { error = result.error().message; });
        QVERIFY(eventually([&] { return error == "there is not enough memory"; }));
    }
};

STEPWATCH_TEST(WaitingTest)
#include "waiting_test.moc"
