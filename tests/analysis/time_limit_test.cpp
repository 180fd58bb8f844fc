#include "stepwatch/analysis/incidents.h"
#include "stepwatch/control/recorder_status.h"
#include "tests/support/made_runs.h"
#include "tests/support/test_registry.h"

using namespace stepwatch;
using namespace stepwatch::testing;

namespace {

/// A live run that takes 2 s a step, in a job whose time limit comes at step 8,250.
Run runUnderTimeLimit(Step last, Step total, Step firstOfJob = 0)
{
    Run run = *MadeRun("a").add("lr", 0, last, constant(1)).snapshot();
    const auto timeOf = [](Step step) { return 1.8e9 + 2.0 * static_cast<double>(step); };
    RecorderStatus status;
    status.slurm = {.id = "7", .since = timeOf(firstOfJob), .endTime = timeOf(8250)};
    RunDetails details;
    details.totalSteps = total;
    run.status = std::make_shared<const RecorderStatus>(std::move(status));
    run.details = std::make_shared<const RunDetails>(std::move(details));
    run.state = RunState::Live;
    return run;
}

QString timeLimitVerdictOn(const Run& run)
{
    const std::vector<Incident> incidents = IncidentTracker().update(run);
    if (incidents.empty())
        return {};
    const std::string& detail = incidents.front().detail;
    return QString::fromStdString(std::string(severityName(incidents.front().severity)) +
                                  detail.substr(detail.find(", comes")));
}

} // namespace

class TimeLimitTest : public QObject {
    Q_OBJECT

private slots:

    void needsAnEstablishedPaceAndAClearShortfall_data()
    {
        QTest::addColumn<int>("firstOfJob");
        QTest::addColumn<int>("last");
        QTest::addColumn<int>("total");
        QTest::addColumn<QString>("expected");
        QTest::newRow("well short") << 0 << 1000 << 10'000 << "major, comes at about step 8,200 of 10,000";
        QTest::newRow("under ten minutes of pace") << 0 << 290 << 10'000 << "";
        QTest::newRow("in time") << 0 << 1000 << 8000 << "";
        QTest::newRow("too close to call") << 0 << 1000 << 8700 << "";
        QTest::newRow("clear later on") << 0 << 7000 << 8700 << "major, comes at about step 8,200 of 8,700";
        QTest::newRow("past a limit that was extended") << 0 << 8300 << 10'000 << "";
        QTest::newRow("a chain") << 500 << 1000 << 10'000 << "minor, comes at about step 8,200 of 10,000";
        QTest::newRow("an earlier job's pace does not count") << 900 << 1000 << 10'000 << "";
    }

    void needsAnEstablishedPaceAndAClearShortfall()
    {
        QFETCH(int, firstOfJob);
        QFETCH(int, last);
        QFETCH(int, total);
        QTEST(timeLimitVerdictOn(runUnderTimeLimit(last, total, firstOfJob)), "expected");
    }

    void isNewOnceAndGoesWithTheRun()
    {
        std::size_t reports = 0;
        Run before = runUnderTimeLimit(10, 10'000);
        for (Step last = 100; last < 3000; last += 97) {
            Run now = runUnderTimeLimit(last, 10'000);
            now.incidents = std::make_shared<const std::vector<Incident>>(IncidentTracker().update(now));
            reports += newIncidents(before, now).size();
            before = now;
        }
        QCOMPARE(reports, 1U);
        before.state = RunState::Stopped;
        QCOMPARE(timeLimitVerdictOn(before), "");
    }
};

STEPWATCH_TEST(TimeLimitTest)
#include "time_limit_test.moc"
