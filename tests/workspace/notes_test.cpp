#include "stepwatch/engine/pipeline.h"
#include "stepwatch/workspace/kept_views.h"
#include "stepwatch/workspace/stitching.h"
#include "tests/support/files.h"
#include "tests/support/made_runs.h"
#include "tests/support/test_registry.h"

#include <nlohmann/json.hpp>

#include <filesystem>

using namespace stepwatch;
using namespace stepwatch::testing;

namespace {

NoteRecord edited(NoteRecord record, RunNotes notes, std::int64_t time)
{
    record.edit(std::move(notes), time);
    return record;
}

RunSnapshots throughPipeline(const RunSnapshots& runs, const Question& question)
{
    Pipeline pipeline({});
    pipeline.post(runs);
    pipeline.ask(question);
    return pipeline.update().snapshots;
}

} // namespace

class NotesTest : public QObject {
    Q_OBJECT

private slots:

    void theNewerEditWinsInEitherOrder()
    {
        const RunNotes first{"one", {"old"}, "text", {{1, "note"}}, true, Stitch{"key", 5}};
        const RunNotes second{"two", {"new"}, "other", {{1, "changed"}}, false, Stitch{"key", 6}};
        const NoteRecord undated{"/a", first};
        const NoteRecord saved = edited({"/a"}, first, 100);
        const auto check = [](const NoteRecord& older, const NoteRecord& newer) {
            const NoteRecords expected{{"k", newer}};
            return mergedRecords({{"k", older}}, expected) == expected &&
                   mergedRecords(expected, {{"k", older}}) == expected;
        };
        for (const NoteRecord& older : {saved, undated}) {
            QVERIFY2(check(older, edited(older, second, 200)), "a change");
            QVERIFY2(check(older, edited(older, {}, 200)), "a deletion");
            QVERIFY2(check(older, edited(older, second, 50)), "a change on a machine whose clock is behind");
            QVERIFY2(check(edited(older, {}, 200), edited(edited(older, {}, 200), first, 300)), "an undone deletion");
        }
    }

    void twoWindowsKeepEachOthersNotes()
    {
        const ScratchFolder folder;
        const KeptViews kept(folder.path());
        const NoteRecord base = edited({"/a"}, {.tags = {"old", "kept"}, .text = "first", .steps = {{1, "gone"}}}, 1);
        RunNotes other = base.notes;
        other.name = "later";
        other.text = "other";
        other.tags.insert("new");
        const NoteRecord earlier = edited(base, {"earlier", {"kept"}, "one", {{2, "two"}}}, 2);
        const NoteRecord hidden = edited({"/b"}, {.archived = true}, 3);
        QVERIFY(kept.exchangeNotes({{"a", edited(base, other, 3)}, {"b", hidden}}));
        const NoteRecords both = kept.exchangeNotes({{"a", earlier}}).value();
        QVERIFY((both.at("a").notes == RunNotes{"later", {"kept", "new"}, "one\nother", {{2, "two"}}}));
        QVERIFY(both.at("b") == hidden);
        QVERIFY(kept.exchangeNotes({{"a", base}}) == both && kept.exchangeNotes({{"a", earlier}}) == both);
        QVERIFY(loadWorkspace(kept.notesPath())->notes == both);
    }

    void soDoTwoThatSaveOneWorkspace()
    {
        const ScratchFolder folder;
        const std::string path = folder.path("w.stepwatch.json");
        for (const Step step : {1, 2}) {
            const NoteRecord record = edited({"/runs/a"}, {.steps = {{step, "here"}}}, step);
            QVERIFY(saveWithTheirNotes({.roots = {"/runs"}, .notes = {{"a", record}}}, {}, path));
        }
        const NoteRecord saved = loadWorkspace(path)->notes.at("a");
        QCOMPARE(saved.notes.steps.size(), 2U);

        // Its run is not open any more, and the other run never was in the file.
        const NoteRecords newest{{"a", edited(saved, {}, 3)}, {"b", edited({"/b"}, {.text = "private"}, 3)}};
        QVERIFY(saveWithTheirNotes({.roots = {"/runs"}}, newest, path));
        QVERIFY(!containsAny(folder.read("w.stepwatch.json"), {"here", "private"}));
    }

    void ofTwoUndatedCopiesNothingIsLostAndOurNameStands()
    {
        const NoteRecords ours = undatedRecords({{"/a", {.name = "ours", .text = "one"}}});
        const NoteRecords theirs = undatedRecords({{"/a", {"theirs", {"tag"}, "two", {{1, "step"}}, true}}});
        const RunNotes both{"ours", {"tag"}, "two\none", {{1, "step"}}, true};
        QVERIFY(mergedRecords(ours, theirs).begin()->second.notes == both);
    }

    void whatIsKeptIsPrivate_data()
    {
        QTest::addColumn<bool>("exists");
        QTest::newRow("in a new folder") << false;
        QTest::newRow("in the folder of an earlier release") << true;
    }

    void whatIsKeptIsPrivate()
    {
        namespace fs = std::filesystem;
        QFETCH(bool, exists);
        const ScratchFolder folder;
        folder.write("shared.conf", "");
        fs::permissions(folder.path("shared.conf"), fs::perms::all);
        if (exists) {
            folder.write("kept/stepwatch.conf", "");
            folder.write("kept/views/1.stepwatch.json", "");
            fs::create_symlink(folder.path("shared.conf"), folder.path("kept/link"));
            for (const char* const name : {"kept", "kept/stepwatch.conf", "kept/views", "kept/views/1.stepwatch.json"})
                fs::permissions(folder.path(name), fs::perms::all);
        }
        const KeptViews kept(folder.path("kept"));
        QVERIFY(kept.exchangeNotes(undatedRecords({{"/a", {.text = "secret"}}})));
        QVERIFY(kept.saveView({.roots = {"/a"}}, {}) && kept.saveLast({.roots = {"/a"}}));

        QVERIFY(fs::status(kept.folder()).permissions() == fs::perms::owner_all);
        for (const fs::directory_entry& entry : fs::recursive_directory_iterator(kept.folder()))
            QVERIFY2(entry.is_symlink() || (entry.status().permissions() & ~fs::perms::owner_all) == fs::perms::none,
                     entry.path().c_str());
        QVERIFY(fs::status(folder.path("shared.conf")).permissions() == fs::perms::all);
    }

    void twoWindowsOnOneFolderKeepEachOthersCharts()
    {
        const ScratchFolder folder;
        const KeptViews kept(folder.path());
        for (const char* const id : {"chart:1", "chart:2"}) {
            Workspace workspace{.roots = {"/b", "/a"}, .runs = {{"/a/x", {}}, {"/elsewhere", {}}}};
            workspace.view.setChart({.id = id});
            QVERIFY(kept.saveView(workspace, {}));
        }
        const Workspace stored = loadWorkspace(kept.pathFor(std::vector<std::string>{"/a", "/b"})).value();
        QVERIFY(stored.view.editedCharts.size() == 2 && stored.runs.size() == 1);
    }

    void aStitchedRunStartsWithTheEarlierOne_data()
    {
        QTest::addColumn<Step>("firstOwnStep");
        QTest::addColumn<Step>("lastEarlierStep");
        QTest::addColumn<Step>("lastStep");
        QTest::newRow("it takes over from a checkpoint") << Step{81} << Step{80} << Step{130};
        QTest::newRow("it counts from one again") << Step{1} << Step{100} << Step{150};
        QTest::newRow("it counts from zero again") << Step{0} << Step{100} << Step{150};
    }

    void aStitchedRunStartsWithTheEarlierOne()
    {
        QFETCH(Step, firstOwnStep);
        QFETCH(Step, lastEarlierStep);
        const RunPtr earlier = MadeRun("a").add("loss", 1, 100, constant(1)).snapshot();
        const RunPtr later = MadeRun("b").add("loss", firstOwnStep, firstOwnStep + 49, constant(2)).snapshot();
        const Question question{{{"b", {.stitch = likelyStitch(*earlier, *later)}}}, {{"sum", "cumsum(loss)"}}};
        const RunPtr whole = throughPipeline({{"a", earlier}, {"b", later}}, question).at("b");
        QTEST(whole->lastStep.value_or(0), "lastStep");
        QCOMPARE(whole->find("sum")->outline.last, static_cast<double>(lastEarlierStep + 100));
    }

    void stitchesInACircleAreIgnored()
    {
        const RunPtr a = MadeRun("a").add("loss", 1, 9, constant(1)).snapshot();
        const RunPtr b = MadeRun("b").add("loss", 10, 19, constant(1)).snapshot();
        const Notebook notes{{"a", {.stitch = Stitch{"b", 5}}}, {"b", {.stitch = Stitch{"a", 10}}}};
        QCOMPARE(throughPipeline({{"a", a}, {"b", b}}, {notes}).at("b")->points, 10U);
    }

    void notesStandBesideThoseOfTheTracker()
    {
        Run run = *MadeRun("a").add("loss", 1, 9, constant(1)).snapshot();
        RunDetails details = *run.details;
        details.tags = {"theirs"};
        details.notes = "from the tracker";
        run.details = std::make_shared<const RunDetails>(details);
        const Notebook notes{{"a", {"better", {"mine", "theirs"}, "from me"}}};
        const RunPtr noted = throughPipeline({{"a", std::make_shared<const Run>(run)}}, {notes}).at("a");
        QCOMPARE(noted->name, "better");
        QCOMPARE(noted->details->tags, (std::vector<std::string>{"theirs", "mine"}));
        QCOMPARE(noted->details->notes, "from the tracker\nfrom me");
    }
};

STEPWATCH_TEST(NotesTest)
#include "notes_test.moc"
