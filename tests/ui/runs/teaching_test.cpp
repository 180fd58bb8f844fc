#include "tests/support/test_registry.h"
#include "tests/ui/window_driver.h"

#include <QLabel>
#include <QPlainTextEdit>
#include <QPushButton>

#include <filesystem>

using namespace stepwatch;
using namespace stepwatch::testing;

class TeachingTest : public QObject {
    Q_OBJECT

private slots:

    void teachesALogFromItsProblem()
    {
        WindowDriver driver;
        driver.folder.write("a/train.log", "@1 <L~4.5>\n@2 <L~3.5>\n@3 <L~2.5>\n@4 <L~1.5>\n");
        driver.window.open({QString::fromStdString(driver.folder.path())});
        QVERIFY(eventually([&] { return driver.window.grid().emptyText().contains("Teach a Pattern"); }));
        driver.trigger("Sources…");
        QVERIFY(eventually([&] { return driver.rows("Sources").size() == 1; }));
        driver.click("Teach a Pattern…");
        QVERIFY(eventually([&] { return driver.rows("Matches").value(0) == "1|step 1, L 4.5|@1 <L~4.5>"; }));

        auto* const patterns = driver.find<QPlainTextEdit>("Log patterns");
        patterns->clear();
        QTest::keyClicks(patterns, R"(@(?P<step>\d) <L~(?P<loss>[^>]+)");
        QCOMPARE(driver.find<QLabel>("Pattern status")->text(), "column 18: missing )");
        QVERIFY(!driver.find<QPushButton>("Use These Patterns")->isEnabled());
        QTest::keyClicks(patterns, ")");
        QVERIFY(eventually([&] { return driver.rows("Matches").value(3) == "4|step 4, loss 1.5|@4 <L~1.5>"; }));
        driver.click("Use These Patterns");
        QVERIFY(eventually([&] { return driver.pointsOn("loss") == 4 && driver.window.store().problems().empty(); }));

        const ScratchFolder elsewhere;
        QVERIFY(saveWorkspace(driver.window.store().workspace(false), elsewhere.path("w.stepwatch.json")));
        WindowDriver later;
        later.window.open({QString::fromStdString(elsewhere.path("w.stepwatch.json"))});
        QVERIFY(eventually([&] { return later.pointsOn("loss") == 4; }));
    }

    void correctsTheStepAndTheSplitOfOneFile()
    {
        WindowDriver driver;
        const std::string table = "step,tokens,width,loss\n1,100,64,9\n2,200,64,8\n3,100,128,7\n4,200,128,6\n";
        driver.folder.write("a/log.csv", table);
        driver.folder.write("b/log.csv", table);
        QVERIFY(driver.open(2));
        driver.trigger("Sources…");
        QVERIFY(
            eventually([&] { return driver.rows("Sources").value(0) == "log.csv|a|csv|12 numbers: 12 on curves"; }));
        QVERIFY(driver.find<QPlainTextEdit>("How it was read")->toPlainText().contains("the column 'step'"));
        driver.click("Change the Step or Split…");
        driver.choose("Step from", "tokens");
        driver.choose("Split by", "width");
        QVERIFY(eventually([&] { return driver.rows("Curves").filter("|loss|2|100 to 200|").size() == 2; }));
        QCOMPARE(driver.window.store().entries().size(), 2U);
        driver.click("Read It This Way");
        QVERIFY(eventually([&] { return driver.window.store().entries().size() == 3; }));

        const ScratchFolder elsewhere;
        QVERIFY(saveWorkspace(driver.window.store().workspace(false), elsewhere.path("w.stepwatch.json")));
        const CommandResult listed =
            runCommand(STEPWATCH_BIN_DIR "/stepwatch", {"ls", elsewhere.path("w.stepwatch.json")});
        QCOMPARE(std::ranges::count(listed.output, '\n'), 4);
    }

    void anAliasPutsTwoNamesOnOneChart()
    {
        WindowDriver driver;
        driver.folder.write("a/log.csv", "step,lm loss\n1,3\n");
        driver.folder.write("b/log.csv", "step,loss\n1,2\n");
        QVERIFY(driver.open(2));
        driver.window.ask({.aliases = {{"loss", {"lm loss"}}}});
        QVERIFY(eventually([&] { return driver.pointsOn("loss") == 2; }));
        driver.trigger("Undo Aliases");
        QVERIFY(eventually([&] { return driver.pointsOn("loss") == 1; }));
    }

    void aRenamedRunKeepsItsTickAndColour()
    {
        WindowDriver driver;
        driver.folder.write("a/log.csv", "step,loss\n1,3\n");
        driver.folder.write("b/log.csv", "step,loss\n1,2\n");
        QVERIFY(driver.open(2));
        ui::RunStore& store = driver.window.store();
        store.setTicked({driver.folder.path("a")}, false);
        store.setColour(driver.folder.path("a"), 0x123456);
        std::filesystem::rename(driver.folder.path("a"), driver.folder.path("z"));
        QVERIFY(eventually([&] { return store.find(driver.folder.path("z")) != nullptr; }));
        QVERIFY((store.choiceFor(driver.folder.path("z")) == RunChoice{false, 0x123456}));
    }

    void aWorkspacesChoiceFollowsARunThatGainedANeighbour()
    {
        WindowDriver driver;
        driver.folder.write("a/a.log", "Epoch 1 loss: 5.5\nEpoch 2 loss: 4.5\n");
        driver.folder.write("a/metrics.csv", "step,loss\n1,3\n");
        ui::RunStore& store = driver.window.store();
        store.restore({{driver.folder.path("a")}, {{driver.folder.path("a"), {false, 0x123456}}}, {}});
        const std::string table = driver.folder.path("a/metrics.csv#");
        QVERIFY(eventually([&] { return store.find(table) != nullptr; }));
        QVERIFY((store.choiceFor(table) == RunChoice{false, 0x123456}));
        QVERIFY(store.choiceFor(driver.folder.path("a/a.log#")).ticked);
    }
};

STEPWATCH_TEST(TeachingTest)
#include "teaching_test.moc"
