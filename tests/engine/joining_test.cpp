#include "stepwatch/engine/answers/list_answer.h"
#include "stepwatch/engine/loaded_request.h"
#include "stepwatch/export/selection.h"
#include "stepwatch/model/provenance.h"
#include "stepwatch/runs/merge/same_training.h"
#include "stepwatch/workspace/workspace_json.h"
#include "tests/formats/tracker_files.h"
#include "tests/record/record_fixtures.h"
#include "tests/support/made_runs.h"

#include <fmt/format.h>

#include <utime.h>

using namespace stepwatch;
using namespace stepwatch::testing;

class JoiningTest : public QObject {
    Q_OBJECT

private slots:
    void joinsOnlyOnEvidence_data();
    void joinsOnlyOnEvidence();
    void aLiveJoinHoldsUntilTheCurvesDiffer();
    void aSweepThatStartsAlikeIsPairedUp();
    void aTrainersFolderAndItsTrackerAreOneRun();
    void aNarrowedRequestGetsTheWholeRun();
    void whatWasNotedOnEitherPartSurvives();
    void aPersonSplitsAndJoins();
    void whatContradictsAJoinIsNamed();
    void aHydraConfigBelongsToTheRunsBelowIt();
};

namespace {

constexpr double joiningEpoch = 1.8e9;
constexpr double aDay = 86400;

double noisyLoss(int seed, Step step)
{
    return 2 + std::sin(static_cast<double>(step * 7 + Step{seed} * 1000)) + seed / 3e3;
}

/// What one tool has logged of a training that takes a step each second.
struct Logged {
    std::string id;
    std::string format;
    int seed = 1;
    double start = 0;
    Step last = 20;
    Step sharedUntil = 0; ///< Up to this step, every seed has the same values.
    std::string metric = "loss";
    Json config = Json::object();
    RunState state = RunState::Stopped;

    RunPtr snapshot() const
    {
        const bool isTimed = !isOneOf(format, {"csv", "trainer-state"});
        MetricTable table;
        for (Step step = 1; step <= last; ++step) {
            const double value = noisyLoss(step <= sharedUntil ? 0 : seed, step);
            table.add(metric, {step, format == "tensorboard" ? static_cast<float>(value) : value,
                               isTimed ? joiningEpoch + start + static_cast<double>(step) : notANumber});
        }
        Run run{.id = id, .name = id, .root = "/r", .path = "/r/" + id, .state = state, .metrics = table.snapshot()};
        run.modified = joiningEpoch + start + static_cast<double>(last);
        run.completeOutline();
        run.details = std::make_shared<const RunDetails>(RunDetails{.config = std::make_shared<const Json>(config)});
        run.sources = std::make_shared<const std::vector<SourceFile>>(std::vector<SourceFile>{{format, id}});
        return std::make_shared<const Run>(std::move(run));
    }
};

using Loggings = std::vector<Logged>;

/// Takes a RunSet through the round of a front end.
struct JoiningViewer {
    /// Returns the sources of each run, as in `a+b c`.
    QString take(const Loggings& logged = {})
    {
        RunSnapshots snapshots;
        for (const Logged& one : logged)
            snapshots[one.id] = one.snapshot();
        if (set.takeRead(snapshots, true))
            set.recognise(true);
        renames = set.followJoins(view).value_or(RunSet::Renames());
        set.pipeline()->ask(set.questionOf(view));
        set.takeOutcome(set.pipeline()->update());
        QStringList runs;
        for (const ListedRun& entry : set.entries())
            runs << QString::fromStdString(joined(transformed(*entry.run->sources, &SourceFile::path), "+"));
        runs.sort();
        return runs.join(' ');
    }

    void edit(const std::string& id, const std::function<void(RunNotes&)>& change)
    {
        const RunNotes before = notesOn(set.noteKeeper().notebook(), id);
        RunNotes after = before;
        change(after);
        const std::string key = set.noteKeeper().keyOf(id);
        set.noteKeeper().edit({{key, before}}, {{key, after}});
    }

    RunSet set;
    ViewSettings view;
    RunSet::Renames renames;
};

void setModified(const std::string& path, double seconds)
{
    const utimbuf times{static_cast<time_t>(seconds), static_cast<time_t>(seconds)};
    QCOMPARE(::utime(path.c_str(), &times), 0);
}

std::string eventsOfLoss(const std::string& name, Step last)
{
    std::string events = tfevents::opening();
    for (Step step = 1; step <= last; ++step)
        events += tfevents::scalarAt(joiningEpoch + static_cast<double>(step), step, name,
                                     static_cast<float>(noisyLoss(1, step)));
    return events;
}

Request requestOfFolder(const ScratchFolder& folder)
{
    Request request;
    request.paths = {folder.path()};
    return request;
}

} // namespace

Q_DECLARE_METATYPE(Loggings)

void JoiningTest::joinsOnlyOnEvidence_data()
{
    QTest::addColumn<Loggings>("logged");
    QTest::addColumn<QString>("expected");
    const Logged events{"a", "tensorboard"};
    const Json namesOut{{"output_dir", "./out"}};

    QTest::newRow("two loggers") << Loggings{events, {"b", "csv"}} << "a+b";
    QTest::newRow("three loggers") << Loggings{events, {"b", "csv"}, {"c", "wandb"}} << "a+c+b";
    QTest::newRow("under two names") << Loggings{events, {.id = "b", .format = "journal", .metric = "train/loss"}}
                                     << "b+a";
    QTest::newRow("another seed") << Loggings{events, {"b", "csv", 2}} << "a b";
    QTest::newRow("one tool twice") << Loggings{events, {"b", "tensorboard"}} << "a b";
    QTest::newRow("the same seed a minute later") << Loggings{events, {"b", "wandb", 1, 60}} << "a b";
    QTest::newRow("the same seed a day later, without times") << Loggings{events, {"b", "csv", 1, aDay}} << "a b";
    QTest::newRow("reruns pair up by time")
        << Loggings{events, {"b", "csv"}, {"c", "tensorboard", 1, 30}, {"d", "csv", 1, 30}} << "a+b c+d";
    QTest::newRow("reruns at one time cannot be told apart")
        << Loggings{events, {"b", "csv"}, {"c", "tensorboard"}, {"d", "csv"}} << "a b c d";
    QTest::newRow("trials that start alike")
        << Loggings{{"a", "tensorboard", 1, 0, 20, 18}, {"b", "csv", 2, 0, 20, 18}} << "a b";
    QTest::newRow("a trial that was stopped while it was alike")
        << Loggings{{"a", "tensorboard", 1, 0, 20, 5}, {"b", "csv", 2, 0, 5, 5}} << "a b";
    QTest::newRow("an equal schedule") << Loggings{{.id = "a", .format = "wandb", .metric = "lr"},
                                                   {.id = "b", .format = "csv", .metric = "lr"}}
                                       << "a b";
    QTest::newRow("another setting") << Loggings{{.id = "a", .format = "wandb", .config = {{"decay", 0.1}}},
                                                 {.id = "b", .format = "mlflow", .config = {{"decay", "0.2"}}}}
                                     << "a b";
    QTest::newRow("a named folder with an early checkpoint")
        << Loggings{{.id = "a", .format = "wandb", .last = 900, .config = namesOut},
                    {"out", "trainer-state", 1, 300, 2}}
        << "a+out";
    QTest::newRow("trainings that name one folder")
        << Loggings{{.id = "a", .format = "wandb", .seed = 2, .config = namesOut},
                    {.id = "b", .format = "wandb", .start = 100, .config = namesOut},
                    {.id = "c", .format = "wandb", .start = 200, .config = namesOut},
                    {"out", "trainer-state", 1, 200}}
        << "a b c+out";
}

void JoiningTest::joinsOnlyOnEvidence()
{
    QFETCH(Loggings, logged);
    QFETCH(QString, expected);
    QCOMPARE(JoiningViewer().take(logged), expected);
    for (int pass = 0; pass < 2; ++pass) {
        JoiningViewer viewer;
        for (const Logged& one : logged)
            viewer.take({one});
        QCOMPARE(viewer.take(), expected);
        std::ranges::reverse(logged);
    }
}

void JoiningTest::aLiveJoinHoldsUntilTheCurvesDiffer()
{
    JoiningViewer viewer;
    Logged events{.id = "a", .format = "tensorboard", .last = 4, .state = RunState::Live};
    Logged table{.id = "b", .format = "csv", .last = 4, .state = RunState::Live};
    QCOMPARE(viewer.take({events, table}), "a+b");
    for (events.last = 5; events.last < 900; events.last *= 2) {
        QCOMPARE(viewer.take({events}), "a+b");
        QCOMPARE(viewer.set.find("a")->run->lastStep, events.last);
    }
    table.state = RunState::Stalled;
    QCOMPARE(viewer.take({table}), "a+b");
    QCOMPARE(viewer.set.find("a")->run->state, RunState::Live);
    QCOMPARE(viewer.take({{.id = "c", .format = "csv", .last = 4, .state = RunState::Live}}), "a+b c");
    table.seed = 2;
    QCOMPARE(viewer.take({table}), "a+c b");
}

void JoiningTest::aSweepThatStartsAlikeIsPairedUp()
{
    Loggings logged;
    QStringList expected;
    for (int seed = 100; seed < 300; ++seed) {
        logged.push_back({fmt::format("a{}", seed), "tensorboard", seed, 0, 30, 20});
        logged.push_back({fmt::format("b{}", seed), "csv", seed, 0, 30, 20});
        expected << QString("a%1+b%1").arg(seed);
    }
    QCOMPARE(JoiningViewer().take(logged), expected.join(' '));
}

void JoiningTest::aTrainersFolderAndItsTrackerAreOneRun()
{
    const auto lossAt = [](Step step) { return fmt::format("{:.4f}", noisyLoss(1, step)); };
    const auto row = [&](Step step) { return wandb::history(step, wandb::item({"train/loss"}, lossAt(step))); };
    Json history = Json::array();
    for (Step step = 1; step <= 3; ++step)
        history.push_back({{"step", step}, {"loss", std::stod(lossAt(step))}, {"epoch", step}});
    const ScratchFolder folder;
    folder.write("out/big/trainer_state.json", Json{{"log_history", history}}.dump());
    folder.write("wandb/offline-run-1-x/run-x.wandb",
                 wandb::file({wandb::run("x", "brave-fox", wandb::item({"output_dir"}, "\"out/big\"")), row(1), row(2),
                              row(3), row(4), wandb::exitWith(1)}));
    folder.write("wandb/offline-run-2-y/run-y.wandb", wandb::file({wandb::run("y", "other"), row(9)}));

    const LoadedRequest input = LoadedRequest::of(requestOfFolder(folder));
    QCOMPARE(joined(transformed(input.runs, &Run::name), " "), "out/big wandb/other");
    const Run& run = *input.runs.front();
    QCOMPARE(joined(transformed(run.metrics, &MetricHistory::name), " "), "epoch train/loss");
    QCOMPARE(run.state, RunState::Crashed);
    QVERIFY(run.config().contains("output_dir"));
    const std::vector<SourceAnswer> sources = ListAnswer::explained(input).sources.front();
    QCOMPARE(sources.at(0).summary(), "4 numbers: 4 on curves");
    QCOMPARE(sources.at(1).summary(), "6 numbers: 3 on curves, 3 repeated");
    QCOMPARE(sources.at(0).file.joinedBecause, "the setting 'output_dir' of one names the other's folder");

    // What was written for the trainer's own name still works.
    Request request = requestOfFolder(folder);
    QVERIFY(request.addDerived("twice=2 * loss"));
    QCOMPARE(LoadedRequest::of(request).runs.front()->find("twice")->points.size(), 4);
    QVERIFY(input.findMetric("loss"));
    const Selection selection(input.runs, {.metrics = {"loss"}});
    QCOMPARE(joined(transformed(selection.runs.front().metrics, &MetricHistory::name), " "), "loss");
    QVERIFY(request.addAlias("loss=train/loss"));
    QCOMPARE(joined(transformed(LoadedRequest::of(request).runs.front()->metrics, &MetricHistory::name), " "),
             "epoch loss twice");
}

void JoiningTest::aNarrowedRequestGetsTheWholeRun()
{
    constexpr Step last = 5000;
    std::string table = "step,loss,lr\n";
    for (Step step = 1; step <= last; ++step)
        table += fmt::format("{},{},0.1\n", step, noisyLoss(1, step));
    const ScratchFolder folder;
    folder.write("csv/version_0/metrics.csv", table);
    setModified(folder.path("csv/version_0/metrics.csv"), joiningEpoch + last);
    folder.write("tb/version_0/events.out.tfevents.1.host", eventsOfLoss("loss", last));

    Request request = requestOfFolder(folder);
    request.runs = {"tb/version_0"};
    request.wantsMetric = [](std::string_view name) { return name == "lr"; };
    const LoadedRequest input = LoadedRequest::of(request);
    QCOMPARE(input.runs.size(), 1U);
    QVERIFY(input.runs.front()->find("lr"));
    QCOMPARE(input.runs.front()->find("lr")->points.size(), std::size_t{last});
}

void JoiningTest::whatWasNotedOnEitherPartSurvives()
{
    Workspace stored;
    stored.runs = {{"a", {false, nthColour(1)}}, {"b", {true, 0x123456}}};
    stored.panels.selection = {"b"};
    JoiningViewer viewer;
    viewer.view.plot.baseline = "b";
    viewer.set.adopt(stored);
    viewer.set.noteKeeper().merge(undatedRecords(
        {{"a", {.text = "first", .archived = true}}, {"b", {.name = "best", .tags = {"keep"}, .text = "second"}}}));
    QCOMPARE(viewer.take({{"a", "tensorboard"}, {"b", "csv"}}), "a+b");

    const auto notes = [&] { return notesOn(viewer.set.noteKeeper().notebook(), "a"); };
    QCOMPARE(notes(), (RunNotes{.name = "best", .tags = {"keep"}, .text = "second\nfirst"}));
    QCOMPARE(viewer.set.choiceFor("a"), (RunChoice{true, 0x123456}));
    QCOMPARE(viewer.set.selection(), std::vector<std::string>{"a"});
    QCOMPARE(viewer.renames.at(0), (std::pair<std::string, std::string>("b", "a")));

    viewer.edit("a", [](RunNotes& edited) { edited = {.text = "third", .archived = true}; });
    viewer.set.choices().set("a", {false, nthColour(2)});
    viewer.take({{"c", "csv", 2}});
    QCOMPARE(notes(), (RunNotes{.text = "third", .archived = true}));
    QCOMPARE(viewer.set.choiceFor("a"), (RunChoice{false, nthColour(2)}));
}

void JoiningTest::whatContradictsAJoinIsNamed()
{
    const auto against = [](const Logged& other) {
        const Logged table{.id = "a", .format = "csv", .config = {{"lr", 0.01}, {"amp", true}, {"width", 8}}};
        return joined(contradictionsAmong(std::vector{table.snapshot(), other.snapshot()}), "; ");
    };
    QCOMPARE(against({.id = "b", .format = "tensorboard", .config = {{"lr", "0.01"}, {"amp", "True"}}}), "");
    QCOMPARE(against({.id = "b", .format = "tensorboard", .seed = 2, .config = {{"lr", 0.03}}}),
             "loss has different values at the same steps; lr is 0.01 in one and 0.03 in another");
}

void JoiningTest::aPersonSplitsAndJoins()
{
    const Loggings logged{{"/a", "tensorboard"}, {"/b", "csv"}, {"/c", "wandb", 2}};
    JoiningViewer viewer;
    const auto say = [&](const std::string& id, const std::string& training) {
        viewer.edit(id, [&](RunNotes& notes) { notes.training = training; });
    };
    QCOMPARE(viewer.take(logged), "/a+/b /c");
    say("/a", "one");
    say("/b", "two");
    QCOMPARE(viewer.take(), "/a /b /c");
    say("/c", "two");
    QCOMPARE(viewer.take(), "/a /c+/b");

    const auto samePath = [](const std::string& path) { return path; };
    JoiningViewer later;
    later.set.noteKeeper().merge(
        workspaceIn(workspaceJson(viewer.set.workspace({}, false), samePath), samePath).value().notes);
    QCOMPARE(later.take(logged), "/a /c+/b");

    for (const Logged& one : logged)
        say(one.id, "");
    QCOMPARE(viewer.take(), "/a+/b /c");
}

void JoiningTest::aHydraConfigBelongsToTheRunsBelowIt()
{
    const ScratchFolder folder;
    folder.write("job/.hydra/config.yaml", "width: 64\n");
    folder.write("job/.hydra/overrides.yaml", "- width=64\n");
    folder.write("job/train.log", "Traceback (most recent call last):\n  File \"a.py\", line 1\nValueError: no\n");
    for (const char* run : {"job/tb/version_0", "job/tb/version_1", "job/tb/older", "other/tb"})
        folder.write(joinPath(run, "events.out.tfevents.1.host"), eventsOfLoss("loss", 3));
    setModified(folder.path("job/tb/older/events.out.tfevents.1.host"), 1e9);

    QStringList runs;
    for (const RunPtr& run : LoadedRequest::of(requestOfFolder(folder)).runs) {
        const ProvenancePtr launch = latestLaunchOf(*run);
        runs << QString::fromStdString(fmt::format("{} {} {}{}", run->name, run->config().dump(),
                                                   launch ? joined(launch->command, " ") : "-",
                                                   run->state == RunState::Crashed ? " crashed" : ""));
    }
    QCOMPARE(runs, QStringList({"job/tb/older {} -", "job/tb/version_0 {\"width\":64} width=64 crashed",
                                "job/tb/version_1 {\"width\":64} width=64 crashed", "other/tb {} -"}));
}

STEPWATCH_TEST(JoiningTest)
#include "joining_test.moc"
