#include "stepwatch/analysis/incidents.h"
#include "stepwatch/analysis/rank_stacks.h"
#include "stepwatch/control/recorder_status.h"
#include "stepwatch/model/end_cause.h"
#include "tests/runs/viewing.h"
#include "tests/support/test_registry.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <filesystem>
#include <fstream>

using namespace stepwatch;
using namespace stepwatch::testing;

class RankVerdictsTest : public QObject {
    Q_OBJECT

private slots:
    void saysWhereTheRanksHang_data();
    void saysWhereTheRanksHang();
    void namesTheFirstFailure_data();
    void namesTheFirstFailure();
    void aStallIsNewsAgainWhenItsStacksArrive();
    void aCrashIsAnnouncedOnceTheRanksHaveEnded();
    void aNewerOrBrokenFileIsAProblemAndTheRestShows();
    void readsTheFrozenSample();
};

namespace {

const std::string peerLost = "RuntimeError: [/build/third_party/gloo/gloo/transport/tcp/pair.cc:547] Connection closed "
                             "by peer [127.0.0.1]:4242";
const std::string gloosTimeout = "RuntimeError: [/build/gloo/transport/tcp/unbound_buffer.cc:78] Timed out waiting";

/// Frames as a rank's file has them, most recent call first.
const std::string inAllReduce =
    "  File \"/env/lib/python3.12/site-packages/torch/distributed/distributed_c10d.py\", line 3014 in all_reduce\n"
    "  File \"/home/ada/train.py\", line 41 in step\n";
const std::string inLoader =
    "  File \"/home/ada/data.py\", line 12 in __getitem__\n"
    "  File \"/env/lib/python3.12/site-packages/torch/utils/data/dataloader.py\", line 741 in __next__\n"
    "  File \"/home/ada/train.py\", line 39 in step\n";
const std::string inOwnCode = "  File \"/home/ada/train.py\", line 7 in prepare\n";

Files::value_type rankFile(int rank, const std::string& body, const Json& changes = Json::object())
{
    Json header{{"format", "stepwatch.rank"},
                {"version", 1},
                {"launch", 1},
                {"rank", rank},
                {"world_size", 3},
                {"certainty", 2},
                {"thread", "0x2a"},
                {"stalled_at_step", 5}};
    header.update(changes);
    const std::string text = header.dump() + "\n" + body;
    return {fmt::format(".stepwatch/stacks/launch-1-rank-{}-{:x}.txt", rank, stableHash(text)), text};
}

std::string stalledAt(const std::string& frames)
{
    return "Stalled (most recent call first):\n" + frames;
}

std::string terminatedAt(const std::string& frames)
{
    return "Stack (most recent call first):\n" + frames;
}

Files::value_type raised(int rank, double time, const std::string& error, const std::string& frames = inAllReduce)
{
    return rankFile(rank, "Exception (most recent call first):\n" + frames + error + "\n", {{"failed", time}});
}

std::string allThreads(const std::string& heading, const std::string& frames)
{
    return heading + "\nThread 0x07 (most recent call first):\n  File \"/lib/python3.12/queue.py\", line 1 in get\n\n" +
           "Thread 0x2a (most recent call first):\n" + frames;
}

std::string statusAfter(double secondsSinceStep, bool ended = false)
{
    RecorderStatus status;
    status.launch = 1;
    status.lastStep = 5;
    status.secondsSinceStep = secondsSinceStep;
    status.ended = ended;
    return status.text();
}

/// A recorded run of five steps. With `how`, it has ended.
Files recordedJob(Files ranks, double secondsSinceStep, const std::string& how = {}, const std::string& reason = {})
{
    const Json ending{{"event", "ended"}, {"how", how}, {"reason", reason}};
    ranks[firstLaunch] = journal(1, 5, 2) + (how.empty() ? "" : ending.dump() + "\n");
    ranks[".stepwatch/status.json"] = statusAfter(secondsSinceStep, !how.empty());
    return ranks;
}

std::string loggedTraceback(const std::string& prefix, int line, const std::string& error)
{
    return fmt::format("{0}Traceback (most recent call last):\n{0}  File \"/home/ada/train.py\", line {1}, in step\n"
                       "{0}    work()\n{0}{2}\n",
                       prefix, line, error);
}

std::string summaryEntry(int rank, int status)
{
    return fmt::format("[0]:\n  rank      : {0} (local_rank: {0})\n  exitcode  : {1} (pid: 10{0})\n", rank, status);
}

std::string torchrunSummary(const std::string& others, const std::string& root)
{
    return loggedTraceback("", 1, "torch.distributed.elastic.multiprocessing.errors.ChildFailedError: ") +
           "train.py FAILED\nFailures:\n" + others + "Root Cause (first observed failure):\n" + root;
}

Run withIncidents(Run run)
{
    run.incidents = std::make_shared<const std::vector<Incident>>(IncidentTracker().update(run));
    return run;
}

/// The last incident's kind and detail, and the ranks and the innermost frame of each of its stacks.
QString verdictOn(const Run& run)
{
    const std::vector<Incident> incidents = IncidentTracker().update(run);
    if (incidents.empty())
        return "none";
    std::string text = fmt::format("{}: {}", incidentKindName(incidents.back().kind), incidents.back().detail);
    for (const StackGroup& group : incidents.back().stacks)
        text += fmt::format(" | {} {}", fmt::join(group.ranks, ","), fileNameOf(group.frames.back()));
    return QString::fromStdString(text);
}

const std::string noStacks = "stalled: no new step for much longer than its own pace";

} // namespace

void RankVerdictsTest::saysWhereTheRanksHang_data()
{
    QTest::addColumn<Files>("files");
    QTest::addColumn<QString>("expected");
    const auto row = [](const char* behaviour, const Files& files, const std::string& expected) {
        QTest::newRow(behaviour) << files << QString::fromStdString(expected);
    };
    const auto waiting = [](int rank, const Json& changes = Json::object()) {
        return rankFile(rank, stalledAt(inAllReduce), changes);
    };
    const Files hung{waiting(0), waiting(2), rankFile(1, stalledAt(inLoader))};
    const std::string stacks = " | 1 data.py:12 in __getitem__ | 0,2 distributed_c10d.py:3014 in all_reduce";
    const std::string present = "stalled: rank 1 is in the data loader (data.py:12 in __getitem__); 2 ranks wait in "
                                "all_reduce (train.py:41 in step)" +
                                stacks;
    const std::string past = "it had hung: rank 1 was in the data loader (data.py:12 in __getitem__); 2 ranks waited "
                             "in all_reduce (train.py:41 in step)" +
                             stacks;
    row("the odd rank comes first", recordedJob(hung, 60), present);
    row("a held GIL",
        recordedJob({waiting(0), waiting(2), rankFile(1, allThreads("", inLoader), {{"stalled_at_step", nullptr}})},
                    60),
        present);
    const auto endedAtStart = [](double seconds) {
        RecorderStatus status;
        status.launch = 1;
        status.secondsSinceStep = seconds;
        status.ended = true;
        return Files{{firstLaunch, journal(1, 0, 2) + R"({"event": "ended", "how": "stopped", "reason": "signal 15"})"
                                                      "\n"},
                     {".stepwatch/status.json", status.text()},
                     rankFile(0, stalledAt(inOwnCode), {{"world_size", 1}, {"stalled_at_step", nullptr}})};
    };
    row("ended while stuck before the first step", endedAtStart(200),
        "stalled: signal 15; it had logged no step: the trainer was at train.py:7 in prepare | 0 train.py:7 in "
        "prepare");
    row("ended soon after its start", endedAtStart(20), "none");
    Files withLauncher = hung;
    withLauncher.insert(rankFile(0, stalledAt(inOwnCode), {{"certainty", 0}, {"world_size", 1}}));
    row("a launcher is no rank", recordedJob(withLauncher, 60), present);
    row("of two ranks, the one that does not wait is odd",
        recordedJob({waiting(0, {{"world_size", 2}}), rankFile(1, stalledAt(inOwnCode), {{"world_size", 2}})}, 60),
        "stalled: rank 1 is at train.py:7 in prepare; rank 0 waits in all_reduce (train.py:41 in step) | 1 train.py:7 "
        "in prepare | 0 distributed_c10d.py:3014 in all_reduce");
    row("ranks with no stack", recordedJob({waiting(0, {{"world_size", 6}}), waiting(2), rankFile(1, "")}, 60),
        "stalled: rank 1 left no stack, and may be dead; 2 ranks wait in all_reduce (train.py:41 in step); ranks 3-5 "
        "left no stack | 0,2 distributed_c10d.py:3014 in all_reduce");
    row("one process", recordedJob({rankFile(0, stalledAt(inOwnCode), {{"world_size", 1}})}, 60),
        "stalled: the trainer is at train.py:7 in prepare | 0 train.py:7 in prepare");
    row("a run that is only slow", recordedJob(hung, 20), "none");
    row("an earlier stall's", recordedJob({waiting(0, {{"stalled_at_step", 3}})}, 60), noStacks);
    row("an earlier launch's", recordedJob({waiting(0, {{"launch", 0}})}, 60), noStacks);
    row("before the launcher's restart", recordedJob({waiting(0), rankFile(1, "", {{"restart", 1}})}, 60), noStacks);
    row("a finished run", recordedJob(hung, 60, "finished"), "none");
    row("killed while only slow", recordedJob(hung, 20, "crashed", "signal 9"), "crashed: signal 9");
    row("hung, and then out of time", recordedJob(hung, 600, "stopped", "time limit"), "stalled: time limit; " + past);
    row("a collective's short timeout",
        recordedJob({raised(0, 9, peerLost), raised(2, 8, gloosTimeout), rankFile(1, terminatedAt(inLoader))}, 10,
                    "crashed", peerLost),
        "crashed: RuntimeError: [gloo] Timed out waiting (rank 2 failed first); " + past);
    const std::string aborted = stalledAt(inAllReduce) + allThreads("Fatal Python error: Aborted\n", inAllReduce);
    row("NCCL's abort",
        recordedJob({rankFile(0, aborted), waiting(2), rankFile(1, stalledAt(inLoader))}, 600, "crashed",
                    "Watchdog caught collective operation timeout"),
        "crashed: Watchdog caught collective operation timeout (rank 0 failed first); " + past);
}

void RankVerdictsTest::saysWhereTheRanksHang()
{
    QFETCH(Files, files);
    Viewing viewing(files);
    viewing.poll();
    QCOMPARE(viewing.problems, "");
    QTEST(verdictOn(viewing.run()), "expected");
}

void RankVerdictsTest::namesTheFirstFailure_data()
{
    QTest::addColumn<Files>("files");
    QTest::addColumn<QString>("cause");
    QTest::addColumn<QString>("expected");
    const auto row = [](const char* behaviour, const Files& files, const char* cause, const std::string& expected) {
        QTest::newRow(behaviour) << files << QString(cause) << QString::fromStdString("crashed: " + expected);
    };
    const auto crashed = [](const Files& ranks, const std::string& reason) {
        return recordedJob(ranks, 1, "crashed", reason);
    };
    const auto bereft = raised(0, 1, peerLost);
    const auto terminated = rankFile(2, terminatedAt(inAllReduce));
    const auto faulty = raised(1, 2, "ValueError: password=hunter2hunter2", inOwnCode);
    const std::string fault = "ValueError: password=[redacted] (rank 1 failed first) | 1 train.py:7 in prepare";
    row("a lost peer is a consequence, however early", crashed({bereft, faulty, terminated}, peerLost), "exception",
        fault);
    row("the earlier of two", crashed({raised(0, 3, "KeyError: 1"), faulty}, "KeyError: 1"), "exception", fault);
    row("rank 0 obeyed the launcher", recordedJob({faulty, terminated}, 1, "stopped", "exit status 143"), "exception",
        fault);
    row("the recorder's rank still waits", recordedJob({faulty, rankFile(0, stalledAt(inAllReduce))}, 60), "exception",
        fault);
    row("a message that the rank could not keep",
        crashed({raised(1, 2, "MemoryError", inOwnCode)}, "MemoryError: 8 GiB"), "out-of-memory",
        "MemoryError: 8 GiB (rank 1 failed first) | 1 train.py:7 in prepare");
    row("a fatal signal",
        crashed({bereft, rankFile(1, allThreads("Fatal Python error: Segmentation fault\n", inOwnCode))}, peerLost),
        "signal", "killed by SIGSEGV (rank 1 failed first) | 1 train.py:7 in prepare");
    row("the rank that left no word", crashed({bereft, rankFile(1, ""), terminated}, peerLost), "signal",
        "gone with no word, as when killed by SIGKILL (rank 1 failed first)");
    row("the OOM killer", crashed({bereft, rankFile(1, ""), terminated}, "out of memory: at 1 GiB; " + peerLost),
        "out-of-memory", "out of memory: at 1 GiB (rank 1 failed first)");
    row("a rank that exited", crashed({bereft, terminated}, peerLost), "exception",
        "exited while other ranks still needed it (rank 1 failed first)");
    row("all were killed at once", crashed({rankFile(0, ""), rankFile(1, "")}, "signal 9"), "signal", "signal 9");
    row("a node's failure stands", crashed({bereft, rankFile(1, "")}, "node failure"), "node-failure", "node failure");

    const std::string start = consoleLog(1, 5, 2);
    const auto log = [&](const char* behaviour, const std::string& end, const char* cause, const char* expected) {
        row(behaviour, {{"train.log", start + end}}, cause, expected);
    };
    const std::string lost = loggedTraceback("[rank0]: ", 41, peerLost);
    const std::string own = loggedTraceback("[rank3]: ", 7, "ValueError: bad");
    const char* const third = "ValueError: bad (rank 3 failed first) | 3 train.py:7 in step";
    log("a log", lost + own + torchrunSummary(summaryEntry(3, 1), summaryEntry(0, 1)), "exception", third);
    std::string mixed;
    for (std::size_t i = 0; i < 4; ++i)
        mixed += fmt::format("{}\n{}\n", split(lost, '\n')[i], split(own, '\n')[i]);
    log("interleaved lines", mixed, "exception", third);
    log("an earlier one that was survived",
        loggedTraceback("[rank1]: ", 2, "OSError: busy") + consoleLog(6, 7, 2) + own, "exception", third);
    log("a thread's", "[rank1]: Exception in thread A:\n" + loggedTraceback("[rank1]: ", 2, "OSError: busy") + own,
        "exception", third);
    log("the launcher says whose", loggedTraceback("", 7, "ValueError: bad") + torchrunSummary("", summaryEntry(3, 1)),
        "exception", third);
    log("a loader's worker",
        loggedTraceback("[rank3]: ", 39, "ValueError: Caught ValueError in DataLoader worker process 0.") +
            "[rank3]: Original " + own.substr(9),
        "exception", third);
    log("SIGKILL, but not the launcher's own",
        lost + "W api.py:1] Sending process 102 closing signal SIGTERM\n" +
            torchrunSummary(summaryEntry(2, -9) + summaryEntry(1, -9), summaryEntry(0, 1)),
        "signal", "killed by SIGKILL (rank 1 failed first)");
    log("NCCL's watchdog",
        "[rank2]:[E ProcessGroupNCCL.cpp:6] [Rank 2] Watchdog caught collective operation timeout: ALLREDUCE\n" +
            torchrunSummary("", summaryEntry(2, -6)),
        "collective-timeout", "Watchdog caught collective operation timeout: ALLREDUCE (rank 2 failed first)");
    log("one process", loggedTraceback("", 7, "ValueError: bad"), "exception",
        "ValueError: bad | 0 train.py:7 in step");
    std::string crowd = own;
    for (int rank = 4; rank < 400; ++rank)
        crowd += loggedTraceback(fmt::format("[rank{}]: ", rank), 41, peerLost);
    row("far up in standard error", {{"slurm-1.out", start}, {"slurm-1.err", crowd}}, "exception", third);
}

void RankVerdictsTest::namesTheFirstFailure()
{
    QFETCH(Files, files);
    Viewing viewing(files);
    viewing.poll();
    QTEST(verdictOn(viewing.run()), "expected");
    QTEST(QString(causeKindName(causeOf(viewing.run())->kind).data()), "cause");
}

void RankVerdictsTest::aStallIsNewsAgainWhenItsStacksArrive()
{
    Viewing viewing(recordedJob({}, 60));
    viewing.poll();
    const Run bare = withIncidents(viewing.run());
    const auto [name, text] = rankFile(1, stalledAt(inLoader));
    viewing.storage.write("/runs/a/" + name, text);
    viewing.poll(1);
    const Run told = withIncidents(viewing.run());
    const std::vector<Incident> news = newFaults(bare, told);
    QCOMPARE(news.size(), 1U);
    QCOMPARE(stacksJson(news[0]).dump(),
             R"([{"ranks":[1],"frames":["train.py:39 in step","torch/utils/data/dataloader.py:741 in __next__",)"
             R"("data.py:12 in __getitem__"]}])");
    QVERIFY(newFaults(told, told).empty());

    viewing.storage.write("/runs/a/.stepwatch/status.json", statusAfter(0));
    viewing.poll(1);
    QCOMPARE(verdictOn(viewing.run()), "none");
}

void RankVerdictsTest::aCrashIsAnnouncedOnceTheRanksHaveEnded()
{
    const Files ranks{raised(0, 1, peerLost), rankFile(1, ""), rankFile(2, "")};
    Viewing viewing(recordedJob(ranks, 1));
    QCOMPARE(viewing.stateAfter(0), "live");
    for (const auto& [name, text] : recordedJob({}, 1, "crashed", peerLost))
        viewing.storage.write("/runs/a/" + name, text);
    QCOMPARE(viewing.stateAfter(1), "live");
    viewing.storage.append("/runs/a/" + rankFile(2, "").first, terminatedAt(inAllReduce));
    QCOMPARE(viewing.stateAfter(6), "crashed");
    QVERIFY(verdictOn(viewing.run()).endsWith("(rank 1 failed first)"));
}

void RankVerdictsTest::aNewerOrBrokenFileIsAProblemAndTheRestShows()
{
    Viewing viewing(recordedJob(
        {rankFile(0, stalledAt(inOwnCode)), rankFile(1, "", {{"version", 2}}), rankFile(2, "", {{"world_size", -4}})},
        60));
    viewing.poll();
    QVERIFY2(viewing.problems.contains("rank-1-") && viewing.problems.contains("world_size"),
             qPrintable(viewing.problems));
    QVERIFY(verdictOn(viewing.run()).startsWith("stalled: rank 0 is at train.py:7"));
}

void RankVerdictsTest::readsTheFrozenSample()
{
    const std::filesystem::path sample = STEPWATCH_SOURCE_DIR "/tests/data/record/version-1-stacks";
    Files files;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(sample)) {
        if (std::ifstream file(entry.path()); entry.is_regular_file())
            files[entry.path().lexically_relative(sample)].assign(std::istreambuf_iterator<char>(file), {});
    }
    Viewing viewing(files);
    viewing.poll();
    QCOMPARE(viewing.problems, "");
    QCOMPARE(verdictOn(viewing.run()),
             "crashed: RuntimeError: [gloo] Timed out waiting 40000ms for recv operation to complete (rank 0 failed "
             "first); it had hung: rank 1 was in the data loader (train.py:56 in train); 2 ranks waited in all_reduce "
             "(train.py:64 in train) | 1 selectors.py:415 in select | 0,2 distributed_c10d.py:3014 in all_reduce");
}

STEPWATCH_TEST(RankVerdictsTest)
#include "rank_verdicts_test.moc"
