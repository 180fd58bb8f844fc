#include "stepwatch/runs/library.h"
#include "tests/formats/tracker_files.h"
#include "tests/support/remote_host.h"
#include "tests/support/test_registry.h"
#include "tests/ui/window_driver.h"
#include "ui/common/text.h"
#include "ui/common/theme.h"

#include <QApplication>
#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QProcess>
#include <QPushButton>
#include <QRegularExpression>
#include <QScopeGuard>
#include <QScreen>
#include <QTimer>

using namespace stepwatch;
using namespace stepwatch::testing;

namespace {

/// Real pointer and key events, from the X server.
void xdotool(const QStringList& words)
{
    QProcess tool;
    tool.start("xdotool", words);
    if (!eventually([&] { return tool.state() == QProcess::NotRunning; }) || tool.error() != QProcess::UnknownError ||
        tool.exitCode() != 0)
        qFatal("xdotool %s failed", qPrintable(words.join(' ')));
    QGuiApplication::sync();
}

/// There is no window manager to hand out the focus.
void activate(QWidget* window)
{
    if (!QTest::qWaitForWindowExposed(window, 30'000) ||
        (window->activateWindow(), !QTest::qWaitForWindowActive(window, 30'000)))
        qFatal("a window did not become active");
}

void clickAt(QWidget* widget, QPoint position)
{
    const QPoint place = widget->mapToGlobal(position);
    xdotool({"mousemove", QString::number(place.x()), QString::number(place.y()), "click", "1"});
}

void clickOn(QWidget* widget)
{
    clickAt(widget, widget->rect().center());
}

void clickRow(QAbstractItemView* list, int row)
{
    clickAt(list->viewport(), list->visualRect(list->model()->index(row, 1)).center());
}

/// The rows of the list of runs, apart from the headings of its sections.
std::ptrdiff_t listedRunCount(WindowDriver& driver)
{
    return std::ranges::count_if(driver.rows("Runs"), [](const QString& row) { return !row.startsWith("▾"); });
}

void replaceText(QWidget* field, const QString& text)
{
    clickOn(field);
    xdotool({"key", "ctrl+a", "type", "--delay", "1", text});
}

/// With STEPWATCH_SCREENSHOTS naming a folder, each stage leaves a picture there.
void stage(const char* name)
{
    if (const QString folder = qEnvironmentVariable("STEPWATCH_SCREENSHOTS"); !folder.isEmpty()) {
        QTest::qWait(400);
        QGuiApplication::primaryScreen()->grabWindow().save(
            QString("%1/%2-%3.png").arg(folder, QTest::currentDataTag(), name));
    }
}

/// A dialog that runs a loop of its own is answered from inside that.
void answerDialog(QWidget* window, const QString& shortcut, const QStringList& answer)
{
    bool answered = false;
    QTimer watch;
    const QWidget* const asker = QApplication::activeModalWidget();
    watch.callOnTimeout([&] {
        if (QWidget* const dialog = QApplication::activeModalWidget(); dialog != nullptr && dialog != asker) {
            watch.stop();
            activate(dialog);
            xdotool(answer);
            answered = true;
        }
    });
    watch.start(20);
    QProcess::execute("xdotool", {"key", shortcut});
    for (const QDeadlineTimer deadline(30'000); !answered && !deadline.hasExpired();)
        QTest::qWait(10);
    activate(window);
}

void answerFileDialog(QWidget* window, const QString& shortcut, const std::string& path)
{
    answerDialog(window, shortcut, {"key", "ctrl+a", "type", "--delay", "1", ui::toQt(path) + "\r"});
}

} // namespace

/// What a newcomer does, in order, on the smallest screen that the window is made for.
class FirstHourTest : public QObject {
    Q_OBJECT

private slots:

    void walk_data()
    {
        QTest::addColumn<int>("theme");
        QTest::newRow("light") << static_cast<int>(ui::Theme::Choice::Light);
        QTest::newRow("dark") << static_cast<int>(ui::Theme::Choice::Dark);
    }

    void walk()
    {
        QFETCH(int, theme);
        ui::Theme::choose(static_cast<ui::Theme::Choice>(theme));
        forgetKeptViews();
        WindowDriver driver;
        QProcess demo;
        demo.start(STEPWATCH_BIN_DIR "/stepwatch",
                   {"demo", ui::toQt(driver.folder.path("demo")), "--no-window", "--pace", "60"});
        const QScopeGuard stopDemo([&] {
            demo.terminate();
            demo.waitForFinished();
        });
        driver.window.start({ui::toQt(driver.folder.path("demo"))});
        driver.window.setGeometry(0, 0, 1280, 720);
        activate(&driver.window);
        for (const auto step : {watchTheRuns, findWhyOneDiverged, rescueIt, changeWhatIsCaptured,
                                compareWithTensorBoard, exportAndDraw, quitAndComeBack, reachACluster}) {
            step(driver);
            if (QTest::currentTestFailed())
                return stage("failed");
        }
    }

private:
    static void watchTheRuns(WindowDriver& driver)
    {
        QVERIFY(eventually(
            [&] { return listedRunCount(driver) == 4 && driver.window.store().mediaOnlyNamed("advice").has_value(); }));
        QVERIFY(eventually(
            [&] { return driver.chart("train/loss") && !driver.chart("train/loss")->plot().offScale.empty(); }));
        stage("1-demo");
        ui::LineCard* const loss = driver.chart("train/loss");
        const QPoint place = loss->mapToGlobal(inPlot(loss, 0.2, 0.6));
        xdotool({"mousemove", QString::number(place.x()), QString::number(place.y())});
        QVERIFY(eventually([&] { return driver.window.view().cursor().has_value(); }));
        stage("1-reading");
        xdotool({"key", "ctrl+k", "type", "--delay", "1", "newest"});
        stage("1-search");
        xdotool({"key", "Return"});
        QVERIFY(eventually([&] { return driver.window.view().settings().runs.followsNewest; }));
        xdotool({"key", "ctrl+z", "F6", "a"});
        QVERIFY(eventually([&] { return driver.chart("train/loss")->plot().offScale.empty(); }));
        xdotool({"key", "a"});
    }

    static void findWhyOneDiverged(WindowDriver& driver)
    {
        xdotool({"key", "ctrl+3"});
        const auto row = [&] {
            return static_cast<int>(
                driver.rows("Events").indexOf(QRegularExpression(R"(.*0\.8\|.*(spike|diverged).*)")));
        };
        QVERIFY(eventually([&] { return row() >= 0; }));
        clickRow(driver.find<QAbstractItemView>("Events"), row());
        QVERIFY(eventually([&] { return !driver.window.view().settings().follows(); }));
        stage("2-incident");
    }

    static void rescueIt(WindowDriver& driver)
    {
        clickOn(driver.find<QPushButton>("Steer"));
        QVERIFY(eventually([&] { return driver.window.findChild<QLineEdit*>("lr_scale") != nullptr; }));
        replaceText(driver.find<QLineEdit>("lr_scale"), "0.1");
        answerDialog(&driver.window, "Return", {"key", "alt+y"});
        QVERIFY(eventually([&] { return driver.find<QLabel>("Command outcomes")->text().contains("delivered"); }));
        QVERIFY(eventually([&] { return driver.rows("Events").join('\n').contains("|command|lr_scale = 0.1"); }));
        xdotool({"key", "ctrl+3", "ctrl+0"});
        QVERIFY(eventually([&] {
            const Run& run = *driver.window.store().entries()[3].run;
            return !run.resumes.empty() && run.lastStep > run.resumes[0] + 250 && run.state == RunState::Live;
        }));
        stage("2-rescued");
    }

    static void changeWhatIsCaptured(WindowDriver& driver)
    {
        clickRow(driver.find<QAbstractItemView>("Runs"),
                 driver.runRow(QString::fromStdString(driver.window.store().entries()[2].name.abbreviated)).row());
        xdotool({"key", "F8"});
        QVERIFY(eventually([&] { return driver.find<QLabel>("Capture state")->text().contains("since the launch"); }));
        replaceText(driver.find<QWidget>("Patterns"), "*/loss\rtrain/tokens");
        QVERIFY(eventually([&] {
            return driver.find<QWidget>("Apply")->isEnabled() &&
                   driver.find<QLabel>("Pattern matches")->text().contains("train/tokens");
        }));
        clickOn(driver.find<QWidget>("Apply"));
        QVERIFY(eventually([&] {
            const Run& run = *driver.window.store().entries()[2].run;
            return run.find("train/loss")->points.back().step > run.find("train/lr")->points.back().step + 50;
        }));
        QVERIFY(driver.find<QLabel>("Capture state")->text().contains("from step"));
        stage("3-capture");
    }

    static void compareWithTensorBoard(WindowDriver& driver)
    {
        std::string events = tfevents::opening();
        for (int step = 1; step <= 300; ++step)
            events += tfevents::scalar(step, "train/loss", 6.0F / (1.0F + static_cast<float>(step))) +
                      tfevents::scalar(step, "train/tokens", 512.0F * static_cast<float>(step));
        driver.folder.write("baselines/tensorboard/events.out.tfevents.1.host", events);
        answerFileDialog(&driver.window, "ctrl+o", driver.folder.path("baselines"));
        QVERIFY(eventually([&] { return listedRunCount(driver) == 5; }));
        auto* const axes = driver.find<QComboBox>("X axis");
        QVERIFY(eventually([&] { return axes->findText("train/tokens") >= 0; }));
        clickOn(axes);
        QVERIFY(eventually([&] { return axes->view()->isVisible(); }));
        xdotool({"key", "End", "Return"});
        QVERIFY(eventually([&] { return driver.window.view().plot().xAxis.metric == "train/tokens"; }));
        driver.window.grid().reveal("train/loss", true);
        xdotool({"key", "ctrl+1"});
        QVERIFY(eventually([&] { return driver.rows("Run table").value(4).contains("tensorboard|it has no eval/"); }));
        driver.window.view().apply(edits::rankBy({"train/loss"}));
        QVERIFY(eventually([&] { return driver.rows("Run table").value(0).contains("/tensorboard|0."); }));
        stage("4-rank");
        clickOn(driver.find<QWidget>("Fill the window"));
        QVERIFY(eventually([&] { return !driver.window.grid().isVisible(); }));
        stage("4-filled");
        xdotool({"key", "Escape", "ctrl+2"});
        QVERIFY(eventually([&] {
            return driver.window.grid().isVisible() &&
                   driver.find<QLabel>("Analysis rule")->text().contains("train/loss");
        }));
        stage("4-analysis");
    }

    static void exportAndDraw(WindowDriver& driver)
    {
        xdotool({"key", "ctrl+2", "ctrl+f", "type", "eval"});
        xdotool({"key", "ctrl+e"});
        QVERIFY(eventually([] { return QApplication::activeModalWidget() != nullptr; }));
        activate(QApplication::activeModalWidget());
        replaceText(driver.find<QWidget>("Save as"), ui::toQt(driver.folder.path("out.json")));
        stage("5-export");
        xdotool({"key", "Return"});
        QVERIFY(eventually([] { return QApplication::activeModalWidget() == nullptr; }));
        QCOMPARE(metricNames(loadRuns(std::vector{driver.folder.path("out.json")}).runs).size(), 3U);
        activate(&driver.window);
        xdotool({"key", "ctrl+shift+e"});
        QVERIFY(eventually([] { return QApplication::activeModalWidget() != nullptr; }));
        QVERIFY(eventually([&] { return !driver.find<QLabel>("Preview")->pixmap().isNull(); }));
        activate(QApplication::activeModalWidget());
        stage("5-figure");
        answerFileDialog(&driver.window, "Return", driver.folder.path("figure.png"));
        QVERIFY(eventually([&] { return QImage(ui::toQt(driver.folder.path("figure.png"))).width() > 1000; }));
    }

    static void quitAndComeBack(WindowDriver& driver)
    {
        xdotool({"key", "F6", "p", "plus"});
        QVERIFY(eventually([&] {
            return !driver.window.view().settings().follows() &&
                   driver.window.view().settings().grid.pinned.size() == 1;
        }));
        xdotool({"key", "ctrl+q"});
        QVERIFY(eventually([&] { return !driver.window.isVisible(); }));
        WindowDriver again;
        again.window.start({});
        again.window.setGeometry(0, 0, 1280, 720);
        QVERIFY(eventually([&] { return listedRunCount(again) == 5; }));
        QVERIFY(haveSameView(again, driver));
        stage("6-again");
    }

    static void reachACluster(WindowDriver& driver)
    {
        RemoteHost host;
        host.setVariable("HOME", host.setup.path());
        host.setup.write(".ssh/config", "Host cluster\n");
        for (const ListedRun& entry : driver.window.store().entries()) {
            if (const MetricPtr loss = entry.run->find("train/loss"); entry.run->name.starts_with("lr-"))
                host.files.write("runs/" + entry.run->name + "/log.jsonl",
                                 jsonRows(0, static_cast<Step>(loss->points.size()) - 1, [&](Step step) {
                                     return "\"train/loss\": " + std::to_string(loss->points.value(step));
                                 }));
        }
        WindowDriver remote;
        remote.window.setGeometry(0, 0, 1280, 720);
        activate(&remote.window);
        xdotool({"key", "ctrl+alt+o"});
        QVERIFY(eventually([] { return QApplication::activeModalWidget() != nullptr; }));
        activate(QApplication::activeModalWidget());
        xdotool({"type", "--delay", "1", "cluster:runs/"});
        stage("7-address");
        clickOn(remote.find<QPushButton>("Open"));
        QVERIFY(eventually([&] { return listedRunCount(remote) == 4 && remote.pointsOn("train/loss") > 1000; }));
        QVERIFY(eventually([&] { return remote.find<QLabel>("Connections")->text().contains("cluster connected"); }));
        stage("7-cluster");
    }
};

STEPWATCH_TEST(FirstHourTest)
#include "first_hour_test.moc"
