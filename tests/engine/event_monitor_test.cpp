#include "stepwatch/engine/event_monitor.h"
#include "tests/support/made_runs.h"
#include "tests/support/test_registry.h"

#include <nlohmann/json.hpp>

using namespace stepwatch;
using namespace stepwatch::testing;

namespace {

RunPtr examined(MadeRun& made)
{
    Run run = *made.snapshot();
    run.incidents = std::make_shared<const std::vector<Incident>>(IncidentTracker().update(run));
    return std::make_shared<const Run>(std::move(run));
}

QString eventsAfter(EventMonitor& monitor, MadeRun& run)
{
    monitor.take(examined(run));
    QStringList texts;
    for (const RunEvent& event : monitor.takeEvents())
        texts << QString("%1 %2 %3")
                     .arg(incidentKindName(event.incident.kind).data(), event.name().c_str())
                     .arg(event.incident.step);
    return texts.join(", ");
}

MadeRun liveRun(const std::string& name, const Json& config)
{
    MadeRun run(name, config);
    run.add("loss", 1, 10, constant(1)).state = RunState::Live;
    return run;
}

} // namespace

class EventMonitorTest : public QObject {
    Q_OBJECT

private slots:

    void tellsOnlyOfWhatIsNew()
    {
        EventMonitor monitor({.alerts = {{"high", "loss > 5"}}}, 1.9e9, ColumnFile::temporary());
        MadeRun run("a");
        run.state = RunState::Live;
        run.add("loss", 1, 1, constant(notANumber)).add("loss", 2, 2, constant(9)).add("loss", 3, 600, constant(1));
        QCOMPARE(eventsAfter(monitor, run), "");
        monitor.endOpening();
        run.add("loss", 601, 601, constant(9)).add("loss", 602, 602, constant(notANumber));
        QCOMPARE(eventsAfter(monitor, run), "spike loss 601, alert high 601, non-finite loss 602");
        QCOMPARE(eventsAfter(monitor, run), "");
        MadeRun copiedIn("old");
        QCOMPARE(eventsAfter(monitor, copiedIn.add("loss", 1, 5, constant(notANumber))), "");
    }

    void aNameInAFilterMeansTheSameForEveryRun()
    {
        // `lr` is a config key, as one run has it, so the other run's metric of that name is not looked at.
        EventMonitor monitor({.filters = {"lr < 1"}}, 0, nullptr);
        MadeRun withKey = liveRun("key", {{"lr", 0.1}});
        MadeRun withMetric = liveRun("metric", {{"seed", 1}});
        eventsAfter(monitor, withKey);
        eventsAfter(monitor, withMetric.add("lr", 1, 10, constant(0.1)));
        monitor.endOpening();
        QCOMPARE(eventsAfter(monitor, withMetric.add("loss", 11, 11, constant(notANumber))), "");
        QCOMPARE(eventsAfter(monitor, withKey.add("loss", 11, 11, constant(notANumber))), "non-finite loss 11");
    }

    void waitsOnlyForRunsThatHavePassedTheFilter()
    {
        EventMonitor monitor({.filters = {"seed = 1 and state = live"}}, 0, nullptr);
        MadeRun wanted = liveRun("a", {{"seed", 1}});
        MadeRun other = liveRun("b", {{"seed", 10}});
        eventsAfter(monitor, wanted);
        eventsAfter(monitor, other);
        monitor.endOpening();
        QCOMPARE(monitor.status(0).underWay, 1U);
        wanted.state = RunState::Finished;
        eventsAfter(monitor, wanted);
        const EventMonitor::Status status = monitor.status(1);
        QVERIFY(status.runs == 1 && status.underWay == 0 && status.faults.empty());
    }

    void waitsForAnyRunWhileNoneHasPassed()
    {
        EventMonitor monitor({.filters = {"loss < 0.5"}}, 0, nullptr);
        MadeRun run = liveRun("a", Json::object());
        eventsAfter(monitor, run);
        monitor.endOpening();
        const EventMonitor::Status status = monitor.status(0);
        QVERIFY(status.underWay == 1 && status.faults.at(0).starts_with("--where 'loss < 0.5': "));
    }

    void aStormIsBoundedAndHidesNoOtherEvent()
    {
        EventGate gate;
        int passed = 0;
        for (Step step = 1; step <= 100; ++step)
            passed += gate.pass({"a", "/a", {.kind = Incident::Kind::Alert, .step = step, .rule = "x"}}, 0) ? 1 : 0;
        QCOMPARE(passed, 20);
        QVERIFY(gate.pass({"a", "/a", {.kind = Incident::Kind::NonFinite}}, 0));
        QVERIFY(gate.release(29).empty());
        const RunEvent rest = gate.release(31).at(0);
        QVERIFY(rest.incident.step == 100 && rest.omitted == 79);
    }
};

STEPWATCH_TEST(EventMonitorTest)
#include "event_monitor_test.moc"
