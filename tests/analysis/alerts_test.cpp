#include "stepwatch/analysis/alerts/alert_preview.h"
#include "stepwatch/analysis/alerts/alert_tracker.h"
#include "tests/support/made_runs.h"
#include "tests/support/test_registry.h"

#include <random>

using namespace stepwatch;
using namespace stepwatch::testing;

namespace {

QString firingsIn(const std::vector<Incident>& alerts)
{
    QStringList texts;
    for (const Incident& alert : alerts)
        texts << QString("%1-%2").arg(alert.step).arg(alert.lastStep);
    return texts.join(' ');
}

AlertRules ruleOf(const std::string& condition)
{
    return AlertRules(std::vector<Definition>{{"rule", condition}});
}

Subject subjectOf(MadeRun& run)
{
    return Subject().movedOnTo(run.snapshot());
}

} // namespace

class AlertsTest : public QObject {
    Q_OBJECT

private slots:

    void firesWhenItsConditionBecomesTrue()
    {
        MadeRun run("a");
        run.add("loss", 1, 20, [](Step step) { return step % 10 < 3 ? 9 : 1; });
        AlertTracker tracker;
        const AlertRules rules = ruleOf("loss > 5");
        QCOMPARE(firingsIn(tracker.update(subjectOf(run), rules)), "");
        QCOMPARE(firingsIn(tracker.incidents()), "1-2 10-12 20-20");
        QCOMPARE(tracker.incidents()[1].detail.c_str(), "loss > 5, with loss at 9");
        run.add("loss", 21, 25, constant(9));
        QCOMPARE(firingsIn(tracker.update(subjectOf(run), rules)), "");
        run.add("loss", 26, 26, constant(notANumber)).add("loss", 27, 28, constant(9));
        QCOMPARE(firingsIn(tracker.update(subjectOf(run), rules)), "27-27");
        run.add("loss", 15, 16, constant(9));
        QCOMPARE(firingsIn(tracker.update(subjectOf(run), rules)), "15-15");
        QCOMPARE(firingsIn(tracker.incidents()), "1-2 10-12 15-16");
    }

    void followingGivesWhatOneReadGives()
    {
        std::mt19937 random(18);
        const AlertRules rules = ruleOf("rolling(loss, 3) > 0.6");
        for (int round = 0; round < 20; ++round) {
            MadeRun run("a");
            AlertTracker following;
            Step next = 1;
            for (int part = 0; part < 12; ++part) {
                next = random() % 4 == 0 ? 1 + static_cast<Step>(random()) % next : next;
                const Step last = next + static_cast<Step>(random() % 90);
                run.add("loss", next, last, [&](Step) { return static_cast<double>(random() % 100) / 100; });
                next = last + 1;
                following.update(subjectOf(run), rules);
                AlertTracker once;
                once.update(subjectOf(run), rules);
                QCOMPARE(firingsIn(following.incidents()), firingsIn(once.incidents()));
            }
        }
    }

    void theSuggestedRulesFindAClimbAndASlowdown()
    {
        MadeRun run("a");
        run.add("train/loss", 1, 600, [](Step step) { return step <= 400 ? 2 : 3; });
        run.add("tokens_per_sec", 1, 600, [](Step step) { return step <= 200 ? 90 : 30; });
        AlertTracker tracker;
        tracker.update(subjectOf(run),
                       AlertRules(suggestedAlerts(std::vector<std::string>{"tokens_per_sec", "train/loss"})));
        QCOMPARE(firingsIn(tracker.incidents()), "226-600 411-600");
    }

    void aRuleThatFlickersSaysWhatItLeavesOut()
    {
        MadeRun run("a");
        run.add("loss", 1, 5000, [](Step step) { return step % 2; });
        AlertTracker tracker;
        tracker.update(subjectOf(run), ruleOf("loss > 0"));
        const std::vector<Incident> listed = tracker.incidents();
        QCOMPARE(tracker.countOf("rule"), 2500U);
        QVERIFY(listed.size() == 1000 && listed.front().step == 1 && listed.back().step == 4999);
        QVERIFY(listed[500].detail.ends_with("not listed before it: 1,500 more firings"));
    }

    void aPreviewSaysWhereAndWhyNot()
    {
        MadeRun a("a");
        MadeRun b("b");
        const std::vector subjects{subjectOf(b.add("other", 0, 100, times(1))),
                                   subjectOf(a.add("loss", 0, 100, times(1)))};
        const AlertPreview preview = AlertPreview::of("loss >= 50", subjects).value();
        QCOMPARE(preview.summary.c_str(), "It would have fired 1 time, in 1 of 2 runs.");
        QVERIFY(preview.rows.at(0).account == "step 50" && preview.rows[0].stretches.at(0) == std::pair(0.5, 1.0));
        QVERIFY(contains(preview.rows.at(1).account, "loss"));
        QVERIFY(contains(AlertPreview::of("los > 1", subjects).error().message, "loss"));
    }
};

STEPWATCH_TEST(AlertsTest)
#include "alerts_test.moc"
