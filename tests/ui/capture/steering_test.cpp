#include "stepwatch/record/recorder.h"
#include "tests/support/test_registry.h"
#include "tests/ui/window_driver.h"
#include "ui/common/text.h"

#include <QLineEdit>
#include <QMessageBox>
#include <QPushButton>
#include <QSignalSpy>
#include <QTimer>

using namespace stepwatch;
using namespace stepwatch::testing;

namespace {

std::unique_ptr<Recorder> steerable(const std::string& folder)
{
    auto recorder =
        Recorder::open(folder,
                       {.metrics = {.rank = 0}, .actions = {"checkpoint", "stop"}, .knobs = {{"lr_scale", 1, 0, 2}}})
            .value();
    recorder->log({{"loss", 1}}, 1);
    return recorder;
}

/// Returns the question that the click raised.
QString clickAndAnswer(WindowDriver& driver, const QString& button, QMessageBox::StandardButton answer)
{
    QString question;
    QTimer watch;
    watch.callOnTimeout([&] {
        if (auto* const box = qobject_cast<QMessageBox*>(QApplication::activeModalWidget())) {
            question = box->text();
            box->button(answer)->click();
        }
    });
    watch.start(10);
    driver.click(button);
    return question;
}

bool labelComesToHold(WindowDriver& driver, const QString& name, const QString& text)
{
    const bool seen = eventually([&] { return driver.find<QLabel>(name)->text().contains(text); });
    if (!seen)
        qWarning() << name << "is" << driver.find<QLabel>(name)->text();
    return seen;
}

} // namespace

class SteeringTest : public QObject {
    Q_OBJECT

private slots:

    void aKnobIsConfirmedAndFollowedForSeveralRuns()
    {
        WindowDriver driver;
        const auto a = steerable(driver.folder.path("a"));
        const auto b = steerable(driver.folder.path("b"));
        QVERIFY(driver.open(2));
        ui::RunStore& store = driver.window.store();
        QVERIFY(eventually([&] {
            return std::ranges::all_of(
                store.shownRuns(), [](const RunPtr& run) { return run->status && run->status->steering.isDeclared(); });
        }));
        store.select({store.entries()[0].run->id, store.entries()[1].run->id});
        driver.trigger("Steer");
        driver.type("lr_scale", "7");
        QCOMPARE(clickAndAnswer(driver, "Set lr_scale", QMessageBox::Yes), "");
        QVERIFY(labelComesToHold(driver, "Command remark", "takes a value from 0 to 2"));
        QVERIFY(clickAndAnswer(driver, "Stop…", QMessageBox::Cancel).startsWith("Stop these 2 runs?"));
        driver.type("lr_scale", "0.5");
        QCOMPARE(clickAndAnswer(driver, "Set lr_scale", QMessageBox::Yes),
                 "Set lr_scale to 0.5 in these 2 runs?\n\n    a\n    b");
        QVERIFY(labelComesToHold(driver, "Command outcomes", "b: lr_scale = 0.5: pending"));
        QVERIFY(eventually([&] { return a->poll(2).empty() && a->knob("lr_scale") == 0.5; }));
        b->finish();
        QVERIFY(labelComesToHold(driver, "Command outcomes", "a: lr_scale = 0.5: delivered at step 2"));
        QVERIFY(labelComesToHold(driver, "Command outcomes", "b: lr_scale = 0.5: expired"));
        driver.trigger("Events");
        QVERIFY(eventually([&] {
            const QStringList events = driver.rows("Events");
            return events.filter("a|2|command|lr_scale = 0.5").size() == 1 &&
                   events.filter("b||command|lr_scale = 0.5").filter("; expired").size() == 1;
        }));
        store.select({store.entries()[1].run->id});
        QVERIFY(labelComesToHold(driver, "Command remark", "the run has ended"));
    }

    void aRuleIsPreviewedAndThenRaisesIncidents()
    {
        WindowDriver driver;
        const auto loss = [](Step step) { return step % 10 == 5 ? R"("loss": 9)" : R"("loss": 1)"; };
        driver.folder.write("a/log.jsonl", jsonRows(1, 20, loss));
        QVERIFY(driver.open(1));
        const QSignalSpy arisen(&driver.window.store(), &ui::RunStore::incidentArose);
        driver.trigger("Alerts…");
        driver.type("Rule name", "high");
        driver.type("Condition", "loss >");
        QVERIFY(!driver.find<QPushButton>("Use These Rules")->isEnabled());
        driver.type("Condition", "loss > 5");
        QVERIFY(eventually([&] { return driver.rows("Firings") == QStringList{"a||steps 5; 15"}; }));
        driver.click("Use These Rules");
        driver.trigger("Events");
        QVERIFY(eventually([&] { return driver.rows("Events").size() == 2; }));
        QCOMPARE(driver.rows("Events")[0], "a|5|alert|high: loss > 5, with loss at 9");
        QCOMPARE(arisen.size(), 0);
        driver.folder.append("a/log.jsonl", jsonRows(21, 26, loss));
        QVERIFY(eventually([&] { return arisen.size() == 1; }));
        driver.window.view().apply(edits::setAlerts({{"typo", "los > 5"}}));
        QVERIFY(labelComesToHold(driver, "Alert rules in force", "typo cannot fire"));
        QVERIFY(driver.rows("Events").isEmpty());
    }
};

STEPWATCH_TEST(SteeringTest)
#include "steering_test.moc"
