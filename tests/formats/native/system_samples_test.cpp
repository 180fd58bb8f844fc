#include "tests/formats/followed_file.h"
#include "tests/support/made_samples.h"
#include "tests/support/test_registry.h"

using namespace stepwatch;
using namespace stepwatch::testing;

class SystemSamplesTest : public QObject {
    Q_OBJECT

    const std::string m_name = ".stepwatch/system/node-0-a.csv";

private slots:
    void readsAFileCutAnywhere();
    void damageCostsOnlyItsLine_data();
    void damageCostsOnlyItsLine();
    void bulkRowsKeepPausesAndTheOrderOfTimes();
};

void SystemSamplesTest::readsAFileCutAnywhere()
{
    const std::string bytes = "# {\"version\": 1}\ntime,system/a,system/b\n10,1,25\n15,,3\n"
                              "# {\"labels\": {\"system/gpu/0\": \"H100\"}}\ntime,system/b\n20.5,4\n";
    QCOMPARE(FollowedFile(m_name, bytes).read(), "system/a 0:1; system/b 0:25 1:3 4:4");
    QCOMPARE(cuttingFault(m_name, bytes), "");
}

void SystemSamplesTest::damageCostsOnlyItsLine_data()
{
    QTest::addColumn<QByteArray>("line");
    QTest::addColumn<QString>("points");
    QTest::addColumn<QString>("problem");

    const QString both = "system/a 0:1 2:2";
    QTest::newRow("too many cells") << QByteArray("12,1,2") << both << "line 4: expected 2 cells, but found 3";
    QTest::newRow("no time") << QByteArray("nan,1") << both << "line 4: 'nan' is not a time";
    QTest::newRow("no number") << QByteArray("12,x") << both << "line 4: 'x' is not a number";
    QTest::newRow("a later version")
        << QByteArray("# {\"version\": 2}") << "system/a 0:1"
        << "line 4: format version 2 is newer than this Stepwatch reads (1); update Stepwatch";
}

void SystemSamplesTest::damageCostsOnlyItsLine()
{
    QFETCH(QByteArray, line);
    FollowedFile file(m_name, "# {}\ntime,system/a\n10,1\n" + line.toStdString() + "\n15,2\n");
    QTEST(file.read(), "points");
    QTEST(file.problems(), "problem");
}

void SystemSamplesTest::bulkRowsKeepPausesAndTheOrderOfTimes()
{
    std::string bytes = "# {\"interval\": 5}\ntime,system/a\n";
    // The sampler pauses before row 100, and the clock is set back by 52 s before row 200.
    const auto timeOf = [](int row) { return 5 * row + (row < 100 ? 0 : row < 200 ? 1000 : 948); };
    for (int row = 0; row < 300; ++row)
        bytes += fmt::format("{},{}\n", timeOf(row), row);
    FollowedFile file(m_name, bytes);
    file.catchUp();
    const MetricPtr metric = file.contents().parsedRun().samples.snapshot().at(0);
    QCOMPARE(metric->points.size(), 300U);
    QVERIFY((metric->gaps == Gaps{{100, 99}}));
    int latest = 0;
    for (int row = 0; row < 300; ++row) {
        latest = std::max(latest, timeOf(row));
        const Point point = metric->points.at(static_cast<std::size_t>(row));
        QVERIFY(point.step == row && point.value == row && point.time == latest);
    }
}

STEPWATCH_TEST(SystemSamplesTest)
#include "system_samples_test.moc"
