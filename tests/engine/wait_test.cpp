#include "stepwatch/engine/event_monitor.h"
#include "stepwatch/engine/run_waiter.h"
#include "tests/support/files.h"
#include "tests/support/made_runs.h"
#include "tests/support/test_registry.h"

#include <nlohmann/json.hpp>

#include <future>

using namespace stepwatch;
using namespace stepwatch::testing;

namespace {

WaitGoal goalOf(std::string_view until, std::optional<double> timeout = {})
{
    WaitGoal goal = WaitGoal::parse(until).value();
    goal.timeout = timeout;
    return goal;
}

MadeRun trainingRun(const std::string& name, Step last = 100)
{
    MadeRun run(name);
    run.add("loss", 1, last, constant(3)).state = RunState::Live;
    return run;
}

/// A wait on made runs, whose time passes only as the test says.
class MadeWait {
public:
    explicit MadeWait(const WaitGoal& goal, Request request = {}) : m_monitor(std::move(request), 0, nullptr, goal) {}

    std::vector<Problem> problems;
    bool isLoading = false;
    std::string incidents; ///< Those of the last answer.

    /// The run's files were last written at second 0.
    MadeWait& see(MadeRun& made, std::optional<Outcome> outcome = {})
    {
        Run run = *made.snapshot();
        RunDetails details = *run.details;
        details.outcome = outcome;
        run.details = std::make_shared<const RunDetails>(std::move(details));
        run.incidents = std::make_shared<const std::vector<Incident>>(IncidentTracker().update(run));
        m_monitor.take(std::make_shared<const Run>(std::move(run)));
        return *this;
    }

    /// "waiting", an error, or the outcome with its place.
    QString at(double seconds)
    {
        if (!isLoading)
            m_monitor.endOpening();
        const auto answer = m_monitor.waitAnswer(seconds, {seconds, seconds, isLoading, problems});
        if (!answer || !*answer)
            return answer ? answer->error().message.c_str() : "waiting";
        const Json json = (*answer)->json();
        incidents.clear();
        for (const Json& incident : json.value("incidents", Json::array()))
            incidents += incident.value("run", "") + " " + incident.value("kind", "") + ";";
        std::string text = json.at("outcome");
        if (json.contains("run"))
            text += " " + json.value("run", "") + " " + json.value("kind", "") + " " + json.at("step").dump();
        for (const Json& run : json.value("unmet", Json::array()))
            text += " " + run.value("name", "");
        return text.c_str();
    }

private:
    EventMonitor m_monitor;
};

} // namespace

class WaitTest : public QObject {
    Q_OBJECT

private slots:

    void whatHoldsAtTheStartCountsAndThePastDoesNot_data()
    {
        QTest::addColumn<QString>("until");
        QTest::addColumn<QString>("expected");
        QTest::newRow("it holds") << "loss < 2"
                                  << "met a condition 102";
        QTest::newRow("it held once") << "loss > 5"
                                      << "ended a";
        QTest::newRow("the past can be asked for") << "highest(loss) > 5"
                                                   << "met a condition 110";
        QTest::newRow("a step") << "step >= 50"
                                << "met a condition 50";
        QTest::newRow("a spike that has passed") << "Incident"
                                                 << "ended a";
        QTest::newRow("a misspelt name") << "los < 2"
                                         << "--until: column 1: no run has a metric 'los'; did you mean 'loss'?";
    }

    void whatHoldsAtTheStartCountsAndThePastDoesNot()
    {
        QFETCH(QString, until);
        QFETCH(QString, expected);
        MadeRun run = trainingRun("a");
        run.add("loss", 101, 101, constant(9)).add("loss", 102, 110, constant(1)).state = RunState::Finished;
        QCOMPARE(MadeWait(goalOf(until.toStdString())).see(run).at(0), expected);
    }

    void aMomentBetweenTwoPollsCounts()
    {
        MadeWait wait(goalOf("loss < 2"));
        MadeRun a = trainingRun("a");
        MadeRun b = trainingRun("b");
        QCOMPARE(wait.see(a).see(b).at(0), "waiting");
        b.add("loss", 101, 101, constant(1)).add("loss", 102, 200, constant(3)).state = RunState::Finished;
        QCOMPARE(wait.see(b).at(1), "met b condition 101");
    }

    void everyRunMustMeetItOrEnd()
    {
        WaitGoal goal = goalOf("step >= 150");
        goal.needsEveryRun = true;
        for (const bool crashes : {false, true}) {
            MadeWait wait(goal);
            MadeRun a = trainingRun("a", 200);
            MadeRun b = trainingRun("b");
            MadeRun c = trainingRun("c");
            c.state = crashes ? RunState::Crashed : RunState::Live;
            QCOMPARE(wait.see(a).see(b).see(c.add("loss", 101, crashes ? 101 : 150, constant(3))).at(0), "waiting");
            QCOMPARE(wait.see(b.add("loss", 101, 160, constant(3))).at(1), crashes ? "ended c" : "met b condition 150");
        }
    }

    void aMetricMayBeLoggedLater()
    {
        MadeWait wait(goalOf("eval < 2", 10));
        MadeRun run = trainingRun("a");
        QCOMPARE(wait.see(run).at(9), "waiting");
        QCOMPARE(wait.at(10), "timeout a");
        QCOMPARE(wait.see(run.add("eval", 100, 100, constant(1))).at(10), "met a condition 100");

        MadeRun early = trainingRun("early");
        early.state = RunState::Crashed;
        QCOMPARE(MadeWait(goalOf("eval < 2")).see(early).at(0), "ended early");
    }

    void anIncidentCountsIfItIsNewOrLasts()
    {
        MadeRun run = trainingRun("a");
        run.add("loss", 101, 101, constant(notANumber));
        QCOMPARE(MadeWait(goalOf("incident")).see(run).at(0), "met a non-finite 101");
        MadeWait wait(goalOf("incident"));
        QCOMPARE(wait.see(run.add("loss", 102, 400, constant(3))).at(0), "waiting");
        QCOMPARE(wait.see(run.add("other", 400, 400, constant(notANumber))).at(1), "waiting");
        QCOMPARE(MadeWait({.isStrict = true}).see(run).at(0), "met a non-finite 400");
        QCOMPARE(MadeWait({}, {.alerts = {{"far", "step > 300"}}}).see(run).at(0), "met a alert 301");
        run.add("loss", 401, 401, constant(30)).add("loss", 402, 500, constant(3));
        QCOMPARE(wait.see(run).at(2), "met a spike 401");
    }

    void aFilterForLiveRunsHidesAnOldCrashAndNoNewOne()
    {
        MadeWait wait(goalOf("incident"), {.filters = {"state = live"}});
        MadeRun old = trainingRun("old");
        old.state = RunState::Crashed;
        QCOMPARE(MadeWait(goalOf("incident")).see(old).at(0), "met old crashed 100");
        MadeRun run = trainingRun("a");
        QCOMPARE(wait.see(old).see(run).at(0), "waiting");
        run.state = RunState::Crashed;
        QCOMPARE(wait.see(run).at(1), "met a crashed 100");
    }

    void aFilterForLiveRunsSaysThatAllHaveEnded()
    {
        MadeRun run = trainingRun("a");
        run.state = RunState::Finished;
        for (const char* const until : {"step > 5", "incident"})
            QCOMPARE(MadeWait(goalOf(until), {.filters = {"state = live"}}).see(run).at(0), "ended a");
        QVERIFY(MadeWait(goalOf("step > 5"), {.filters = {"state = lvie"}}).see(run).at(0).startsWith("--where"));
    }

    void aDivergedRunIsNotWaitedFor()
    {
        for (const double value : {notANumber, 1e9}) {
            const std::string named = std::isnan(value) ? "a non-finite;" : "a diverged;";
            MadeRun a = trainingRun("a");
            MadeRun b = trainingRun("b");
            WaitGoal goal = goalOf("loss < 2");
            MadeWait wait(goal);
            QCOMPARE(wait.see(a).at(0), "waiting");
            QCOMPARE(wait.see(a.add("loss", 101, 101, constant(notANumber))).at(1), "waiting");
            QCOMPARE(wait.see(a.add("loss", 102, 200, constant(value))).at(2), "diverged a");
            QVERIFY2(QString::fromStdString(wait.incidents).count(named.c_str()) == 1, wait.incidents.c_str());

            MadeWait both(goal);
            QCOMPARE(both.see(a).see(b).at(0), "waiting");
            b.state = RunState::Finished;
            QCOMPARE(both.see(b).at(1), "diverged a b");

            goal.awaitsResume = true;
            goal.timeout = 5;
            MadeWait patient(goal);
            QCOMPARE(patient.see(a).at(0), "waiting");
            QCOMPARE(patient.at(5), "timeout a");
            QVERIFY2(contains(patient.incidents, named), patient.incidents.c_str());
        }
    }

    void aMetGoalNamesTheIncidentsOfTheWait()
    {
        MadeRun run = trainingRun("a");
        MadeWait wait(goalOf("step >= 500"));
        QCOMPARE(wait.see(run).at(0), "waiting");
        run.add("loss", 101, 101, constant(30)).add("loss", 102, 400, constant(3));
        QCOMPARE(wait.see(run).at(1), "waiting");
        QCOMPARE(wait.see(run.add("loss", 401, 500, constant(3))).at(2), "met a condition 500");
        QCOMPARE(wait.incidents, "a spike;");
    }

    void aResumeCanBeAwaitedAndWhatItRolledBackDoesNotHold()
    {
        MadeRun run = trainingRun("a");
        run.add("loss", 101, 110, constant(1)).add("loss", 51, 60, constant(3)).state = RunState::Stopped;
        WaitGoal goal = goalOf("loss < 2");
        QCOMPARE(MadeWait(goal).see(run, Outcome::Stopped).at(0), "ended a");
        goal.awaitsResume = true;
        MadeWait wait(goal);
        QCOMPARE(wait.see(run, Outcome::Stopped).at(1e6), "waiting");
        run.add("loss", 55, 69, constant(3)).add("loss", 70, 70, constant(1)).state = RunState::Live;
        QCOMPARE(wait.see(run).at(1e6), "met a condition 70");
    }

    void aQuietLogIsGivenAnHour()
    {
        for (const RunState state : {RunState::Stopped, RunState::Stalled}) {
            MadeWait wait(goalOf("loss < 2"));
            MadeRun run = trainingRun("a");
            run.state = state;
            QCOMPARE(wait.see(run).at(0), "waiting");
            QCOMPARE(wait.at(3599), "waiting");
            QCOMPARE(wait.at(3600), "ended a");
        }
    }

    void aPathWithoutARunIsWaitedForAndAMissingOneOnlyForAMinute()
    {
        MadeWait wait(goalOf("loss < 2"));
        MadeRun done = trainingRun("done");
        done.state = RunState::Finished;
        wait.see(done).problems = {{"/b", "no such file or folder", Problem::Kind::Missing}};
        QCOMPARE(wait.at(59), "waiting");
        QCOMPARE(wait.at(60), "/b: no such file or folder");
        wait.problems.front().kind = Problem::Kind::NoRuns;
        QCOMPARE(wait.at(1e6), "waiting");
        wait.problems.clear();
        MadeRun late = trainingRun("late");
        late.add("loss", 101, 101, constant(1)).add("loss", 102, 102, constant(3));
        QCOMPARE(wait.see(late).at(1e6), "met late condition 101");
    }

    void aShortTimeoutLetsTheFirstReadingFinish()
    {
        MadeWait wait(goalOf("loss < 2", 0));
        wait.isLoading = true;
        QCOMPARE(wait.at(59), "waiting");
        QCOMPARE(wait.at(60), "timeout");
    }

    void theWaiterFollowsFilesAndCanBeCancelled()
    {
        const ScratchFolder folder;
        folder.write("log.csv", "step,loss\n1,3\n2,3\n");
        RunWaiter met({.paths = {folder.path()}}, goalOf("loss < 2"));
        RunWaiter cancelled({.paths = {folder.path()}}, goalOf("loss < 0"));
        auto first = std::async(std::launch::async, &RunWaiter::wait, &met);
        auto second = std::async(std::launch::async, &RunWaiter::wait, &cancelled);
        folder.append("log.csv", "3,1\n");
        const Json answer = first.get().value().json();
        cancelled.cancel();
        QVERIFY(answer.at("outcome") == "met" && answer.at("step") == 3);
        QVERIFY(second.get().value().outcome == WaitAnswer::Outcome::Cancelled);
    }
};

STEPWATCH_TEST(WaitTest)
#include "wait_test.moc"
