#include "stepwatch/control/policy_control.h"
#include "tests/support/test_registry.h"
#include "tests/ui/window_driver.h"
#include "ui/common/text.h"

#include <QComboBox>
#include <QLineEdit>
#include <QMenu>
#include <QMessageBox>
#include <QPlainTextEdit>
#include <QProcess>
#include <QPushButton>
#include <QTabWidget>
#include <QTimer>

using namespace stepwatch;
using namespace stepwatch::testing;

namespace {

/// A Python trainer that takes as many steps as each line of its input says.
class PythonTrainer {
public:
    explicit PythonTrainer(const std::string& folder)
    {
        QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
        environment.insert("PYTHONPATH", STEPWATCH_SOURCE_DIR "/app/python");
        environment.insert("PYTHONDONTWRITEBYTECODE", "1");
        environment.insert("STEPWATCH_BIN", STEPWATCH_BIN_DIR "/stepwatch");
        m_process.setProcessEnvironment(environment);
        m_process.start("python3",
                        {"-c",
                         "import stepwatch, sys\n"
                         "step = 0\n"
                         "with stepwatch.init(sys.argv[1], save_interval=5) as run:\n"
                         "    for line in sys.stdin:\n"
                         "        for step in range(step + 1, step + 1 + int(line)):\n"
                         "            run.log({'train/loss': step, 'train/acc': 0.5, 'gpu/mem': 7}, step=step)\n",
                         ui::toQt(folder)});
    }

    ~PythonTrainer() { finish(); }

    void train(int steps) { m_process.write(QByteArray::number(steps) + "\n"); }

    bool finish()
    {
        m_process.closeWriteChannel();
        return m_process.waitForFinished() && m_process.exitCode() == 0;
    }

private:
    QProcess m_process;
};

bool stateBecomes(WindowDriver& driver, const QString& text)
{
    const bool seen = eventually([&] { return driver.find<QLabel>("Capture state")->text().contains(text); });
    if (!seen)
        qWarning() << "the state is" << driver.find<QLabel>("Capture state")->text();
    return seen;
}

/// Until the window shows ten steps of each trainer, and the editor.
bool startEditing(WindowDriver& driver, const std::vector<PythonTrainer*>& trainers)
{
    for (PythonTrainer* const trainer : trainers)
        trainer->train(10);
    driver.find<QTabWidget>("Side panel")->setCurrentIndex(1);
    const auto hasStatus = [](const ListedRun& entry) { return entry.run->status != nullptr; };
    return driver.open(trainers.size()) &&
           eventually([&] { return std::ranges::all_of(driver.window.store().entries(), hasStatus); }) &&
           eventually([&] { return driver.pointsOn("train/loss") == 10 * trainers.size(); }) &&
           eventually([&] { return driver.find<QAbstractItemView>("Captured metrics")->model()->rowCount() > 0; }) &&
           stateBecomes(driver, "In force since the launch");
}

void chooseFromMore(WindowDriver& driver, const QString& start)
{
    QMenu* const menu = driver.find<QPushButton>("More")->menu();
    emit menu->aboutToShow();
    for (QAction* const action : menu->actions()) {
        if (action->text().remove('&').startsWith(start))
            return action->trigger();
    }
    QFAIL("no such item");
}

} // namespace

class CaptureTest : public QObject {
    Q_OBJECT

private slots:

    void steersAPythonTrainerAtTheStatedStep()
    {
        WindowDriver driver;
        PythonTrainer trainer(driver.folder.path("a"));
        QVERIFY(startEditing(driver, {&trainer}));
        driver.type("Patterns", "train/l*\ntypo");
        QVERIFY(
            driver.find<QLabel>("Pattern matches")->text().startsWith("typo matches nothing so far\ntrain/l* keeps 1"));
        driver.type("Step file every", "0");
        QVERIFY(driver.find<QLabel>("Step file every error")->isVisible() &&
                !driver.find<QPushButton>("Apply")->isEnabled());
        driver.type("Step file every", "4");
        driver.type("Step file also at", "11");
        QVERIFY(
            eventually([&] { return driver.find<QLabel>("Forecast")->text().startsWith("Next saves: 11, 12, 16."); }));
        driver.click("Apply");
        QVERIFY(stateBecomes(driver, "Applied from step 11."));

        trainer.train(6);
        QVERIFY(eventually(
            [&] { return driver.folder.has("a/metrics_step16.json") && driver.pointsOn("train/loss") == 16; }));
        QVERIFY(contains(driver.folder.read("a/metrics_step10.json"), "gpu/mem"));
        QCOMPARE(driver.folder.read("a/metrics_step11.json"), "{\"train/loss\": 11}");
        QVERIFY(driver.folder.has("a/metrics_step12.json") && !driver.folder.has("a/metrics_step15.json"));
        QCOMPARE(driver.pointsOn("train/acc"), 10U);
        QCOMPARE(std::ranges::count(driver.chart("train/loss")->content().marks, 11.0, &ChartMark::x), 1);

        // A metric that is no longer captured can be ticked on again.
        driver.clickTickBox("Captured metrics",
                            driver.find<QAbstractItemView>("Captured metrics")->model()->index(0, 0));
        QCOMPARE(driver.find<QPlainTextEdit>("Patterns")->toPlainText(), "train/l*\ntypo\ngpu/*");
        chooseFromMore(driver, "At launch");
        driver.click("Apply");
        QVERIFY(stateBecomes(driver, "Applied from step 17."));
        trainer.train(4);
        QVERIFY(eventually([&] { return contains(driver.folder.read("a/metrics_step20.json"), "gpu/mem"); }));
        QVERIFY(trainer.finish());
        QVERIFY(stateBecomes(driver, "The run has ended"));
    }

    void reportsOtherPeoplesEditsAndRejections()
    {
        WindowDriver driver;
        PythonTrainer trainer(driver.folder.path("a"));
        QVERIFY(startEditing(driver, {&trainer}));
        driver.type("Step file every", "7");
        const std::string theirs = "{\"save_interval\": 9}";
        driver.folder.write("a/.stepwatch/policy.json", theirs);
        QVERIFY(stateBecomes(driver, "Changed by someone else; Revert"));
        driver.click("Apply");
        QVERIFY(stateBecomes(driver, "Not applied"));
        QCOMPARE(driver.folder.read("a/.stepwatch/policy.json"), theirs);
        driver.click("Revert");
        QVERIFY(eventually([&] { return driver.find<QLineEdit>("Step file every")->text() == "9"; }));
        driver.folder.write("a/.stepwatch/policy.json", "{\"save_interval\": 0}");
        QVERIFY(stateBecomes(driver, "stays in force: save_interval"));
    }

    void editsSeveralRunsAtOnce()
    {
        WindowDriver driver;
        PythonTrainer first(driver.folder.path("a"));
        PythonTrainer second(driver.folder.path("b"));
        QVERIFY(startEditing(driver, {&first, &second}));
        driver.window.store().select({driver.folder.path("a"), driver.folder.path("b")});
        driver.click("Nothing");
        driver.click("Apply");
        QVERIFY(stateBecomes(driver, "a: Applied from step 11.\nb: Applied from step 11."));
        QVERIFY(contains(driver.folder.read("b/.stepwatch/policy.json"), "\"enabled\": false"));
    }

    void applyWaitsForEveryRunsStatus()
    {
        WindowDriver driver;
        PythonTrainer trainer(driver.folder.path("a"));
        QVERIFY(startEditing(driver, {&trainer}));
        driver.folder.write("b/.stepwatch/launch-1.jsonl", "{\"format\": \"stepwatch.journal\", \"version\": 1}\n"
                                                           "{\"step\": 1, \"metrics\": {\"train/loss\": 9}}\n");
        QAbstractItemView* const runs = driver.find<QAbstractItemView>("Runs");
        QVERIFY(eventually([&] { return runs->model()->rowCount() == 2; }));
        runs->selectAll();
        driver.click("Nothing");
        QVERIFY(stateBecomes(driver, "b: Waiting for its recorder's status."));
        QVERIFY(!driver.find<QPushButton>("Apply")->isEnabled());

        driver.folder.write("b/.stepwatch/status.json", driver.folder.read("a/.stepwatch/status.json"));
        QVERIFY(eventually([&] { return driver.find<QPushButton>("Apply")->isEnabled(); }));
        driver.click("Apply");
        for (const std::string policy : {"a/.stepwatch/policy.json", "b/.stepwatch/policy.json"})
            QVERIFY(eventually([&] { return contains(driver.folder.read(policy), "\"enabled\": false"); }));
    }

    void eachOfSeveralRunsKeepsWhatWasNotEdited()
    {
        WindowDriver driver;
        PythonTrainer first(driver.folder.path("a"));
        PythonTrainer second(driver.folder.path("b"));
        QVERIFY(startEditing(driver, {&first, &second}));
        driver.folder.write("b/.stepwatch/policy.json",
                            "{\"version\": 2, \"save_interval\": 500, \"metrics_to_exclude\": [\"gpu/*\"]}");
        driver.window.store().select({driver.folder.path("a"), driver.folder.path("b")});
        QVERIFY(eventually([&] { return driver.find<QLabel>("Capture warning")->text().contains("policies differ"); }));
        QVERIFY(!driver.find<QPushButton>("Apply")->isEnabled());
        driver.type("Chart point every", "2");
        driver.click("Apply");
        QVERIFY(eventually([&] {
            return contains(driver.folder.read("a/.stepwatch/policy.json"), "\"history_interval\": 2") &&
                   contains(driver.folder.read("b/.stepwatch/policy.json"), "\"history_interval\": 2");
        }));
        const std::string kept = driver.folder.read("b/.stepwatch/policy.json");
        QVERIFY(contains(kept, "\"save_interval\": 500") && contains(kept, "gpu/*"));
        QVERIFY(!contains(driver.folder.read("a/.stepwatch/policy.json"), "gpu/*"));
    }

    void quittingAsksAboutAnEditThatIsNotApplied()
    {
        WindowDriver driver;
        PythonTrainer trainer(driver.folder.path("a"));
        QVERIFY(startEditing(driver, {&trainer}));
        driver.type("Step file every", "7");
        QMessageBox::StandardButton answer = QMessageBox::Cancel;
        QTimer watch;
        watch.callOnTimeout([&] {
            if (auto* const box = qobject_cast<QMessageBox*>(QApplication::activeModalWidget()))
                box->button(answer)->click();
        });
        watch.start(10);
        QVERIFY(!driver.window.close());
        answer = QMessageBox::Yes;
        QVERIFY(driver.window.close());
    }

    void untickingExcludesAndWarnsOfALostAxis()
    {
        WindowDriver driver;
        PythonTrainer trainer(driver.folder.path("a"));
        QVERIFY(startEditing(driver, {&trainer}));
        driver.clickTickBox("Captured metrics",
                            driver.find<QAbstractItemView>("Captured metrics")->model()->index(0, 0));
        QCOMPARE(driver.find<QPlainTextEdit>("Exclusions")->toPlainText(), "gpu/*");
        QVERIFY(driver.find<QAbstractButton>("Everything")->isChecked());
        driver.click("Apply");
        QVERIFY(stateBecomes(driver, "Applied from step 11."));
        QVERIFY(!contains(driver.folder.read("a/.stepwatch/policy.json"), "train/"));

        const QLabel* const warning = driver.find<QLabel>("Capture warning");
        driver.type("Exclusions", "train/loss");
        QVERIFY(!warning->isVisible());
        driver.window.view().apply(edits::setXAxis(XAxis::named("train/loss")));
        QVERIFY(eventually(
            [&] { return warning->isVisible() && warning->text().contains("“train/loss”, which is an x axis"); }));
    }

    void anEditThatIsNotAppliedSaysSoAndOutlastsAnotherSelection()
    {
        WindowDriver driver;
        PythonTrainer first(driver.folder.path("a"));
        PythonTrainer second(driver.folder.path("b"));
        QVERIFY(startEditing(driver, {&first, &second}));
        auto* const runs = driver.find<QAbstractItemView>("Runs");
        const auto select = [&](int row) { runs->setCurrentIndex(driver.runRow(row == 0 ? "a" : "b")); };
        select(0);
        driver.type("Step file every", "7");
        driver.type("Step file also at", "half typed");
        QVERIFY(stateBecomes(driver, "Not applied yet. In force: all metrics; step file every 5 steps"));
        select(1);
        QVERIFY(stateBecomes(driver, "In force since the launch"));
        QCOMPARE(driver.find<QLineEdit>("Step file every")->text(), "5");
        QCOMPARE(driver.find<QLabel>("Capture warning")->text(), "An edit of a is not applied yet.");
        select(0);
        QCOMPARE(driver.find<QLineEdit>("Step file also at")->text(), "half typed");
        driver.type("Step file also at", "12");

        driver.window.resize(1366, 600);
        driver.settle();
        const QWidget* const apply = driver.find<QWidget>("Apply");
        QCOMPARE(apply->visibleRegion().boundingRect(), apply->rect());
        driver.click("Apply");
        QVERIFY(stateBecomes(driver, "Applied from step 11."));
        QVERIFY(contains(driver.folder.read("a/.stepwatch/policy.json"), "\"save_interval\": 7"));
        QVERIFY(!driver.folder.has("b/.stepwatch/policy.json"));
    }

    void offersCodeAndExportForARunItCannotSteer()
    {
        WindowDriver driver;
        driver.folder.write("a/log.jsonl", jsonRows(1, 10, [](Step) { return "\"loss\": 1, \"lr\": 2"; }));
        driver.find<QTabWidget>("Side panel")->setCurrentIndex(1);
        QVERIFY(driver.open(1));
        QVERIFY(stateBecomes(driver, "cannot be steered"));
        driver.type("Patterns", "loss");
        driver.type("Step file every", "5");
        QVERIFY(!driver.find<QPushButton>("Apply")->isEnabled());
        driver.click("Show Code to Connect It…");
        driver.find<QComboBox>("Trainer")->setCurrentIndex(2);
        QVERIFY(driver.find<QPlainTextEdit>("Code")->toPlainText().contains(
            "metrics_to_capture=[\"loss\"],\n    save_interval=5"));
        driver.click("Close");
        chooseFromMore(driver, "Export");
        QVERIFY(eventually(
            [&] { return driver.find<QLabel>("Export count")->text().startsWith("1 run, 1 metric, 2 points"); }));
        QVERIFY(!driver.folder.has("a/.stepwatch"));
    }
};

STEPWATCH_TEST(CaptureTest)
#include "capture_test.moc"
