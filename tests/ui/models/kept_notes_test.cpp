#include "tests/support/remote_host.h"
#include "tests/support/test_registry.h"
#include "tests/ui/window_driver.h"
#include "ui/common/text.h"

#include <filesystem>

using namespace stepwatch;
using namespace stepwatch::testing;

namespace {

std::string trainingWithSeed(int seed, Step last = 40)
{
    return jsonRows(1, last, [seed](Step step) { return "\"loss\": " + std::to_string(1000 * seed - step); });
}

QString runNamesIn(WindowDriver& driver)
{
    QStringList names;
    for (const ListedRun& entry : driver.window.store().entries())
        names << ui::toQt(entry.run->name);
    return names.join(' ');
}

bool comesToList(WindowDriver& driver, const QString& names)
{
    return eventually([&] { return runNamesIn(driver) == names && !driver.window.store().progress().loading(); });
}

void nameRun(WindowDriver& driver, const std::string& id, const std::string& name)
{
    driver.window.store().notes().edit("Notes", {id}, [&](RunNotes& notes) { notes.name = name; });
}

} // namespace

class KeptNotesTest : public QObject {
    Q_OBJECT

private slots:

    void init()
    {
        forgetKeptViews();
        m_driver = std::make_unique<WindowDriver>();
        m_driver->folder.write("runs/a/log.jsonl", trainingWithSeed(1));
        m_driver->folder.write("runs/b/log.jsonl", trainingWithSeed(2));
        m_driver->window.start({ui::toQt(path("runs"))});
        QVERIFY(m_driver->open(2, "runs"));
    }

    void cleanup() { m_driver.reset(); }

    void anOldWorkspaceRevertsNothingInTheWindowOrInAReport()
    {
        ui::RunStore& store = m_driver->window.store();
        const auto note = [&](const RunNotes& written) {
            store.notes().edit("Notes", {path("runs/a")}, [&](RunNotes& notes) { notes = written; });
        };
        note({"first-name", {"stale-tag"}, "stale-text", {{5, "stale-step"}}});
        nameRun(*m_driver, path("runs/b"), "stale-name");
        const std::string file = path("w.stepwatch.json");
        QVERIFY(saveWorkspace(store.workspace(false), file));
        note({.name = "second-name"});
        nameRun(*m_driver, path("runs/b"), "");
        const Notebook newest = store.notes().all();

        QVERIFY(m_driver->open(2, "w.stepwatch.json"));
        store.restore(loadWorkspace(file).value());
        QVERIFY(store.notes().all() == newest);
        m_driver->window.close();

        WindowDriver again;
        again.window.start({ui::toQt(file)});
        QVERIFY(comesToList(again, "b second-name"));
        QVERIFY(again.window.store().notes().all() == newest);

        QCOMPARE(KeptViews::ofUser().folder(), ui::LastView::keptViews().folder());
        QCOMPARE(runCommand(STEPWATCH_BIN_DIR "/stepwatch", {"report", file, "-o", path("r.html")}).status, 0);
        const std::string page = m_driver->folder.read("r.html");
        QVERIFY(contains(page, "second-name") && !containsAny(page, {"first-name", "stale-"}));
    }

    void allThatWasSetOnARunFollowsIt_data()
    {
        QTest::addColumn<bool>("isClosed");
        QTest::newRow("while the window is open") << false;
        QTest::newRow("while it is closed") << true;
    }

    void allThatWasSetOnARunFollowsIt()
    {
        QFETCH(bool, isClosed);
        setUpRunA();
        WindowDriver again;
        if (isClosed)
            m_driver->window.close();
        std::filesystem::rename(path("runs/a"), path("runs/a-old"));
        m_driver->folder.write("runs/a/log.jsonl", trainingWithSeed(3));
        if (isClosed)
            again.window.start({ui::toQt(path("runs"))});

        WindowDriver& driver = isClosed ? again : *m_driver;
        const ui::RunStore& store = driver.window.store();
        QVERIFY(comesToList(driver, "a b bad"));
        QVERIFY(eventually([&] { return driver.window.view().plot().baseline == path("runs/a-old"); }));
        QCOMPARE(store.find(path("runs/a-old"))->run->name, "bad");
        QCOMPARE(driver.window.store().notes().on(path("runs/b")).stitch->earlier, path("runs/a-old"));
        QVERIFY((store.choiceFor(path("runs/a-old")) == RunChoice{false, 0x123456}));
        QVERIFY(store.choiceFor(path("runs/a")).ticked && store.choiceFor(path("runs/a")).colour != 0x123456);
        QCOMPARE(store.selection(), std::vector{path("runs/a-old")});
    }

    void aMovedRootKeepsItsNotesAndColours()
    {
        setUpRunA();
        m_driver->trigger("Close All Runs");
        m_driver->window.close();
        const ScratchFolder elsewhere;
        std::filesystem::copy(path("runs"), elsewhere.path("moved"), std::filesystem::copy_options::recursive);
        WindowDriver again;
        again.window.start({ui::toQt(elsewhere.path("moved"))});
        QVERIFY(comesToList(again, "b bad"));
        ui::RunStore& store = again.window.store();
        QCOMPARE(store.notes().on(elsewhere.path("moved/b")).stitch->earlier, elsewhere.path("moved/a"));
        QVERIFY(eventually([&] { return store.choiceFor(elsewhere.path("moved/a")).colour == 0x123456; }));
    }

    void anUndoOfANoteFollowsTheRun()
    {
        nameRun(*m_driver, path("runs/a"), "bad");
        std::filesystem::rename(path("runs/a"), path("runs/a-old"));
        m_driver->folder.write("runs/a/log.jsonl", trainingWithSeed(3));
        QVERIFY(comesToList(*m_driver, "a b bad"));
        m_driver->window.view().history().undo();
        QVERIFY(comesToList(*m_driver, "a a-old b"));
        m_driver->window.view().history().redo();
        QVERIFY(comesToList(*m_driver, "a b bad"));
    }

    void aRunOnAHostIsFollowedToo()
    {
        const RemoteHost host;
        host.files.write("runs/x/log.jsonl", trainingWithSeed(4));
        WindowDriver driver;
        driver.window.open({ui::toQt(host.url("runs"))});
        QVERIFY(comesToList(driver, "x"));
        nameRun(driver, host.url("runs/x"), "bad");
        driver.window.store().setColour(host.url("runs/x"), 0x123456);
        std::filesystem::rename(host.files.path("runs/x"), host.files.path("runs/x-old"));
        host.files.write("runs/x/log.jsonl", trainingWithSeed(5, 10));
        QVERIFY(comesToList(driver, "bad x"));
        QCOMPARE(driver.window.store().notes().on(host.url("runs/x-old")).name, "bad");
        QVERIFY(eventually([&] { return driver.window.store().choiceFor(host.url("runs/x-old")).colour == 0x123456; }));
    }

    void theSettingsAreClosedToOthersWhenTheWindowStarts()
    {
        using std::filesystem::perms;
        const std::string settings = ui::LastView::keptViews().folder();
        m_driver.reset();
        std::filesystem::permissions(settings, perms::all);
        WindowDriver driver;
        driver.window.start({});
        QVERIFY(std::filesystem::status(settings).permissions() == perms::owner_all);
    }

private:
    std::string path(std::string_view name) const { return m_driver->folder.path(name); }

    void setUpRunA()
    {
        ui::RunStore& store = m_driver->window.store();
        const std::string a = path("runs/a");
        nameRun(*m_driver, a, "bad");
        store.notes().edit("Stitch", {path("runs/b")}, [&](RunNotes& notes) { notes.stitch = Stitch{a, 10}; });
        store.setColour(a, 0x123456);
        store.setTicked({a}, false);
        store.select({a});
        m_driver->window.view().apply(edits::setBaseline(a));
    }

    std::unique_ptr<WindowDriver> m_driver;
};

STEPWATCH_TEST(KeptNotesTest)
#include "kept_notes_test.moc"
