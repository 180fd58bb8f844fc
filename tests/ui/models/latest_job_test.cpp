#include "tests/support/test_registry.h"
#include "ui/common/latest_job.h"

using namespace stepwatch;

class LatestJobTest : public QObject {
    Q_OBJECT

private slots:

    void init() { m_results.clear(); }

    void skipsTheJobsBetweenTheFirstAndTheLast()
    {
        for (const int number : {1, 2, 3})
            request(number);
        QTRY_VERIFY(!m_job.isBusy());
        QCOMPARE(m_results, QList({1, 3}));
    }

    void cancellingDropsOnlyWhatWasAskedBefore()
    {
        request(1);
        request(2);
        m_job.cancel();
        QTRY_VERIFY(!m_job.isBusy());
        m_job.cancel();
        request(3);
        QTRY_VERIFY(!m_job.isBusy());
        request(4);
        m_job.cancel();
        request(5);
        QTRY_VERIFY(!m_job.isBusy());
        QCOMPARE(m_results, QList({3, 5}));
    }

private:
    void request(int number)
    {
        m_job.request([number] { return Result<int>(number); },
                      [this](const Result<int>& result) { m_results << result.value(); });
    }

    ui::LatestJob m_job;
    QList<int> m_results;
};

STEPWATCH_TEST(LatestJobTest)
#include "latest_job_test.moc"
