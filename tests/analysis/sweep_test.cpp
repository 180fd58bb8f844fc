#include "stepwatch/analysis/sweep/brush.h"
#include "stepwatch/analysis/sweep/group_value.h"
#include "stepwatch/analysis/sweep/sweep.h"
#include "tests/support/scenarios.h"
#include "tests/support/test_registry.h"

using namespace stepwatch;
using namespace stepwatch::testing;

namespace {

QString groupLabels(std::string_view text, const std::vector<Subject>& subjects)
{
    const Result<Grouping> grouping = Grouping::of(text, subjects);
    QStringList labels;
    for (const Group& group : grouping ? grouping->groups : std::vector<Group>())
        labels << QString::fromStdString(fmt::format("{} ({})", group.label, group.members.size()));
    return grouping ? labels.join("; ") : QString::fromStdString(grouping.error().message);
}

Subject level(const std::string& name, const Json& config, double loss)
{
    return Subject::of(MadeRun(name, config).add("loss", 1, 10, constant(loss)).snapshot());
}

double shareOfKey(const Sweep& sweep, const std::string& key)
{
    const std::vector<KeyImportance> keys = sweep.importance();
    return std::ranges::find(keys, key, &KeyImportance::key)->share;
}

} // namespace

class SweepTest : public QObject {
    Q_OBJECT

private slots:

    void groups_data()
    {
        QTest::addColumn<QString>("text");
        QTest::addColumn<QString>("labels");
        QTest::newRow("in value order") << "lr"
                                        << "lr = 0.25 (1); lr = 0.3 (2); no lr (1)";
        QTest::newRow("two keys") << "lr, depth"
                                  << "lr = 0.25, depth = 10 (1); lr = 0.3, depth = 2 (2); depth = 2 (1)";
        QTest::newRow("all but the seed") << "all but the seed"
                                          << "depth = 2, lr = 0.3 (2); depth = 2 (1); depth = 10, lr = 0.25 (1)";
        QTest::newRow("by name") << "*-seed*"
                                 << "a (2); b (1); c (1)";
        QTest::newRow("an unknown key") << "lr,dept"
                                        << "no run has the config key 'dept'; did you mean 'depth'?";
    }

    void groups()
    {
        QFETCH(QString, text);
        const std::vector subjects{
            level("a-seed1", {{"optim", {{"lr", 0.3}}}, {"depth", 2}, {"seed", 1}, {"out", "x"}}, 1),
            level("a-seed2", {{"optim", {{"lr", 0.3}}}, {"depth", 2}, {"seed", 2}, {"out", "y"}}, 1),
            level("b-seed1", {{"optim", {{"lr", 0.25}}}, {"depth", 10}, {"seed", 1}, {"out", "z"}}, 1),
            level("c", {{"depth", 2}, {"out", "w"}}, 1)};
        QTEST(groupLabels(text.toStdString(), subjects), "labels");
    }

    void aGroupHasACentreAndABand()
    {
        const std::vector values{1.0, 2.0, 6.0};
        const GroupValue deviation = GroupValue::of(values, {});
        QCOMPARE(deviation.centre, 3.0);
        QCOMPARE(deviation.high - 3, std::sqrt(7.0));
        QCOMPARE(GroupValue::of(values, {.band = GroupStyle::Band::StandardError}).low, 3 - std::sqrt(7.0 / 3));
        const GroupValue range = GroupValue::of(values, {GroupStyle::Centre::Median, GroupStyle::Band::Range});
        QVERIFY(range.centre == 2 && range.low == 1 && range.high == 6);
    }

    void judgesByTheLastPointsOrTheBestWithinTheBudget()
    {
        const std::vector runs{
            MadeRun("a")
                .add("loss", 1, 100, [](Step step) { return std::abs(static_cast<double>(step) - 30) + 9; })
                .snapshot()};
        QCOMPARE(rankRuns(runs, {.at = 50, .last = 3}, {}).runs.at(0).value, 28.0);
        QCOMPARE(rankRuns(runs, {.at = 2, .last = 30}, {}).runs.at(0).value, 37.5);
        const RankedRun best = rankRuns(runs, {.at = 50, .takesBest = true}, {}).runs.at(0);
        QVERIFY(best.value == 9 && best.step == 30);
        QCOMPARE(rankRuns(runs, {.at = 20, .takesBest = true}, {}).runs.at(0).value, 19.0);
    }

    void recoversThePlantedAnswer()
    {
        for (unsigned seed = 0; seed < 20; ++seed) {
            const Sweep sweep = Sweep::of(plantedSweep(seed), {}, {}, allButTheSeed).value();
            QCOMPARE(sweep.groups.front().group.label, "lr = 0.001, width = 128");
            QCOMPARE(sweep.importance().front().key, "optim.lr");
            QVERIFY(shareOfKey(sweep, "out") == 0 && shareOfKey(sweep, "seed") == 0);
            QVERIFY(shareOfKey(sweep, "optim.lr") + shareOfKey(sweep, "width") <= 1);
        }
    }

    void aDivergedMemberIsNeverAveragedAway()
    {
        const std::vector subjects{level("a", {{"lr", 1}, {"seed", 1}}, 1),
                                   level("b", {{"lr", 1}, {"seed", 2}}, notANumber),
                                   level("c", {{"lr", 2}, {"seed", 1}}, 5), level("d", {{"lr", 2}, {"seed", 2}}, 6)};
        const Sweep sweep = Sweep::of(subjects, {}, {}, "lr").value();
        QCOMPARE(sweep.groups.at(0).mean(), 5.5);
        QVERIFY(std::isnan(sweep.groups.at(1).mean()));
        QCOMPARE(sweep.groups[1].divergence(), "1 of 2 diverged; the others' mean is 1");
    }

    void saysWhenTheLeadersAreWithinTheirSeedsSpread()
    {
        const auto closeCallWith = [](double gap) {
            const std::vector subjects{level("a", {{"lr", 1}, {"seed", 1}}, 1), level("b", {{"lr", 1}, {"seed", 2}}, 2),
                                       level("c", {{"lr", 2}, {"seed", 1}}, 1 + gap),
                                       level("d", {{"lr", 2}, {"seed", 2}}, 2 + gap)};
            return Sweep::of(subjects, {}, {}, "lr")->closeCall;
        };
        QCOMPARE(closeCallWith(0.5),
                 "Too close to call: (lr = 1) and (lr = 2) differ by 0.5, less than the spread of their seeds, 0.71.");
        QCOMPARE(closeCallWith(3), "");
    }

    void importanceFindsOneKeyOfARandomSearchAndNoMore()
    {
        for (unsigned seed = 0; seed < 10; ++seed) {
            std::mt19937 random(seed);
            std::uniform_real_distribution share;
            std::vector<Subject> subjects;
            for (int run = 0; run < 100; ++run) {
                const double lr = share(random);
                const Json config{
                    {"lr", lr}, {"decay", share(random)}, {"job_id", 5000 + run}, {"colour", random() % 3}};
                subjects.push_back(level(std::to_string(run), config,
                                         run == 7 ? 1e20 : 1 + std::pow(lr - 0.5, 2) + 0.01 * share(random)));
            }
            const Sweep sweep = Sweep::of(subjects, {}, {}, "").value();
            QVERIFY(shareOfKey(sweep, "lr") > 0.7);
            QVERIFY(shareOfKey(sweep, "decay") + shareOfKey(sweep, "colour") < 0.05 &&
                    shareOfKey(sweep, "job_id") == 0);
        }
    }

    void aBrushKeepsNumbersTextsAndRunsWithoutTheKey()
    {
        const Brush brush{"a", std::pair(1.0, 2.0), {"auto", std::string(Brush::noValue)}};
        for (const auto& [config, isKept] : {std::pair(Json{{"a", 2}}, true),
                                             {{{"a", 3}}, false},
                                             {{{"a", "auto"}}, true},
                                             {{{"a", "off"}}, false},
                                             {{{"b", 1}}, true}})
            QCOMPARE(brush.keeps(flatten(config)), isKept);
    }
};

STEPWATCH_TEST(SweepTest)
#include "sweep_test.moc"
