#include "stepwatch/base/text/dates.h"
#include "stepwatch/control/policy_draft.h"
#include "stepwatch/workspace/chart_draft.h"
#include "tests/support/files.h"
#include "tests/support/test_registry.h"

#include <QScopeGuard>

using namespace stepwatch;
using namespace stepwatch::testing;

class TypedValuesTest : public QObject {
    Q_OBJECT

private slots:

    void commasSeparateOnlyThousands()
    {
        QVERIFY(parseTypedNumber("1,000") == 1000 && parseTypedNumber("-12,345.5") == -12345.5);
        QVERIFY(parseTypedStep("1,200k") == 1'200'000);
        for (const char* const doubtful : {"0,001", "1,5", "1,00", "1000,000", ",100", "1,", "1.5,000"})
            QVERIFY2(!parseTypedNumber(doubtful), doubtful);
    }

    void durationsHaveUnits()
    {
        for (const auto& [text, seconds] : {std::pair("90", 90),
                                            {"2k", 2000},
                                            {"1e3", 1000},
                                            {"30m", 1800},
                                            {"30 min", 1800},
                                            {"1.5H", 5400},
                                            {"1h30m", 5400},
                                            {"2d 4h", 187'200},
                                            {"1,000s", 1000}})
            QVERIFY2(parseDuration(text) == seconds, text);
        for (const char* const wrong : {"", "h", "1h30", "3 weeks", "-5m", "1_0m"})
            QVERIFY2(!parseDuration(wrong), wrong);
        QVERIFY(parseBounds("30m to 1h", AxisUnit::Duration).value().low == 1800);
        QVERIFY(parseReferences("x = 30m", AxisUnit::Duration).value().at(0).value == 1800);
    }

    void aListOfStepsNamesItsDoubt()
    {
        for (const char* const doubtful : {"1,000", "2,500", "20,000", "100, 1,500"})
            QVERIFY2(!parseStepList(doubtful), doubtful);
        QCOMPARE(parseStepList("1, 500").value(), std::vector<Step>({1, 500}));
        QCOMPARE(parseStepList("100,500").value(), std::vector<Step>({100, 500}));
    }

    void optionsMeanWhatTheyLookLike_data()
    {
        QTest::addColumn<int>("status");
        QTest::addColumn<QString>("said");
        QTest::newRow("export ~/a --layout CSV --from 1,000") << 0 << "2000";
        QTest::newRow("report ~/a --center Median --output=~/a.html") << 0 << "";
        QTest::newRow("policy ~/a --fixed-steps 1,000") << 2 << "write 1000";
        QTest::newRow("policy ~/a --wait soon") << 2 << "such as 5m";
        QTest::newRow("rank ~/a --at 1h") << 2 << "the axis is not the elapsed time";
        QTest::newRow("check ~/a --alert high=grad_norm>1,000") << 3 << "high";
    }

    void optionsMeanWhatTheyLookLike()
    {
        const ScratchFolder home;
        home.write("a/log.csv", "step,loss,grad_norm\n1,2,5\n2000,1,1500\n");
        const auto restore = qScopeGuard([before = qgetenv("HOME")] { qputenv("HOME", before); });
        qputenv("HOME", home.path().c_str());
        const std::vector<std::string_view> words = split(QTest::currentDataTag(), ' ');
        const CommandResult result = runCommand(STEPWATCH_BIN_DIR "/stepwatch", {words.begin(), words.end()});
        QFETCH(QString, said);
        QVERIFY2(contains(result.output + result.errors, said.toStdString()), result.errors.c_str());
        QTEST(result.status, "status");
        QCOMPARE(home.has("a.html"), words.front() == "report");
    }
};

STEPWATCH_TEST(TypedValuesTest)
#include "typed_values_test.moc"
