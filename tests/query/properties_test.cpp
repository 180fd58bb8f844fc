#include "stepwatch/query/derived.h"
#include "tests/query/reference.h"
#include "tests/support/made_runs.h"
#include "tests/support/test_registry.h"

#include <nlohmann/json.hpp>
#include <rapidcheck.h>

using namespace stepwatch;
using namespace stepwatch::testing;

namespace {

/// A run of three metrics with gaps and NaNs, kept both as it is really stored and as plain maps.
class GrowingRun {
public:
    explicit GrowingRun(unsigned seed) : random(seed) {}

    /// Logs some more steps, now and then after going back as a resume does.
    RunPtr grow()
    {
        if (m_last > 4 && random() % 4 == 0) {
            m_last -= static_cast<Step>(1 + random() % (m_last - 2));
            for (auto& [name, points] : metrics)
                points.erase(points.upper_bound(m_last), points.end());
        }
        const auto count = static_cast<Step>(3 + random() % (random() % 8 == 0 ? 400 : 20));
        for (Step i = 0; i < count; ++i) {
            ++m_last;
            for (const std::string name : {"a", "b", "c"}) {
                const double value = random() % 12 == 0 ? notANumber : static_cast<double>(random() % 9) - 4;
                if (i < 3 || name == "a" || random() % (name == "b" ? 10 : 2) != 0)
                    m_run.add(name, m_last, m_last, constant(metrics[name][m_last] = value));
            }
        }
        return m_run.snapshot();
    }

    std::mt19937 random;
    std::map<std::string, PlainSeries> metrics;

private:
    MadeRun m_run{"run"};
    Step m_last = 0;
};

bool agree(double ours, double plain)
{
    return std::isnan(plain) ? std::isnan(ours) : std::abs(ours - plain) <= 1e-9 * (1 + std::abs(plain));
}

} // namespace

class PropertiesTest : public QObject {
    Q_OBJECT

private slots:

    void aLiveExpressionEqualsThePlainReferenceAtEverySnapshot()
    {
        QVERIFY(rc::check([] {
            const unsigned seed = *rc::gen::noShrink(rc::gen::resize(100, rc::gen::arbitrary<unsigned>()));
            const int depth = *rc::gen::inRange(1, 5);
            GrowingRun run(seed);
            Deriver deriver;
            for (int moment = 0; moment < 5; ++moment) {
                const Subject subject = Subject::of(run.grow());
                std::mt19937 sameChoices(seed);
                const WorkedExample example = randomExample(run.metrics, depth, sameChoices);
                RC_LOG() << example.text << '\n';
                const MetricPtr ours =
                    deriver.update(subject, Derivations(std::vector<Definition>{{"y", example.text}}))->find("y");
                RC_ASSERT((ours ? ours->points.size() : 0) == example.points.size());
                std::size_t index = 0;
                for (const auto& [step, value] : example.points) {
                    const Point point = ours->points.at(index++);
                    RC_ASSERT(point.step == step && agree(point.value, value));
                }
            }
        }));
    }

    void aNewPointLeavesTheEarlierOnesWhereTheyAre()
    {
        MadeRun run("run");
        const Derivations derivations(std::vector<Definition>{{"y", "cummin(rolling(a * b, 100))"}});
        Deriver deriver;
        const auto grown = [&](Step first, Step last) {
            run.add("a", first, last, times(1)).add("b", first, last, times(2));
            return deriver.update(Subject::of(run.snapshot()), derivations)->find("y")->points;
        };
        const Series before = grown(1, 50'000);
        const Series after = grown(50'001, 50'001);
        QCOMPARE(after.size(), 50'001U);
        QCOMPARE(after.sharedPrefix(before), before.size());
    }
};

STEPWATCH_TEST(PropertiesTest)
#include "properties_test.moc"
