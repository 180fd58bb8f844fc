#include "stepwatch/base/os/platform.h"
#include "stepwatch/engine/requested_runs.h"
#include "stepwatch/runs/library.h"
#include "stepwatch/workspace/kept_views.h"
#include "stepwatch/workspace/note_keeper.h"
#include "tests/formats/tracker_files.h"
#include "tests/support/files.h"
#include "tests/support/test_registry.h"

using namespace stepwatch;
using namespace stepwatch::testing;

namespace {

/// Shell functions that print the steps from $1 to $2 of a training with the seed $3, each in its own format.
/// `timed` starts at the second $4.
const std::string trainers = R"sh(
train() { seq "$2" "$3" | awk -v f="$1" -v seed="${4:-1}" -v t="${5:-0}" \
    '{ printf f "\n", $1, 9 / (1 + $1) + ($1 > 1) * seed / 7, 1800000000 + t + $1 }'; }
jsonl() { train '{"step": %d, "loss": %.4f}' "$@"; }
timed() { train '{"step": %d, "loss": %.4f, "timestamp": %d}' "$@"; }
csv() { echo step,loss; train '%d,%.4f' "$@"; }
console() { train 'step: %d | loss: %.2f' "$@"; }
journal() { echo '{"format": "stepwatch.journal", "version": 1}'; train '{"step": %d, "metrics": {"loss": %.4f}}' "$@"; }
put() { mkdir -p "$(dirname "$1")"; cat > "$1"; }
)sh";

/// A folder of runs, and a user who opens it now and then and keeps notes in a file.
class Visits {
public:
    explicit Visits(bool isRemote = false) : m_isRemote(isRemote) {}

    bool shell(const QString& commands) const
    {
        const std::string script = "cd '" + folder.path() + "'" + trainers + commands.toStdString();
        return runCommand("/bin/sh", {"-ec", script}).status == 0;
    }

    /// A remote run has an address for an id, and no identity that outlasts a rename.
    OpenRuns load(const std::string& root) const
    {
        OpenRuns runs;
        for (const RunPtr& loaded : loadRuns(std::vector{folder.path(root)}).runs) {
            Run run = *loaded;
            run.id = m_isRemote ? "ssh://cluster" + run.id : run.id;
            runs[run.id] = std::make_shared<const Run>(run);
        }
        return runs;
    }

    /// Writes `text` on the run with that name, if one is given. Returns what the runs then show, as in `a=bad`.
    QString open(const std::string& root, const std::string& name = {}, const std::string& text = {}) const
    {
        const KeptViews kept(folder.path("settings"));
        const OpenRuns runs = load(root);
        NoteKeeper keeper(runs);
        keeper.merge(kept.exchangeNotes({}).value());
        keeper.match(true);
        QStringList shown;
        for (const auto& [id, run] : runs) {
            if (run->name == name) {
                const std::string key = keeper.keyOf(id);
                keeper.edit({{key, notesOn(keeper.notebook(), id)}}, {{key, {.text = text}}});
            }
            if (keeper.notebook().contains(id))
                shown << QString::fromStdString(run->name + "=" + keeper.notebook().at(id).text);
        }
        shown.sort();
        return kept.exchangeNotes(keeper.records()) && !runs.empty() ? shown.join(' ') : "failed";
    }

    ScratchFolder folder;

private:
    bool m_isRemote;
};

/// The workspace as a command sees it once these runs are loaded.
Workspace withPresentIds(const Workspace& saved, const OpenRuns& runs)
{
    RequestedRuns requested({.workspace = saved});
    requested.take({runs.begin(), runs.end()}, true);
    return requested.show(requested.view(), false).workspace(requested.view(), true);
}

} // namespace

class RecognitionTest : public QObject {
    Q_OBJECT

private slots:

    void aNoteStaysWithItsRun_data()
    {
        QTest::addColumn<bool>("isRemote");
        QTest::addColumn<QString>("before");
        QTest::addColumn<QString>("change");
        QTest::addColumn<QString>("root");
        QTest::addColumn<QString>("expected");
        const auto add = [](const QString& name, const QString& before, const QString& change, const QString& expected,
                            const QString& root = "r") {
            QTest::addRow("%s", qPrintable(name)) << false << before << change << root << expected;
            QTest::addRow("%s, on a host", qPrintable(name)) << true << before << change << root << expected;
        };
        for (const auto& [format, file] : {std::pair("jsonl", "log.jsonl"),
                                           {"timed", "log.jsonl"},
                                           {"csv", "log.csv"},
                                           {"console", "train.log"},
                                           {"journal", ".stepwatch/launch-1.jsonl"}}) {
            const auto train = [&, f = format, n = file](const char* folder, const char* arguments) {
                return QString("%1 %2 | put %3/%4; ").arg(f, arguments, folder, n);
            };
            const QString a = train("r/a", "1 40");
            const QString in = QString(" (%1)").arg(format);
            add("it grows" + in, a, train("r/a", "1 90"), "a=bad");
            add("it grows and is renamed" + in, a, train("r/a", "1 90") + "mv r/a r/z", "z=bad");
            add("a new run takes its path" + in, a, "mv r/a r/old; " + train("r/a", "1 40 2 77"), "old=bad");
            add("it is deleted for a new run" + in, a, "rm -r r/a; " + train("r/a", "1 3 1 77"), "");
            add("it is overwritten" + in, a, train("r/a", "1 40 2 77"), "");
            add("the root is moved" + in, a + train("r/b", "1 40 2"), "mv r s", "a=bad", "s");
            add("the root is copied" + in, a + train("r/b", "1 40 2"), "cp -r r s", "a=bad", "s");
        }
        const QString a = "jsonl 1 40 | put r/a/log.jsonl; ";
        const QString alike = a + "jsonl 1 40 | put r/b/log.jsonl; ";
        add("a resume rolls it all back, and it moves", a, "jsonl 1 60 2 >> r/a/log.jsonl; mv r/a r/z", "z=bad");
        add("a resume cuts its log", a, "(jsonl 1 30; jsonl 31 60 2) > r/a/log.jsonl", "a=bad");
        const QString configured = a + "echo '{\"lr\": 1}' > r/a/config.json; ";
        add("its log is cut back", a, "jsonl 1 15 > r/a/log.jsonl", "a=bad");
        add("its log is cut to the start, and its config stays", configured, "jsonl 1 2 > r/a/log.jsonl", "a=bad");
        const auto launch = [](int number, const char* arguments, int rate) {
            return QString(R"((echo '{"format": "stepwatch.journal", "version": 1, "config": {"lr": %1}}'; )"
                           R"(train '{"step": %d, "metrics": {"loss": %.4f}, "time": %d}' %2) | )"
                           "put r/a/.stepwatch/launch-%3.jsonl")
                .arg(rate)
                .arg(arguments)
                .arg(number);
        };
        add("a launch starts again with the same config", launch(1, "1 40", 1), launch(2, "1 20 2 77", 1), "a=bad");
        add("a launch starts again with another config", launch(1, "1 40", 1), launch(2, "1 20 2 77", 2), "");
        add("a launch resumes with another config", launch(1, "1 40", 1), launch(2, "5 20 2 77", 2), "a=bad");
        add("a resume overwrites its log", a, "jsonl 31 60 2 > r/a/log.jsonl", "a=bad");
        add("a resume changes its config", a + "echo '{\"steps\": 40}' > r/a/config.json",
            "jsonl 41 60 >> r/a/log.jsonl; echo '{\"steps\": 60}' > r/a/config.json", "a=bad");
        add("a better source appears", "console 1 40 | put r/a/train.log",
            "journal 1 50 | put r/a/.stepwatch/launch-1.jsonl", "a=bad");
        add("it is read in another time zone", "timed 1 40 | put r/a/log.jsonl",
            "timed 1 40 1 19800 | put s/a/log.jsonl", "a=bad", "s");
        add("a rerun with the same seed has other times", "timed 1 40 | put r/a/log.jsonl",
            "timed 1 40 1 77 > r/a/log.jsonl", "");
        add("two runs swap paths", a + "jsonl 1 40 2 | put r/b/log.jsonl", "mv r/a t; mv r/b r/a; mv t r/b", "b=bad");
        add("two runs start alike", alike, "jsonl 41 60 2 >> r/b/log.jsonl", "a=bad");
        add("their root is copied", alike, "cp -r r s", "a=bad", "s");
        add("the other is opened alone", alike, "", "", "r/b");
        add("the noted one is deleted", alike, "rm -r r/a", "");
        add("a later run shares its only point", "jsonl 1 1 | put r/a/log.jsonl",
            "rm -r r/a; jsonl 1 40 2 | put r/b/log.jsonl", "");
        add("a later run differs only in its config", a + "echo '{\"lr\": 1}' > r/a/config.json",
            "cp -r r/a r/b; rm -r r/a; echo '{\"lr\": 2}' > r/b/config.json", "");
        add("a loose file gives way to a new one", "csv 1 40 | put r/a.csv; csv 1 40 2 > r/b.csv",
            "mv r/a.csv r/old.csv; csv 1 40 3 > r/a.csv", "old=bad");
        add("it gains a neighbour", "csv 1 40 | put r/a/x.csv", "csv 1 40 2 > r/a/y.csv", "a/x=bad");
        const QString results = "echo '{\"loss\": 2.5}' | put r/a/metrics.json; ";
        add("it has only final values, and gives way", results,
            "mv r/a r/old; echo '{\"loss\": 3.5}' | put r/a/metrics.json", "old=bad");
        add("it has only final values, and its root is copied", results, "cp -r r s", "a=bad", "s");
        add("its final values are updated", results, "echo '{\"loss\": 2.25}' > r/a/metrics.json", "a=bad");
        add("a run of the same name starts alike, in the same second",
            "timed 1 40 | put r/a/log.jsonl; echo '{\"lr\": 1}' > r/a/config.json",
            "(timed 1 30; timed 31 40 2) | put s/a/log.jsonl; echo '{\"lr\": 2}' > s/a/config.json", "", "s");
        QTest::newRow("a longer rerun has another name") << false << a << "rm -r r/a; jsonl 1 90 | put r/b/log.jsonl"
                                                         << "r"
                                                         << "";
        QTest::newRow("an exact rerun takes its path") << false << a << "mv r/a r/old; " + a << "r"
                                                       << "old=bad";
    }

    void aNoteStaysWithItsRun()
    {
        QFETCH(bool, isRemote);
        QFETCH(QString, before);
        QFETCH(QString, change);
        QFETCH(QString, root);
        const Visits visits(isRemote);
        if (!isRemote && change.startsWith("rm -r r/a;") && platform::birthTime(visits.folder.path()) == 0)
            QSKIP("without birth times, a new folder that reuses an inode cannot be told from a renamed one");
        QVERIFY(visits.shell(before));
        QCOMPARE(visits.open("r", "a", "bad"), "a=bad");
        QVERIFY(visits.shell(change));
        QTEST(visits.open(root.toStdString()), "expected");
        QTEST(visits.open(root.toStdString()), "expected");
    }

    void aTensorBoardRunIsKnownAfterItResumesInANewFile()
    {
        const Visits visits(true);
        const auto launch = [&files = visits.folder](const std::string& folder, int start, int firstStep) {
            std::string events = tfevents::opening();
            for (int step = firstStep; step < firstStep + 20; ++step)
                events += tfevents::scalarAt(start + step, step, "loss", 1 / static_cast<float>(step));
            files.write(folder + "/events.out.tfevents." + std::to_string(start) + ".host", events);
        };
        launch("r/a", 1'800'000'000, 1);
        QCOMPARE(visits.open("r", "a", "bad"), "a=bad");
        launch("r/a", 1'800'000'100, 10);
        QVERIFY(visits.shell("mv r/a r/old"));
        launch("r/a", 1'800'000'200, 1);
        QCOMPARE(visits.open("r"), "old=bad");
    }

    void theOldAndTheNewRunAtOnePathEachKeepTheirOwn()
    {
        const Visits visits;
        QVERIFY(visits.shell("jsonl 1 40 | put r/a/log.jsonl"));
        visits.open("r", "a", "bad");
        QVERIFY(visits.shell("mv r/a away; jsonl 1 40 2 | put r/a/log.jsonl"));
        QCOMPARE(visits.open("r", "a", "good"), "a=good");
        QVERIFY(visits.shell("mv away r/old"));
        QCOMPARE(visits.open("r"), "a=good old=bad");
    }

    void anEditOnACopyReachesTheOriginalUntilTheyDiverge()
    {
        const Visits visits;
        QVERIFY(visits.shell("timed 1 40 | put r/a/log.jsonl; cp -r r s"));
        visits.open("r", "a", "first");
        visits.open("s", "a", "second");
        QCOMPARE(visits.open("r"), "a=second");
        QVERIFY(visits.shell("timed 41 90 2 >> s/a/log.jsonl; mv s/a s/fork"));
        QCOMPARE(visits.open("s", "fork", "third"), "fork=third");
        QCOMPARE(visits.open("r"), "a=second");
    }

    void aNoteOfVersion3IsTiedToTheRunThatItFindsAtItsPath()
    {
        const Visits visits;
        visits.folder.write("settings/notes.stepwatch.json", R"({"format": "stepwatch.workspace", "version": 3,
            "roots": [], "notes": {"../r/a": {"text": "bad"}, "../closed/a": {"text": "later"}}})");
        QVERIFY(visits.shell("jsonl 1 40 | put r/a/log.jsonl; jsonl 1 40 3 | put closed/a/log.jsonl"));
        QCOMPARE(visits.open("r"), "a=bad");
        QVERIFY(visits.shell("mv r/a r/old; jsonl 1 40 2 | put r/a/log.jsonl"));
        QCOMPARE(visits.open("r"), "old=bad");
        QCOMPARE(visits.open("closed"), "a=later");
    }

    void coloursAndBaselinesFollowTwoRunsThatSwapPaths()
    {
        const Visits visits;
        QVERIFY(visits.shell("for n in 1 2 3; do jsonl 1 40 $n | put r/$n/log.jsonl; done"));
        const auto id = [root = visits.folder.path("r/")](int number) { return root + std::to_string(number); };
        Workspace saved{.runs = {{id(1), {true, 1}}, {id(2), {false, 2}}, {id(3), {false, 3}}}};
        saved.view.plot.baseline = id(1);
        saved.view.setChart({.id = "chart:1", .scales = {.baseline = id(3)}});
        for (const auto& [path, run] : visits.load("r"))
            saved.fingerprints[path] = RunFingerprint::of(*run);
        QVERIFY(visits.shell("mv r/1 t; mv r/2 r/1; mv t r/2; jsonl 1 40 4 > r/3/log.jsonl"));

        const Workspace now = withPresentIds(saved, visits.load("r"));
        QVERIFY(now.runs.at(id(1)).colour == 2 && now.runs.at(id(2)).colour == 1 && !now.runs.contains(id(3)));
        QCOMPARE(now.view.plot.baseline, id(2));
        QVERIFY(now.view.chart("chart:1").scales.baseline != id(3));
    }

    void theFrozenFingerprintsOfVersion4StillFindTheirRuns()
    {
        const Visits visits;
        QVERIFY(visits.shell("timed 1 40 | put s/first/log.jsonl; csv 31 60 2 | put s/second/log.csv; "
                             "echo '{\"lr\": 0.001}' > s/second/config.json"));
        const Workspace frozen =
            loadWorkspace(STEPWATCH_SOURCE_DIR "/tests/data/workspace/version-4.stepwatch.json").value();
        const OpenRuns runs = visits.load("s");
        const std::string first = visits.folder.path("s/first");
        const std::string second = visits.folder.path("s/second");
        NoteKeeper keeper(runs);
        keeper.merge(frozen.notes);
        keeper.match(true);
        const Notebook expected{
            {first, {.archived = true}},
            {second, {"second try", {"good"}, "Two\nlines", {{45, "spike"}}, false, Stitch{first, 30}}}};
        QVERIFY(keeper.notebook() == expected);
        const Workspace now = withPresentIds(frozen, runs);
        QVERIFY(now.view.plot.baseline == first && now.runs.at(second).colour == 0x123456);
        QVERIFY(saveWorkspace(frozen, visits.folder.path("w.stepwatch.json")));
        QVERIFY(loadWorkspace(visits.folder.path("w.stepwatch.json")) == frozen);
    }
};

STEPWATCH_TEST(RecognitionTest)
#include "recognition_test.moc"
