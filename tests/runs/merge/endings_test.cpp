#include "stepwatch/model/end_cause.h"
#include "tests/runs/viewing.h"
#include "tests/support/gzip.h"
#include "tests/support/test_registry.h"

using namespace stepwatch;
using namespace stepwatch::testing;

class EndingsTest : public QObject {
    Q_OBJECT

private slots:
    void namesTheStateAndItsCause_data();
    void namesTheStateAndItsCause();
    void aTracebackCountsOnceARunThatWasSeenGrowingIsQuiet();
    void aTracebackThatComesLaterInStandardErrorIsSeen();
};

namespace {

std::string traceback(const std::string& exception)
{
    return "Traceback (most recent call last):\n  File \"train.py\", line 9, in <module>\n    loss.backward()\n" +
           exception + "\n";
}

std::string slurmNotice(const std::string& reason)
{
    return "slurmstepd: error: *** JOB 7 ON node0 CANCELLED AT 2026-01-05T10:00:00" + reason + " ***\n";
}

std::string journalEnding(const std::string& how, const std::string& reason)
{
    return R"({"event": "ended", "how": ")" + how + R"(", "reason": ")" + reason + "\"}\n";
}

std::string closedTrainerState(int step, const std::string& callbacks)
{
    const std::string at = std::to_string(step);
    return R"({"max_steps": 5000, "global_step": )" + at + R"(, "stateful_callbacks": {)" + callbacks +
           R"(}, "log_history": [{"step": 500, "loss": 2}, {"train_runtime": 9, "train_loss": 2, "step": )" + at +
           "}]}";
}

const std::string cudaError = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 20.00 MiB";

} // namespace

void EndingsTest::namesTheStateAndItsCause_data()
{
    QTest::addColumn<Files>("files");
    QTest::addColumn<QString>("expected");
    const auto row = [](const char* behaviour, const Files& files, const char* expected) {
        QTest::newRow(behaviour) << files << QString(expected);
    };
    const std::string start = consoleLog(1, 5, 2);
    const auto log = [&](const char* behaviour, const std::string& end, const char* expected) {
        row(behaviour, {{"train.log", start + end}}, expected);
    };
    log("out of memory", traceback(cudaError), "crashed out-of-memory");
    log("any exception", traceback("ValueError: the time limit is negative"), "crashed exception");
    log("a rank's", "[rank1]: Traceback (most recent call last):\n[rank1]: " + cudaError + "\n",
        "crashed out-of-memory");
    log("the launcher's comes second", traceback(cudaError) + traceback("errors.ChildFailedError: "),
        "crashed out-of-memory");
    log("the last of a chain",
        traceback("KeyError: 1") + "During handling of the above exception, another exception occurred:\n" +
            traceback(cudaError),
        "crashed out-of-memory");
    log("Ctrl-C", traceback("KeyboardInterrupt"), "stopped asked");
    log("training goes on", traceback("OSError: busy") + consoleLog(6, 7, 2), "live");
    log("a thread's", "Exception in thread Thread-1:\n" + traceback("OSError: busy"), "live");
    log("a kill", "job.sh: line 3: 4242 Killed                  python train.py\n", "crashed signal");
    log("a kill that is explained", "Killed\nslurmstepd: error: Detected 1 oom_kill event in StepId=7.batch.\n",
        "crashed out-of-memory");
    log("a sample's words", "The knight was Killed by a dragon\n", "live");
    log("NCCL", "[Rank 0] Watchdog caught collective operation timeout: WorkNCCL(OpType=ALLREDUCE)\n",
        "crashed collective-timeout");
    log("a time limit in a bar", " 10%|#   | 5/50 [00:05<00:45]" + slurmNotice(" DUE TO TIME LIMIT"),
        "stopped time-limit");
    log("steps after a pre-emption", slurmNotice(" DUE TO PREEMPTION") + consoleLog(6, 8, 2), "stopped preempted");
    log("a requeued job", slurmNotice(" DUE TO PREEMPTION") + consoleLog(3, 4, 1), "live");
    log("a node's failure", slurmNotice(" DUE TO NODE FAILURE, SEE SLURMCTLD LOG FOR DETAILS"), "crashed node-failure");
    log("scancel", slurmNotice(""), "stopped asked");
    log("scancel on a node with a telling name",
        "slurmstepd: error: *** JOB 7 ON preemptible-1 CANCELLED AT 2026-01-05T10:00:00 ***\n", "stopped asked");
    log("a step's notice, and then the job's",
        "slurmstepd-n1: error: *** STEP 7.0 ON n1 CANCELLED AT 2026-01-05T10:00:00 DUE TO TIME LIMIT ***\n" +
            slurmNotice(" DUE TO TIME LIMIT"),
        "stopped time-limit");
    log("a step that srun ends for a failed task", slurmNotice(" DUE TO TASK FAILURE"), "crashed signal");
    log("a requeue", slurmNotice(" DUE TO JOB REQUEUE"), "stopped preempted");
    log("a requeued job that appends and goes on", slurmNotice(" DUE TO JOB REQUEUE") + consoleLog(6, 30, 1), "live");
    log("a second notice in an appended log",
        slurmNotice(" DUE TO JOB REQUEUE") + consoleLog(6, 8, 1) + slurmNotice(" DUE TO TIME LIMIT"),
        "stopped time-limit");
    log("an oom-kill in a line of metrics",
        "step: 6 | loss: 2 slurmstepd: error: Detected 1 oom-kill event(s) in StepId=7.0. Some of your processes may "
        "have been killed by the cgroup out-of-memory handler.\n",
        "crashed out-of-memory");
    log("a memory limit without cgroups", "slurmstepd: error: Exceeded job memory limit\n" + slurmNotice(""),
        "crashed out-of-memory");
    row("a later launch",
        {{"slurm-1.out", start + traceback(cudaError)},
         {"slurm-2.out", consoleLog(6, 9, 2)},
         {"step0/config.json", "{}"}},
        "live");
    const std::string table = "step,loss\n1,2\n2,1\n";
    row("in standard error", {{"slurm-1.out", start}, {"slurm-1.err", traceback(cudaError)}}, "crashed out-of-memory");
    row("beside a gzipped log", {{"slurm-1.out.gz", gzipped(start)}, {"slurm-1.err", traceback(cudaError)}},
        "crashed out-of-memory");
    row("in an earlier job's", {{"slurm-2.out", start}, {"slurm-1.err", traceback(cudaError)}}, "live");
    row("in a log beside a table", {{"metrics.csv", table}, {"train.log", traceback(cudaError)}},
        "crashed out-of-memory");
    row("in an earlier log beside a table",
        {{"metrics.csv", table}, {"slurm-1.out", traceback(cudaError)}, {"slurm-2.out", "starting\n"}}, "live");
    row("final values prove nothing", {{"train.log", start + traceback(cudaError)}, {"metrics.json", lossOf(2)}},
        "crashed out-of-memory");
    const auto recorded = [&](const char* behaviour, const std::string& ending, const std::string& end,
                              const char* expected) {
        row(behaviour, {{firstLaunch, journal(1, 5, 2) + ending}, {"train.log", start + end}}, expected);
    };
    recorded("a log explains a status", journalEnding("crashed", "exit status 1"), traceback(cudaError),
             "crashed out-of-memory");
    recorded("Slurm explains a signal", journalEnding("crashed", "the trainer went away without finishing"),
             slurmNotice(" DUE TO TIME LIMIT"), "stopped time-limit");
    recorded("a journal's finish stands", journalEnding("finished", ""), traceback("OSError: busy"), "finished");
    recorded("told to stop", journalEnding("finished", "ada asked it to stop"), "", "stopped asked");
    row("a Trainer that left early", {{"trainer_state.json", closedTrainerState(517, "")}}, "stopped");
    row("one that reached its plan", {{"trainer_state.json", closedTrainerState(5000, "")}}, "finished");
    row("early stopping",
        {{"trainer_state.json",
          closedTrainerState(517,
                             R"("EarlyStoppingCallback": {"attributes": {"early_stopping_patience_counter": 3}})")}},
        "finished");
}

void EndingsTest::namesTheStateAndItsCause()
{
    QFETCH(Files, files);
    Viewing viewing(files);
    const QString state = viewing.stateAfter(0);
    const std::optional<EndCause> cause = causeOf(viewing.run());
    QTEST(cause ? state + " " + causeKindName(cause->kind).data() : state, "expected");
}

void EndingsTest::aTracebackCountsOnceARunThatWasSeenGrowingIsQuiet()
{
    Viewing viewing(Files{{"train.log", consoleLog(1, 5, 2)}});
    viewing.poll();
    viewing.storage.append("/runs/a/train.log", consoleLog(6, 6, 2) + traceback(cudaError));
    QCOMPARE(viewing.stateAfter(1), "live");
    QCOMPARE(viewing.stateAfter(60), "crashed");
    QCOMPARE(causeOf(viewing.run())->detail, cudaError);
    QCOMPARE(viewing.run().metrics.size(), 1U);
}

void EndingsTest::aTracebackThatComesLaterInStandardErrorIsSeen()
{
    Viewing viewing(Files{{"slurm-1.out", consoleLog(1, 5, 2)}, {"slurm-1.err", "a warning\n"}});
    QCOMPARE(viewing.stateAfter(0), "live");
    viewing.storage.append("/runs/a/slurm-1.err", traceback(cudaError));
    QCOMPARE(viewing.stateAfter(1), "crashed");
}

STEPWATCH_TEST(EndingsTest)
#include "endings_test.moc"
