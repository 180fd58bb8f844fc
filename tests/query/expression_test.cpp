#include "stepwatch/engine/loaded_request.h"
#include "tests/support/made_runs.h"
#include "tests/support/test_registry.h"

#include <nlohmann/json.hpp>

using namespace stepwatch;
using namespace stepwatch::testing;

namespace {

RunPtr smallRun()
{
    const auto listed = [](std::vector<double> values) {
        return [values = std::move(values)](Step step) { return values.at(step - 1); };
    };
    return MadeRun("a", {{"optim", {{"lr", 0.5}}}})
        .add("x", 1, 4, listed({4, 2, 8, 6}))
        .add("gap", 1, 4, listed({4, notANumber, 2, 6}))
        .add("even", 2, 4, times(10), 2)
        .add("train/CE loss", 1, 2, times(1))
        .add("eval/a/acc", 1, 3, constant(1))
        .add("eval/b/acc", 1, 3, constant(2))
        .add("eval/c/acc", 2, 3, constant(6))
        .snapshot();
}

/// The points of the last definition, or the first thing that is wrong with any.
QString outcomeOf(const std::vector<std::string>& definitions)
{
    Request request;
    for (const std::string& text : definitions) {
        if (const Result<void> added = request.addDerived(text); !added)
            return QString::fromStdString(added.error().message);
    }
    const LoadedRequest outcome = LoadedRequest::of(request, std::vector{smallRun()});
    if (!outcome.errors.empty())
        return QString::fromStdString(outcome.errors.front());
    const Series& series = outcome.runs.at(0)->find(request.derived.back().name)->points;
    QStringList points;
    for (std::size_t i = 0; i < series.size(); ++i)
        points << QString("%1:%2").arg(series.step(i)).arg(series.at(i).value, 0, 'g', 4);
    return points.join(' ');
}

} // namespace

class ExpressionTest : public QObject {
    Q_OBJECT

private slots:

    void evaluates_data()
    {
        QTest::addColumn<QString>("points");
        for (const auto& [expression, points] : std::initializer_list<std::pair<const char*, const char*>>{
                 {"-2 ^ 2", "4:-4"},
                 {"2 ^ 3 ^ 2", "4:512"},
                 {"1 + 2 * 3 - 8 / 4 / 2", "4:6"},
                 {"2k * 3e-4", "4:0.6"},
                 {"x * config.optim.lr", "1:2 2:1 3:4 4:3"},
                 {"x + even", "2:22 4:46"},
                 {"x / step", "1:4 2:1 3:2.667 4:1.5"},
                 {"x + elapsed", "1:4 2:4 3:12 4:12"},
                 {"exp({train/CE loss})", "1:2.718 2:7.389"},
                 {"log2(x) + sqrt(abs(-4))", "1:4 2:3 3:5 4:4.585"},
                 {"gap + 1", "1:5 2:nan 3:3 4:7"},
                 {"mean({eval/*/acc})", "2:3 3:3"},
                 {"median({eval/*/acc})", "2:2 3:2"},
                 {"std({eval/*/acc})", "2:2.16 3:2.16"},
                 {"max(x, 5)", "1:5 2:5 3:8 4:6"},
                 {"sum(exp({eval/[ab]/acc}))", "1:10.11 2:10.11 3:10.11"},
                 {"rolling(x, 2)", "1:4 2:3 3:5 4:7"},
                 {"rolling(gap, 2)", "1:4 2:4 3:2 4:4"},
                 {"ema(x, 0.5)", "1:4 2:2.667 3:5.714 4:5.867"},
                 {"cummin(gap)", "1:4 2:4 3:2 4:2"},
                 {"cumsum(gap)", "1:4 2:4 3:6 4:12"},
                 {"diff(x)", "2:-2 3:6 4:-2"},
                 {"rate(x)", "2:-1 3:3 4:-1"},
                 {"x / first(x)", "1:1 2:0.5 3:2 4:1.5"},
                 {"highest(gap) - lowest(gap)", "4:4"},
                 {"at(even, 3)", "4:20"},
                 {"gap < 5", "1:1 2:0 3:1 4:0"},
                 {"gap != 4", "1:0 2:1 3:1 4:1"},
                 {"not x < 3 and x < 7 or x = 8", "1:1 2:0 3:1 4:1"},
                 {"x * 200 > 1,000", "1:0 2:0 3:1 4:1"},
                 {"min(x * 200, 1,000)", "1:800 2:400 3:1000 4:1000"},
                 {"abs(-1,500) + 1,000.0k / 1k", "4:2500"},
                 {"rolling(x*2,100)", "1:8 2:6 3:9.333 4:10"},
                 {"elapsed + 30m", "1:1800 2:1802 3:1804 4:1806"},
                 {"1h - elapsed", "1:3600 2:3598 3:3596 4:3594"},
                 {"x > 3, x < 7", "1:1 2:0 3:0 4:1"}})
            QTest::newRow(expression) << points;
    }

    void evaluates() { QTEST(outcomeOf({std::string("y=") + QTest::currentDataTag()}), "points"); }

    void oneDefinitionMayUseAnother() { QCOMPARE(outcomeOf({"b=a * 2", "a=even + 1", "c=b"}), "2:42 4:82"); }

    void refuses_data()
    {
        QTest::addColumn<QStringList>("definitions");
        QTest::addColumn<QString>("message");
        const auto row = [](const char* behaviour, const QStringList& definitions, const char* message) {
            QTest::newRow(behaviour) << definitions << message;
        };
        row("a comma that may separate arguments", {"y=max(x, 1,500)"}, "may be one number or several arguments");
        row("a decimal comma", {"y=x < 0,5"}, "write a fraction with a point");
        row("an unknown metric", {"y=1 + evn"}, "column 7: no run has a metric 'evn'; did you mean 'even'?");
        row("a column counts characters", {"é=1 + evn"}, "column 7:");
        row("a name with a space", {"y={train/CE los}"}, "did you mean '{train/CE loss}'?");
        row("an unknown function", {"y=rollling(x, 2)"}, "rolling");
        row("division without spaces", {"y=x/even"}, "division takes spaces");
        row("an open bracket", {"y=(x + 1"}, "column 9");
        row("a missing argument", {"y=rolling(x)"}, "rolling(x, 100)");
        row("a window of nothing", {"y=rolling(x, 0)"}, "column 14");
        row("a bare glob", {"y={eval/*/acc} + 1"}, "matches 3 metrics");
        row("a cycle", {"a=b + 1", "b=a + 1"}, "a uses b uses a");
        row("a logged name", {"x=even"}, "logged");
        row("a program", {"y=system(\"ls\")"}, "system");
        row("deep nesting", {"y=" + QString(1000, '(') + "x" + QString(1000, ')')}, "64");
        row("a long chain", {"y=x" + QString("+x").repeated(2000)}, "256");
        row("a long text", {"y=x" + QString(5000, ' ') + "+ 1"}, "4096");
    }

    void refuses()
    {
        QFETCH(QStringList, definitions);
        QFETCH(QString, message);
        std::vector<std::string> texts;
        std::ranges::transform(definitions, std::back_inserter(texts), &QString::toStdString);
        const QString outcome = outcomeOf(texts);
        QVERIFY2(outcome.contains(message), qPrintable(outcome.right(300)));
    }

    void aRunThatLacksAnOperandLacksTheResult()
    {
        const auto outcome =
            LoadedRequest::of({.derived = {{"y", "x + even"}}},
                              std::vector{smallRun(), MadeRun("b").add("x", 1, 4, times(1)).snapshot()});
        QVERIFY(outcome.runs.at(0)->find("y")->isDerived() && !outcome.runs.at(1)->find("y"));
        QVERIFY(outcome.warnings.at(0).starts_with("b has no y: "));
    }
};

STEPWATCH_TEST(ExpressionTest)
#include "expression_test.moc"
