#include "stepwatch/analysis/incidents.h"
#include "stepwatch/analysis/progress.h"
#include "tests/support/made_runs.h"
#include "tests/support/test_registry.h"

#include <rapidcheck.h>

using namespace stepwatch;
using namespace stepwatch::testing;

namespace {

QString stretchesOf(const std::vector<Incident>& incidents)
{
    QStringList texts;
    for (const Incident& incident : incidents)
        texts << QString("%1 %2-%3")
                     .arg(incidentKindName(incident.kind).data())
                     .arg(incident.step)
                     .arg(incident.lastStep);
    return texts.join(", ");
}

using Faults = QMap<int, double>;
using ValueAtStep = std::function<double(Step)>;

/// The kinds of the major incidents, each once.
QString majorKindsOf(const std::vector<Incident>& incidents)
{
    QStringList kinds;
    for (const Incident& incident : incidents) {
        if (incident.isMajor())
            kinds << incidentKindName(incident.kind).data();
    }
    kinds.sort();
    kinds.removeDuplicates();
    return kinds.join(", ");
}

/// `usual` with a ripple of 2%, but `unusual` from step `first` to step `last`.
ValueAtStep levelWith(double usual, Step first, Step last, double unusual)
{
    return [=](Step step) { return (step >= first && step <= last ? unusual : usual) * (1 + 0.02 * std::sin(step)); };
}

ValueAtStep growing(double from, double to, double steps)
{
    return [=](Step step) { return from * std::pow(to / from, static_cast<double>(step) / steps); };
}

} // namespace

class IncidentsTest : public QObject {
    Q_OBJECT

private slots:

    void followsTheDefinition_data()
    {
        QTest::addColumn<QString>("metric");
        QTest::addColumn<double>("wobble");
        QTest::addColumn<Faults>("faults");
        QTest::addColumn<QString>("expected");
        QTest::newRow("just over six deviations") << "loss" << 1.0 << Faults{{200, 16.01}} << "spike 200-200";
        QTest::newRow("just under") << "loss" << 1.0 << Faults{{200, 15.99}} << "";
        QTest::newRow("a dip is none") << "loss" << 1.0 << Faults{{200, -50}} << "";
        QTest::newRow("31 values are too few") << "loss" << 1.0 << Faults{{32, 99}} << "";
        QTest::newRow("32 are enough") << "loss" << 1.0 << Faults{{33, 99}} << "spike 33-33";
        QTest::newRow("a flat loss may move 0.6%") << "loss" << 0.0 << Faults{{200, 10.059}} << "";
        QTest::newRow("but no more") << "loss" << 0.0 << Faults{{200, 10.061}} << "spike 200-200";
        QTest::newRow("a gradient norm") << "optim/total grad norm" << 1.0 << Faults{{200, 99}} << "spike 200-200";
        QTest::newRow("not a throughput") << "throughput" << 1.0 << Faults{{200, 99}} << "";
        QTest::newRow("a stretch is one")
            << "loss" << 1.0 << Faults{{200, 99}, {201, 999}, {203, 9999}} << "spike 200-203";
        QTest::newRow("a huge value is forgotten")
            << "loss" << 1.0 << Faults{{50, 1e30}, {250, 17}} << "spike 50-50, spike 250-250";
        QTest::newRow("NaN in any metric")
            << "lr" << 1.0 << Faults{{7, notANumber}, {8, infinity}, {20, notANumber}} << "non-finite 7-20";
    }

    void followsTheDefinition()
    {
        QFETCH(QString, metric);
        QFETCH(double, wobble);
        QFETCH(Faults, faults);
        const auto value = [&](Step step) {
            return faults.value(static_cast<int>(step), step % 2 == 0 ? 10 + wobble : 10 - wobble);
        };
        QTEST(stretchesOf(IncidentTracker().update(*MadeRun("a").add(metric.toStdString(), 1, 300, value).snapshot())),
              "expected");
    }

    void onlyRealTroubleIsMajor_data()
    {
        QTest::addColumn<QString>("found");
        QTest::addColumn<QString>("expected");
        const auto row = [](const char* behaviour, const char* metric, Step last, const ValueAtStep& value,
                            const char* expected, const char* beside = "lr") {
            const RunPtr run = MadeRun("a").add(metric, 1, last, value).add(beside, 1, last, constant(1)).snapshot();
            QTest::newRow(behaviour) << majorKindsOf(IncidentTracker().update(*run)) << QString(expected);
        };
        row("a slow climb", "loss", 2000, growing(0.4, 421, 2000), "diverged");
        row("1e10 in 29 steps", "loss", 29, growing(2, 1e10, 29), "diverged");
        row(
            "a climb that ends in NaN", "loss", 40, [](Step step) { return step > 20 ? notANumber : std::exp(step); },
            "diverged, non-finite");
        row("a thousandfold activation", "act_max/layer_3", 500, growing(2, 2000, 500), "diverged");
        row("one that starts small", "act_rms", 300, growing(0.002, 2, 300), "diverged");
        row("a blow-up in the first steps", "loss", 200, levelWith(2, 2, 200, 1e4), "diverged");
        row("a blow-up in the last step", "loss", 29, levelWith(2, 29, 29, 1e10), "diverged");
        row("a climb beside a reward", "loss", 300, growing(0.4, 383, 300), "diverged", "reward");
        row("a validation loss that climbs", "val_loss", 100, growing(0.5, 30, 100), "diverged");
        row("a last gradient that explodes", "grad_norm", 300, levelWith(1, 299, 300, 1e9), "diverged");
        row(
            "one huge value in a noisy loss", "loss", 300,
            [](Step step) { return step == 250 ? 1e6 : 3 + 2 * std::sin(step); }, "spike");
        row("a KL term that is warmed up", "loss", 300, growing(1, 2.5, 300), "", "kl");
        row("a loss that is 0 until it is first computed", "loss", 300, levelWith(0, 40, 300, 1), "");
        row("a tenfold one", "act_max/layer_3", 500, growing(2, 20, 500), "");
        row("a counter may grow", "tokens", 500, growing(1, 1e9, 500), "");
        const auto relapse = [](Step step) { return step < 10 ? 11 : levelWith(2.5, 300, 999, 7.5)(step); };
        row("most of the progress is lost", "loss", 400, relapse, "diverged, spike");
        row("a blow-up that heals is a spike", "weighted_loss", 400, levelWith(2, 200, 250, 90), "spike");
        const auto noisy = [](Step step) { return step == 200 || step == 201 ? 14 : 3 + 2 * std::sin(step); };
        row("a noisy loss that passes its start", "loss", 300, noisy, "spike");
        row("overfitting", "val_loss", 100, growing(0.3, 3, 100), "");
        row("one hard batch", "loss", 300, levelWith(3, 200, 200, 3.8), "");
        row("a rise as small that lasts", "loss", 300, levelWith(3, 200, 220, 3.8), "spike");
        row(
            "a loss that hovers about 0", "loss", 300,
            [](Step step) { return step == 200 ? 1 : 0.01 * std::sin(step); }, "");
        row("reinforcement learning", "loss", 300, levelWith(1, 200, 300, 30), "", "ep_rew_mean");
        row("which can blow up too", "value_loss", 29, growing(2, 1e10, 29), "diverged", "ep_rew_mean");
        row("one large gradient", "grad_norm", 300, levelWith(1, 200, 200, 50), "");
        row("an overflow in mixed precision", "grad_norm", 300, levelWith(1, 200, 201, infinity), "");
        row("NaN for good", "objective", 300, levelWith(1, 200, 300, notANumber), "non-finite");
        row("NaN until there is data", "precision", 300, levelWith(1, 1, 50, notANumber), "");
    }

    void onlyRealTroubleIsMajor()
    {
        QFETCH(QString, found);
        QTEST(found, "expected");
    }

    void troubleThatIsRecognisedLateIsNewOnce()
    {
        MadeRun made("a");
        made.state = RunState::Live;
        IncidentTracker tracker;
        Run before = *made.snapshot();
        QStringList news;
        for (Step step = 1; step <= 400; ++step) {
            const ValueAtStep loss =
                step < 300 ? levelWith(3, 100, 110, 3.8) : constant(3.0 + static_cast<double>(step - 300) / 20);
            Run now = *made.add("loss", step, step, loss).add("act", step, step, growing(1, 1e4, 400)).snapshot();
            now.incidents = std::make_shared<const std::vector<Incident>>(tracker.update(now));
            for (const Incident& incident : newFaults(before, now))
                news << QString("%1 %2").arg(incidentKindName(incident.kind).data(), incident.metric.c_str());
            before = now;
        }
        QCOMPARE(news.join(", "), "spike loss, diverged act, diverged loss");
    }

    void aRolledBackDivergenceDoesNotSurvive()
    {
        MadeRun made("a");
        made.add("loss", 1, 1000, levelWith(2, 900, 1000, 400)).add("loss", 800, 1100, levelWith(2, 0, 0, 0));
        const std::vector<Incident> incidents = IncidentTracker().update(*made.snapshot());
        const auto diverged = std::ranges::find(incidents, Incident::Kind::Diverged, &Incident::kind);
        QVERIFY(diverged != incidents.end() && diverged->abandoned);
        QCOMPARE(diverged->step, 900);
    }

    void arrivingInPiecesChangesNothing()
    {
        QVERIFY(rc::check([] {
            MadeRun run("a");
            IncidentTracker tracker;
            Step next = 1;
            for (int piece = 0; piece < 8; ++piece) {
                next = std::max<Step>(1, next - *rc::gen::element(0, 0, 0, 1, 40));
                const Step fault = next + *rc::gen::inRange(0, 150);
                const double height = *rc::gen::element(50.0, 1e9, notANumber);
                const Step last = next + *rc::gen::inRange(0, 150);
                run.add("loss", std::exchange(next, last + 1), last,
                        [&](Step step) { return step == fault ? height : 3 + std::sin(step); });
                const RunPtr now = run.snapshot();
                RC_ASSERT(stretchesOf(tracker.update(*now)).toStdString() ==
                          stretchesOf(IncidentTracker().update(*now)).toStdString());
                RC_ASSERT(majorKindsOf(tracker.update(*now)) == majorKindsOf(IncidentTracker().update(*now)));
            }
        }));
    }

    void timeLeftFollowsThePace()
    {
        Run run = *MadeRun("a").add("loss", 1, 100, constant(1)).snapshot();
        QCOMPARE(progressText(run), "");
        run.details = std::make_shared<const RunDetails>(RunDetails{.totalSteps = 400});
        run.state = RunState::Live;
        QCOMPARE(progressText(run).c_str(), "25%, 10m left");
        run.state = RunState::Stalled;
        QCOMPARE(progressText(run).c_str(), "25%");
        QCOMPARE(stretchesOf(IncidentTracker().update(run)), "stalled 100-100");
    }

    void aFaultIsNewOnlyOnceAndOnlyOnALiveRun()
    {
        MadeRun made("a");
        const IncidentFinder find = defaultIncidentFinder();
        const auto look = [&] {
            Run run = *made.snapshot();
            run.incidents = std::make_shared<const std::vector<Incident>>(find(run));
            return run;
        };
        made.add("loss", 1, 9, constant(1));
        const Run finished = look();
        made.state = RunState::Live;
        const Run healthy = look();
        made.add("loss", 10, 10, constant(notANumber));
        const Run sick = look();
        made.add("loss", 11, 12, constant(notANumber));
        QCOMPARE(newFaults(healthy, sick).at(0).step, 10);
        QVERIFY(newFaults(sick, look()).empty() && newFaults(finished, sick).empty());
    }
};

STEPWATCH_TEST(IncidentsTest)
#include "incidents_test.moc"
