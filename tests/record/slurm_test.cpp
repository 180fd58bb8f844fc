#include "stepwatch/model/end_cause.h"
#include "tests/record/launch.h"

#include <QScopeGuard>

using namespace stepwatch;
using namespace stepwatch::testing;

class SlurmTest : public QObject {
    Q_OBJECT

private slots:
    void readsScontrol();
    void theJobsLogExplainsAnEnd_data();
    void theJobsLogExplainsAnEnd();
    void aWithdrawnLaunchKeepsTheFilesOfAnEarlierOne();
};

namespace {

std::string cancelledLine(const std::string& what, const std::string& reason)
{
    return "slurmstepd-n1: error: *** " + what + " ON n1 CANCELLED AT 2026-01-05T10:00:00" + reason + " ***\n";
}

std::string oomKillLine(const std::string& step)
{
    return "slurmstepd-n1: error: Detected 1 oom-kill event(s) in StepId=" + step +
           ". Some of your processes may have been killed by the cgroup out-of-memory handler.\n";
}

} // namespace

void SlurmTest::readsScontrol()
{
    const std::string array = "JobId=8 ArrayJobId=7 ArrayTaskId=0 JobName=a\n   StartTime=5 EndTime=6 Deadline=N/A\n"
                              "   StdErr=/other\n\n"
                              "JobId=7 ArrayJobId=7 ArrayTaskId=1 JobName=a\n"
                              "   StartTime=1800000000 EndTime=1800003600 Deadline=N/A\n"
                              "   StdErr=/my logs/7.err\n   StdIn=/dev/null\n   StdOut=/my logs/7.out\n";
    const SlurmJob job = withScontrolAnswer({.id = "7"}, array);
    QCOMPARE(job.endTime.value_or(0), 1800003600.0);
    COMPARE_TEXT(job.log, "/my logs/7.err");

    const SlurmJob unlimited = withScontrolAnswer(
        {.id = "7", .endTime = 9}, "JobId=7 JobName=a\n   StartTime=5 EndTime=Unknown\n   StdErr=\n   StdOut=/7.out\n");
    QVERIFY(!unlimited.endTime);
    COMPARE_TEXT(unlimited.log, "/7.out");
}

void SlurmTest::theJobsLogExplainsAnEnd_data()
{
    QTest::addColumn<QString>("fate");
    QTest::addColumn<std::string>("logged");
    QTest::addColumn<QString>("expected");
    const auto row = [](const char* behaviour, const char* fate, const std::string& logged, const char* expected) {
        QTest::newRow(behaviour) << fate << logged << expected;
    };
    const std::string timeLimit = cancelledLine("JOB 7", " DUE TO TIME LIMIT");
    row("the recorder is killed too", "killed", timeLimit, "stopped time-limit");
    row("in a progress bar", "killed", "\r 10%|#  | 5/50 [00:05<00:45]" + timeLimit, "stopped time-limit");
    row("for its step", "killed", cancelledLine("STEP 7.2", " DUE TO PREEMPTION"), "stopped preempted");
    row("for another step", "killed", cancelledLine("STEP 7.20", " DUE TO PREEMPTION") + oomKillLine("7.20"),
        "stopped");
    row("for another job", "killed", cancelledLine("JOB 77", " DUE TO TIME LIMIT"), "stopped");
    row("a step's notice with no reason", "killed", cancelledLine("STEP 7.2", ""), "stopped");
    row("scancel", "killed", cancelledLine("STEP 7.2", "") + cancelledLine("JOB 7", ""), "stopped asked");
    row("a node", "killed", cancelledLine("JOB 7", " DUE TO NODE FAILURE, SEE SLURMCTLD LOG FOR DETAILS"),
        "crashed node-failure");
    row("a node, as srun tells it", "killed", "srun: error: Node failure on n2\n", "crashed node-failure");
    row("memory", "killed", oomKillLine("7.2") + cancelledLine("JOB 7", ""), "crashed out-of-memory");
    row("only the notice from before the requeue", "killed", "", "stopped");
    row("the job outlived the run", "killed long before", timeLimit, "stopped");
    row("the log was truncated", "killed, truncated", "starting\n", "stopped");
    row("the recorder outlives the trainer", "signalled", timeLimit, "stopped time-limit");
    row("nothing is guessed", "signalled", "", "stopped signal");
    row("the notice comes after the end", "signalled first", oomKillLine("7.2"), "crashed out-of-memory");
    row("the trainer leaves in good order", "finishes", timeLimit, "stopped time-limit");
    row("it has reached its plan", "finishes its plan", timeLimit, "finished");
}

void SlurmTest::theJobsLogExplainsAnEnd()
{
    namespace fs = std::filesystem;
    QFETCH(QString, fate);
    QFETCH(std::string, logged);
    const ScratchFolder scratch;
    scratch.write("job.out", cancelledLine("JOB 7", " DUE TO JOB REQUEUE"));
    scratch.write("bin/scontrol", "#!/bin/sh\necho 'JobId=7 JobName=a\n   StdErr=" + scratch.path("job.out") + "'\n");
    fs::permissions(scratch.path("bin/scontrol"), fs::perms::owner_all);
    const QByteArray path = qgetenv("PATH");
    const auto restore = qScopeGuard([&] {
        qputenv("PATH", path);
        qunsetenv("SLURM_JOB_ID");
        qunsetenv("SLURM_STEP_ID");
    });
    qputenv("PATH", QByteArray::fromStdString(scratch.path("bin:")) + path);
    qputenv("SLURM_JOB_ID", "7");
    qputenv("SLURM_STEP_ID", "2");

    ManualClock clock;
    auto writer = SaveFolderWriter::create(scratch.path("run"),
                                           {.metrics = {.rank = 0}, .launch = std::make_shared<LaunchFacts>()}, clock)
                      .value();
    QVERIFY(writer->claimFolder());
    writer->setTotalSteps(fate.endsWith("plan") ? 1 : 100);
    writer->log(1, {{"loss", 2}}, clock.wall());
    QTRY_VERIFY_WITH_TIMEOUT((writer->tick(), contains(scratch.read("run/.stepwatch/status.json"), "job.out")), 30'000);
    if (fate == "signalled first")
        writer->end(Outcome::Crashed, "signal 9 (Killed)");
    if (fate.endsWith("truncated"))
        scratch.write("job.out", "");
    scratch.append("job.out", logged);
    if (fate == "signalled" || fate.startsWith("finishes")) {
        const bool finishes = fate != "signalled";
        writer->end(finishes ? Outcome::Finished : Outcome::Stopped, finishes ? "" : "signal 15 (Terminated)");
        fs::remove(scratch.path("job.out"));
    }
    writer.reset();
    const auto age = std::chrono::minutes(fate.endsWith("long before") ? 60 : 5);
    for (const auto& entry : fs::recursive_directory_iterator(scratch.path("run")))
        fs::last_write_time(entry, fs::file_time_type::clock::now() - age);

    const RunPtr run = loadFolder(scratch.path("run")).runs.at(0);
    const QString state = runStateName(run->state).data();
    const std::optional<EndCause> cause = causeOf(*run);
    QTEST(cause ? state + " " + causeKindName(cause->kind).data() : state, "expected");
}

void SlurmTest::aWithdrawnLaunchKeepsTheFilesOfAnEarlierOne()
{
    const ScratchFolder folder;
    for (const bool withdraws : {false, true}) {
        Launch launch(folder.path(), {.policy = {.saveInterval = 1}});
        launch.train(withdraws ? 3 : 1, withdraws ? 4 : 2);
        if (withdraws)
            launch.writer->withdraw();
        launch.writer->end(Outcome::Stopped, "");
    }
    QVERIFY(folder.has("metrics_step2.json"));
    QVERIFY(!folder.has(".stepwatch/launch-2.jsonl"));
}

STEPWATCH_TEST(SlurmTest)
#include "slurm_test.moc"
