#include "stepwatch/formats/console/console_text.h"
#include "stepwatch/formats/console/dialects.h"
#include "stepwatch/formats/console/line_template.h"
#include "tests/formats/followed_file.h"
#include "tests/support/test_registry.h"

using namespace stepwatch;
using namespace stepwatch::testing;

class DialectsTest : public QObject {
    Q_OBJECT

private slots:

    void eachSampleGivesItsValues_data()
    {
        QTest::addColumn<std::string>("log");
        QTest::addColumn<QString>("points");
        QTest::addColumn<QString>("finalValues");
        for (const LogDialect& dialect : allDialects()) {
            QVERIFY2(!dialect.samples.empty(), std::string(dialect.tool).c_str());
            for (const LogDialect::Sample& sample : dialect.samples)
                QTest::addRow("%s %d", std::string(dialect.tool).c_str(), int(&sample - dialect.samples.data()) + 1)
                    << std::string(sample.log) << QString::fromUtf8(sample.points)
                    << QString::fromUtf8(sample.finalValues);
        }
    }

    void eachSampleGivesItsValues()
    {
        QFETCH(std::string, log);
        FollowedFile file("train.log", log);
        QTEST(file.read(), "points");
        QCOMPARE(file.problems(), "");
        QStringList finalValues;
        for (const auto& [name, value] : file.contents().parsedRuns.back().details().finalValues)
            finalValues << QString("%1=%2").arg(name.c_str()).arg(value);
        QTEST(finalValues.join(' '), "finalValues");
        QCOMPARE(cuttingFault("train.log", log, false), "");
    }

    /// A rule that no sample uses could be wrong, or could be hidden by an earlier rule.
    void eachRuleMatchesALineOfASample()
    {
        for (const LogDialect& dialect : allDialects()) {
            for (const DialectRule& rule : dialect.rules) {
                bool isUsed = false;
                for (const LogDialect::Sample& sample : dialect.samples) {
                    for (const std::string_view line : split(sample.log, '\n')) {
                        LineShape shape;
                        std::string scratch;
                        shape.scan(withoutEscapes(line, scratch));
                        isUsed = isUsed || learnTemplate(shape.text(), rule.in).rule == &rule;
                    }
                }
                QVERIFY2(isUsed, std::string(rule.pattern).c_str());
            }
        }
    }
};

STEPWATCH_TEST(DialectsTest)
#include "dialects_test.moc"
