#include "tests/record/launch.h"

using namespace stepwatch;
using namespace stepwatch::testing;

namespace {

using Answer = RankElection::Answer;

const std::map<std::string, std::string> oneJob{{"WORLD_SIZE", "8"}, {"SLURM_JOB_ID", "1"}};

/// The answers of ranks that all log from now on.
std::vector<Answer> elect(std::vector<RankElection>& ranks, ManualClock& clock)
{
    std::vector<Answer> answers(ranks.size(), Answer::Undecided);
    std::ranges::for_each(ranks, &RankElection::noteCurve);
    for (; std::ranges::count(answers, Answer::Undecided) > 0; clock.advance(0.5)) {
        for (std::size_t i = 0; i < ranks.size(); ++i) {
            answers[i] = answers[i] == Answer::Undecided ? ranks[i].ask(false) : answers[i];
            if (answers[i] == Answer::Records)
                ranks[i].keepClaim();
        }
    }
    return answers;
}

} // namespace

class RanksTest : public QObject {
    Q_OBJECT

private slots:

    void theRankIsThatOfTheInnermostLauncher_data()
    {
        QTest::addColumn<QString>("variables");
        QTest::addColumn<int>("rank");
        QTest::newRow("a LoRA rank") << "RANK=8" << 0;
        QTest::newRow("a LoRA rank in a Slurm task") << "RANK=8 SLURM_PROCID=2" << 2;
        QTest::newRow("torchrun under Slurm") << "RANK=3 WORLD_SIZE=4 SLURM_PROCID=0" << 3;
        QTest::newRow("a world of one in a Slurm task") << "RANK=0 WORLD_SIZE=1 SLURM_PROCID=2" << 0;
        QTest::newRow("Lightning's launcher") << "LOCAL_RANK=1 NODE_RANK=0 WORLD_SIZE=4" << 1;
        QTest::newRow("on its second node") << "LOCAL_RANK=0 NODE_RANK=1 WORLD_SIZE=4" << 1000;
        QTest::newRow("Open MPI") << "OMPI_COMM_WORLD_RANK=5" << 5;
    }

    void theRankIsThatOfTheInnermostLauncher()
    {
        QFETCH(QString, variables);
        QFETCH(int, rank);
        for (const QString& variable : variables.split(' '))
            qputenv(qPrintable(variable.section('=', 0, 0)), variable.section('=', 1).toUtf8());
        const int found = JobRank::fromEnvironment().rank;
        for (const QString& variable : variables.split(' '))
            qunsetenv(qPrintable(variable.section('=', 0, 0)));
        QCOMPARE(found, rank);
    }

    void theLowestRankThatLogsRecords_data()
    {
        QTest::addColumn<QList<int>>("logging");
        QTest::newRow("all of them") << QList{3, 2, 1, 0};
        QTest::newRow("only the last") << QList{7};
        QTest::newRow("the last stage of a pipeline") << QList{7, 6, 5, 4};
    }

    void theLowestRankThatLogsRecords()
    {
        QFETCH(QList<int>, logging);
        const ScratchFolder folder;
        ManualClock clock;
        std::vector<RankElection> ranks;
        for (const int rank : logging)
            ranks.emplace_back(folder.path(), JobRank{rank, oneJob}, true, clock);
        std::vector<Answer> expected(ranks.size(), Answer::LowerRankRecords);
        expected.back() = Answer::Records;
        QVERIFY(elect(ranks, clock) == expected);
        QCOMPARE(Storage::local().listNames(folder.path(".stepwatch/ranks"))->size(), 1U);
    }

    void onlyAFreshClaimOfItsOwnJobSilencesARank_data()
    {
        QTest::addColumn<QString>("job");
        QTest::addColumn<int>("secondsSinceItEnded");
        QTest::addColumn<bool>("records");
        QTest::newRow("its own rank 0 was quicker") << "1" << 5 << false;
        QTest::newRow("another job") << "2" << 0 << true;
        QTest::newRow("an earlier launch under the same id") << "1" << 60 << true;
        QTest::newRow("a trainer that was on its own") << "" << 0 << true;
    }

    void onlyAFreshClaimOfItsOwnJobSilencesARank()
    {
        QFETCH(QString, job);
        QFETCH(int, secondsSinceItEnded);
        QFETCH(bool, records);
        const ScratchFolder folder;
        ManualClock clock;
        JobRank first;
        if (!job.isEmpty())
            first.job = {{"SLURM_JOB_ID", job.toStdString()}};
        RankElection earlier(folder.path(), first, true, clock);
        earlier.noteCurve();
        earlier.keepClaim();
        earlier.end();
        clock.advance(secondsSinceItEnded);
        std::vector<RankElection> ranks{{folder.path(), {7, oneJob}, true, clock}};
        QVERIFY(elect(ranks, clock).front() == (records ? Answer::Records : Answer::LowerRankRecords));
    }

    void aLowerRankWithNoCurveSilencesOnlyRanksWithNone()
    {
        const ScratchFolder folder;
        ManualClock clock;
        RankElection first(folder.path(), {0, oneJob}, true, clock);
        first.keepClaim();
        RankElection other(folder.path(), {1, oneJob}, true, clock);
        QVERIFY(other.ask(false) == Answer::Undecided && other.ask(true) == Answer::LowerRankRecords);
        std::vector<RankElection> ranks{{folder.path(), {7, oneJob}, true, clock}};
        QVERIFY(elect(ranks, clock).front() == Answer::Records);
        first.noteCurve();
        first.keepClaim();
        QVERIFY(other.ask(false) == Answer::LowerRankRecords);
    }

    void theFrozenClaimIsUnderstood()
    {
        ManualClock clock;
        clock.advance(1798682006 - clock.wall());
        const std::string frozen = STEPWATCH_SOURCE_DIR "/tests/data/record/version-2-policy";
        QVERIFY(RankElection(frozen, {1, {{"WORLD_SIZE", "2"}}}, false, clock).ask(false) == Answer::LowerRankRecords);
        QVERIFY(RankElection(frozen, {1, oneJob}, false, clock).ask(false) == Answer::Undecided);
    }

    void aRankThatTheTrainerGaveWritesNothingAndLearnsThatNobodyRecords()
    {
        const ScratchFolder folder;
        ManualClock clock;
        std::vector<RankElection> ranks{{folder.path("run"), {1, oneJob}, false, clock}};
        QVERIFY(elect(ranks, clock).front() == Answer::NobodyRecords);
        QVERIFY(!folder.has("run"));
    }
};

STEPWATCH_TEST(RanksTest)
#include "ranks_test.moc"
