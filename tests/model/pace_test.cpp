#include "stepwatch/analysis/progress.h"
#include "stepwatch/formats/metric_table.h"
#include "tests/support/test_registry.h"

using namespace stepwatch;

namespace {

/// Steps that each take the same time.
struct PacedSteps {
    Step first = 0;
    Step last = 0;
    double seconds = 0;
};

QString progressAfter(std::initializer_list<PacedSteps> stretches, Step totalSteps)
{
    MetricTable table;
    double time = 1.8e9;
    for (const auto& [first, last, seconds] : stretches) {
        table.abandonFrom(first);
        for (Step step = first; step <= last; ++step)
            table.add("loss", {step, 1, time += seconds});
    }
    Run run{.state = RunState::Live, .metrics = table.snapshot()};
    for (const Resume& resume : table.resumes())
        run.resumes.push_back(resume.step);
    run.completeOutline();
    run.details = std::make_shared<const RunDetails>(RunDetails{.totalSteps = totalSteps});
    return QString::fromStdString(progressText(run));
}

} // namespace

class PaceTest : public QObject {
    Q_OBJECT

private slots:

    void theTimeLeftGoesByThePresentPace_data()
    {
        QTest::addColumn<QString>("actual");
        QTest::addColumn<QString>("expected");
        const auto row = [](const char* name, std::initializer_list<PacedSteps> stretches, Step totalSteps,
                            const char* expected) {
            QTest::newRow(name) << progressAfter(stretches, totalSteps) << QString(expected);
        };
        constexpr double night = 36'000;
        // In each of these, 100 steps are left at 6 s.
        row("it has slowed down", {{1, 900, 1}, {901, 1000, 6}}, 1100, "90%, 10m left");
        row("1,000 points at most", {{1, 19'000, 1}, {19'001, 20'000, 6}}, 20'100, "99%, 10m left");
        row("only since the resume", {{1, 1000, 1}, {901, 901, night}, {902, 910, 6}}, 1010, "90%, 10m left");
        row("the wait before a launch's only point", {{1, 1000, 6}, {901, 901, night}}, 1001, "90%, 10m left");
        // From step 901 to 1,000 took 49 * 1 + 50 * 6 = 349 s, and 99 steps are left.
        row("the last tenth", {{1, 950, 1}, {951, 1000, 6}}, 1099, "90%, 5m 49s left");
        // From step 51 to 100 took 39 * 1 + 10 * 6 = 99 s, and 49 steps are left.
        row("50 points at least", {{1, 90, 1}, {91, 100, 6}}, 149, "67%, 1m 39s left");
        // From step 351 to 400 took 48 * 6 + 55 = 343 s, or 7 s each, and 60 steps are left.
        row("a resume that a later one went back over", {{1, 1000, 1}, {901, 950, 1}, {101, 399, 6}, {400, 400, 55}},
            460, "86%, 7m left");
    }

    void theTimeLeftGoesByThePresentPace()
    {
        QFETCH(QString, actual);
        QTEST(actual, "expected");
    }
};

STEPWATCH_TEST(PaceTest)
#include "pace_test.moc"
