#include "stepwatch/base/text/dates.h"
#include "stepwatch/engine/run_set.h"
#include "stepwatch/engine/run_tree.h"
#include "stepwatch/model/provenance.h"
#include "stepwatch/plot/short_labels.h"
#include "tests/support/made_runs.h"
#include "tests/support/test_registry.h"

using namespace stepwatch;
using namespace stepwatch::testing;

namespace {

/// A run below `/runs`.
struct Shelved {
    std::string name;
    Json config = Json::object();
    std::string start = {};
    double loss = 1;
    RunState state = RunState::Finished;
    std::string project = {};
    std::string modified = {};

    RunPtr run() const
    {
        Run made = *MadeRun(name, config).add("val/loss", 1, 3, times(loss / 3)).snapshot();
        made.root = "/runs";
        made.id = made.path = "/runs/" + name;
        made.state = state;
        made.times.reset();
        made.modified = parseIsoTime(modified).value_or(0);
        RunDetails details = *made.details;
        details.project = project;
        details.ownName = project.empty() ? "" : fileNameOf(name);
        if (!start.empty())
            details.launches = {sharedLaunch({.started = parseIsoTime(start)})};
        made.details = std::make_shared<const RunDetails>(std::move(details));
        return std::make_shared<const Run>(std::move(made));
    }
};

/// The engine, driven as the window drives it.
struct Shelf {
    RunSet set;
    ViewSettings view;

    void add(const std::vector<Shelved>& runs)
    {
        RunSnapshots snapshots;
        for (const Shelved& one : runs)
            snapshots["/runs/" + one.name] = one.run();
        if (set.takeRead(snapshots, true))
            set.recognise(true);
        set.pipeline()->ask(set.questionOf(view));
        set.takeOutcome(set.pipeline()->update());
        set.settle();
        set.show(view);
    }

    void note(const std::string& name, const RunNotes& notes)
    {
        set.noteKeeper().edit({}, {{set.noteKeeper().keyOf("/runs/" + name), notes}});
        add({});
    }

    /// Each section as `title: run, run`; a closed one has a `+` before it.
    QString tree(RunOrder order = {}) const
    {
        std::vector<std::string> lines;
        for (const RunSection& section : RunTree().arrange(set.list(), view.runs, order)) {
            const auto names =
                transformed(section.runs, [](const ListedRun* entry) { return entry->name.abbreviated; });
            const std::string heading = section.title.empty() ? "" : section.title + ": ";
            lines.push_back(section.startsOpen ? heading + joined(names, ", ") : "+" + section.title);
        }
        return QString::fromStdString(joined(lines, " | "));
    }

    QString shown() const { return QString::fromStdString(joined(transformed(set.shown(), &ShownRun::name), ", ")); }
};

std::vector<Shelved> oneADay(const std::string& prefix, const std::string& month, int days)
{
    std::vector<Shelved> runs;
    for (int day = 1; day <= days; ++day)
        runs.push_back(
            {.name = prefix + std::to_string(day), .start = month + (day < 10 ? "-0" : "-") + std::to_string(day)});
    return runs;
}

std::vector<Shelved> twoProjects()
{
    return {{"optim/lightning_logs/version_0", {{"optimizer", "adam"}, {"lr", 0.1}}, "2026-02-10", 0.2},
            {"optim/lightning_logs/version_1", {{"optimizer", "sgd"}, {"lr", 0.1}}, "2026-03-05", 0.5},
            {"optim/csv_logs/version_0", {{"optimizer", "sgd"}, {"lr", 0.3}}, "2026-03-20", 0.1, RunState::Crashed},
            {"wandb/narrow", {}, "2026-03-07", 0.9, RunState::Finished, "widths"},
            {"wandb/wide", {}, "2026-04-01", 0.7, RunState::Finished, "widths"}};
}

} // namespace

class RunLibraryTest : public QObject {
    Q_OBJECT

private slots:

    void namesShowWhatDiffers_data()
    {
        QTest::addColumn<QString>("names");
        QTest::addColumn<bool>("haveConfigs");
        QTest::addColumn<QString>("expected");
        const auto row = [](const char* title, const char* names, bool haveConfigs, const char* expected) {
            QTest::newRow(title) << names << haveConfigs << expected;
        };
        row("short names stay whole", "run-a run-b", true, "run-a, run-b");
        row("shared folders go", "x/a/version_0 x/b/version_0", true, "a, b");
        row("shared words of long names go", "llama-small-lr3e-4-warm-s0 llama-small-lr1e-4-warm-s1", true,
            "lr1e-4-s1, lr3e-4-s0");
        row("a number keeps its key", "a-very-long-name-seed-1 a-very-long-name-seed-2", false, "seed-1, seed-2");
        row("Lightning", "lightning_logs/version_0 lightning_logs/version_1", true, "lr=0.1, lr=0.2");
        row("Hydra", "outputs/2026-03-01/10-00-00 outputs/2026-03-02/11-00-00", true, "lr=0.1, lr=0.2");
        row("SummaryWriter", "Mar14_10-00-00_node1 Mar15_10-00-00_node2", true, "lr=0.1, lr=0.2");
        row("no config to go by", "version_0 version_1", false, "version_0, version_1");
        row("a telling name among others", "version_0 warmup", true, "lr=0.1, warmup");
    }

    void namesShowWhatDiffers()
    {
        QFETCH(QString, names);
        QFETCH(bool, haveConfigs);
        QFETCH(QString, expected);
        std::vector<Shelved> runs;
        for (const QString& name : names.split(' '))
            runs.push_back({name.toStdString(),
                            haveConfigs ? Json{{"lr", runs.empty() ? 0.1 : 0.2}, {"depth", 2}} : Json::object()});
        Shelf shelf;
        shelf.add(runs);
        QCOMPARE(shelf.tree({RunOrder::By::Name}), expected);
    }

    void aGridIsNamedByItsSettingsAndSeeds()
    {
        std::vector<Shelved> runs;
        for (int i = 0; i < 9; ++i) {
            const std::string name = "version_" + std::to_string(i);
            runs.push_back({name,
                            {{"optim", {{"weight_decay", i % 2}}},
                             {"dropout", i / 2 % 2},
                             {"seed", i / 4 % 2},
                             {"output_dir", name},
                             {"loss", i == 7 ? "focal" : "plain"}}});
        }
        Shelf shelf;
        shelf.add(runs);
        const auto nameOf = [&set = shelf.set](int i) { return set.find("/runs/version_" + std::to_string(i))->name; };
        QCOMPARE(nameOf(5).shortName, "dropout=0 weight_decay=1 seed=1");
        QCOMPARE(nameOf(7).abbreviated, "d=1 wd=1 focal s1");
        QCOMPARE(nameOf(8).abbreviated, "d=0 wd=0 s0 (version_8)");
        shelf.note("version_5", {.name = "run 1"});
        QCOMPARE(nameOf(5).abbreviated, "run 1");
    }

    void namesThatATrackerMadeUpGiveWayToTheConfig()
    {
        std::vector<Shelved> runs;
        for (const std::string name : {"calm-sun-1", "icy-fog-2", "red-oak-3", "shy-elk-4", "wild-sea-5"})
            runs.push_back({.name = name, .config = {{"width", runs.size()}}, .project = "p"});
        Shelf shelf;
        shelf.add({runs[0], runs[1]});
        QCOMPARE(shelf.tree(), "calm-sun-1, icy-fog-2");
        shelf.add(runs);
        QCOMPARE(shelf.tree(), "width=0, width=1, width=2, width=3, width=4");
    }

    void theTreeIsByProjectOrFolderAndNewestFirst()
    {
        Shelf shelf;
        shelf.add(twoProjects());
        QCOMPARE(shelf.tree(), "widths: wide, narrow | optim: lr=0.3 sgd, lr=0.1 sgd, lr=0.1 adam");
        // The crashed run has the lowest loss, and is not the best.
        QCOMPARE(shelf.tree({RunOrder::By::Result}),
                 "widths: wide, narrow | optim: lr=0.1 adam, lr=0.1 sgd, lr=0.3 sgd");
        QCOMPARE(RunTree().arrange(shelf.set.list(), {}, {})[1].best->name.shortName, "lr=0.1 adam");
        QCOMPARE(shelf.shown(), "optim/lr=0.3 sgd, optim/lr=0.1 adam, optim/lr=0.1 sgd, widths/narrow, widths/wide");
    }

    void theFilterFindsWhatTheListShows_data()
    {
        QTest::addColumn<QString>("filter");
        QTest::addColumn<QString>("expected");
        const char* const march = "optim: lr=0.3 sgd, lr=0.1 sgd | widths: narrow";
        QTest::newRow("a month by name") << "March" << march;
        QTest::newRow("last March") << "last march" << march;
        QTest::newRow("in March") << "in March" << march;
        QTest::newRow("a month as a query") << "started = \"2026-03\"" << march;
        QTest::newRow("failed") << "state = failed"
                                << "optim: lr=0.3 sgd";
        QTest::newRow("a project") << "widths"
                                   << "widths: wide, narrow";
        QTest::newRow("a short name") << "lr=0.1 sgd"
                                      << "optim: lr=0.1 sgd";
        QTest::newRow("several words") << "feb adam"
                                       << "optim: lr=0.1 adam";
    }

    void theFilterFindsWhatTheListShows()
    {
        QFETCH(QString, filter);
        QFETCH(QString, expected);
        Shelf shelf;
        shelf.view.runs.filter = filter.toStdString();
        shelf.add(twoProjects());
        QCOMPARE(shelf.tree(), expected);
    }

    void eachQuickFilterKeepsAsManyAsItSays()
    {
        Shelf shelf;
        shelf.add(twoProjects());
        shelf.add({{.name = "timeless", .modified = "2026-03-09"}});
        std::vector<std::string> titles;
        for (const std::vector<QuickFilter>& group : quickFilters(shelf.set.list())) {
            for (const QuickFilter& quick : group) {
                titles.push_back(quick.title);
                QCOMPARE(RunFilter(quick.filter).apply(shelf.set.list().subjects()).kept.size(), quick.runs);
            }
        }
        QCOMPARE(joined(titles, ", "), "Failed, widths, optim, April 2026, March 2026, February 2026");
    }

    void datesAreShort()
    {
        const double now = parseIsoTime("2026-12-31 15:00").value();
        QCOMPARE(startText(*Shelved{.start = "2026-12-31 14:02"}.run(), now), "14:02");
        QCOMPARE(startText(*Shelved{.start = "2026-03-14"}.run(), now), "Mar 14");
        QCOMPARE(startText(*Shelved{.start = "2025-03-14"}.run(), now), "Mar 2025");
        QCOMPARE(startText(*Shelved{.modified = "2026-03-14"}.run(), now), "~Mar 14");
    }

    void theNewestAndTheLiveRunsStartTicked()
    {
        std::vector<Shelved> runs = oneADay("a", "2026-03", 20);
        runs[1].state = RunState::Live;
        Shelf shelf;
        shelf.add(runs);
        QCOMPARE(shelf.shown(), "a2, a10, a11, a12, a13, a14, a15, a16, a17, a18, a19, a20");

        shelf.add({{.name = "b", .start = "2026-04-01", .state = RunState::Live}});
        QCOMPARE(shelf.shown(), "a2, a11, a12, a13, a14, a15, a16, a17, a18, a19, a20, b");
        QVERIFY(shelf.set.find("/runs/b")->isNew && !shelf.set.find("/runs/a2")->isNew);
        shelf.set.setSelection({"/runs/b"});
        shelf.add({});
        QVERIFY(!shelf.set.find("/runs/b")->isNew);
    }

    void aNewRunTakesNoTickThatAPersonGave()
    {
        Shelf shelf;
        shelf.add(oneADay("a", "2026-03", 12));
        for (const ListedRun& entry : shelf.set.entries())
            shelf.set.choices().set(entry.run->id, {true, 0});
        shelf.add({{.name = "b", .start = "2026-04-01", .state = RunState::Live}});
        QCOMPARE(shelf.set.shown().size(), 13U);
    }

    void aLargeLibraryOpensOnItsNewestSection()
    {
        std::vector<Shelved> runs = oneADay("new/a", "2026-05", 2);
        for (const std::string month : {"2026-01", "2026-03"})
            std::ranges::copy(oneADay("m" + month + "/a", month, 25), std::back_inserter(runs));
        Shelf shelf;
        shelf.add(runs);
        QCOMPARE(shelf.tree(), "new: a2, a1 | +m2026-03 | +m2026-01");
        QCOMPARE(shelf.shown(), "a1, a2");
    }

    void archivedRunsHaveASectionOfTheirOwn()
    {
        Shelf shelf;
        shelf.add(oneADay("a", "2026-03", 3));
        shelf.note("a2", {.archived = true});
        QCOMPARE(shelf.tree(), "a3, a1");
        shelf.view.runs.showsArchived = true;
        shelf.add({});
        QCOMPARE(shelf.tree(), "Archived: a2 | Runs: a3, a1");
    }

    void labelsThatAreCutStillDiffer()
    {
        const auto cut = [](const std::vector<std::string>& labels, std::size_t room) {
            const auto elide = [room](const std::string& text) {
                return text.size() <= room ? text
                                           : text.substr(0, room / 2) + "*" + text.substr(text.size() - room / 2);
            };
            return joined(shortenedApart(labels, elide), " | ");
        };
        const std::vector<std::string> groups{"optim = adam, lr = 0.1, width = 16 (3 runs)",
                                              "optim = adam, lr = 0.3, width = 16 (3 runs)"};
        QCOMPARE(cut(groups, 60), joined(groups, " | "));
        QCOMPARE(cut(groups, 20), "lr = 0.1 | lr = 0.3");
        QCOMPARE(cut({"shift = -1, other = 2", "shift = 1, other = 2"}, 12), "shift = -1 | shift = 1");
        QCOMPARE(cut({"aaaaaaaa x zzzzzzzz", "aaaaaaaa y zzzzzzzz", "b"}, 14), "…x | …y | b");
        QCOMPARE(cut({"optim = adam, lr = 0.1 (3 runs)", "optim = adam, lr = 0.3 (2 runs)"}, 20),
                 "lr = 0.1 (3 runs) | lr = 0.3 (2 runs)");
    }

    void aNameIsCutWhereItIsLikeItsNeighbours()
    {
        const std::vector<std::string_view> names{"lr=0.001 w=256 s1", "lr=0.004 w=256 s1", "lr=0.001 w=256 s2",
                                                  "lr=0.001 w=512 s1"};
        QCOMPARE(elidedApart(names[0], names, 17), "lr=0.001 w=256 s1");
        QCOMPARE(elidedApart(names[0], names, 14), "lr=0.001…256 s1");
        QCOMPARE(elidedApart(names[1], names, 14), "lr=0.004…256 s1");
        QCOMPARE(elidedApart("ααββγγ", {}, 5), "α…γ");
    }

    void withNoSelectionTheNewestListedRunIsMeant()
    {
        Shelf shelf;
        shelf.add(oneADay("a", "2026-03", 3));
        QCOMPARE(shelf.set.selectedRuns().at(0)->name, "a3");
        shelf.view.runs.filter = "nothing";
        shelf.add({});
        QVERIFY(shelf.set.selectedRuns().empty());
    }
};

STEPWATCH_TEST(RunLibraryTest)
#include "run_library_test.moc"
