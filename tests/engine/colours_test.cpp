#include "stepwatch/engine/run_list.h"
#include "tests/support/made_runs.h"
#include "tests/support/test_registry.h"

#include <bit>

using namespace stepwatch;
using namespace stepwatch::testing;

namespace {

RunSnapshots numberedRuns(int first, int last)
{
    RunSnapshots snapshots;
    for (int number = first; number <= last; ++number) {
        const std::string name = "run " + std::to_string(number);
        snapshots[name] = MadeRun(name).add("loss", 100 - number, 100, constant(1)).snapshot();
    }
    return snapshots;
}

double leastDistanceAmong(const std::set<Colour>& colours)
{
    double least = infinity;
    for (const Colour one : colours) {
        for (const Colour other : colours)
            least = one == other ? least : std::min(least, colourDistance(one, other));
    }
    return least;
}

} // namespace

class ColoursTest : public QObject {
    Q_OBJECT

private slots:

    void theOrderOfLoadingDoesNotMatter()
    {
        const auto chosenAfter = [](const std::vector<RunSnapshots>& batches) {
            RunList list;
            RunChoices choices;
            for (const RunSnapshots& batch : batches) {
                list.update(batch);
                list.chooseForNew(choices);
            }
            return choices.all();
        };
        QVERIFY(chosenAfter({numberedRuns(9, 20), numberedRuns(1, 8)}) == chosenAfter({numberedRuns(1, 20)}));
    }

    void aRunThatStartsLaterRecoloursNone()
    {
        RunList list;
        RunChoices choices;
        list.update(numberedRuns(2, 3));
        list.chooseForNew(choices);
        choices.settle();
        list.update(numberedRuns(1, 1));
        list.chooseForNew(choices);
        QCOMPARE(choices.of("run 2").colour, runPalette()[0]);
        QCOMPARE(choices.of("run 1").colour, runPalette()[2]);
        QCOMPARE(list.newest()->run->name, "run 1");
    }

    void runsShownTogetherDifferUnlessAPersonSaidSo()
    {
        RunList list;
        RunChoices choices;
        list.update(numberedRuns(1, 40));
        list.chooseForNew(choices);
        for (const ListedRun& entry : list.entries())
            choices.set(entry.run->name, {true, choices.of(entry.run->name).colour});
        const auto coloursOf = [&](const std::set<std::string>* kept) {
            std::set<Colour> colours;
            for (const ShownRun& shown : list.show({}, choices, {}, kept))
                colours.insert(list.find(shown.run->id)->colour == shown.colour ? shown.colour : 0);
            return colours;
        };
        QCOMPARE(coloursOf(nullptr).size(), 40U);
        const std::set<std::string> kept{"run 1", "run 13", "run 25", "run 26"};
        QVERIFY(coloursOf(&kept) == std::set(runPalette().begin(), runPalette().begin() + 4));
        for (const std::string& id : kept)
            choices.set(id, {true, 0x123456});
        QCOMPARE(coloursOf(&kept).size(), 1U);
    }

    void anyFourShownTogetherAreClearlyApart_data()
    {
        QTest::addColumn<QString>("groupBy");
        QTest::newRow("runs") << "";
        QTest::newRow("groups") << "size";
    }

    void anyFourShownTogetherAreClearlyApart()
    {
        QFETCH(QString, groupBy);
        constexpr unsigned count = 14;
        RunSnapshots snapshots;
        for (unsigned size = 0; size < count; ++size) {
            const std::string name = std::to_string(size);
            snapshots[name] = MadeRun(name, {{"size", size}}).add("loss", 1, 2, constant(1)).snapshot();
        }
        RunList list;
        RunChoices choices;
        list.update(snapshots);
        list.chooseForNew(choices);
        for (unsigned ticks = 0; ticks < 1U << count; ++ticks) {
            if (std::popcount(ticks) != 4)
                continue;
            for (unsigned size = 0; size < count; ++size)
                choices.set(std::to_string(size), {(ticks >> size & 1U) != 0, choices.of(std::to_string(size)).colour});
            std::set<Colour> colours;
            for (const ShownRun& shown :
                 list.show({.runs = {.groupBy = groupBy.toStdString()}}, choices, {}, nullptr)) {
                QCOMPARE(list.find(shown.run->id)->colour, shown.colour);
                colours.insert(shown.colour);
            }
            QCOMPARE(colours.size(), 4U);
            QCOMPARE_GT(leastDistanceAmong(colours), 0.15);
        }
    }

    void twelveGroupsAmongManyGetThePalette()
    {
        RunSnapshots snapshots;
        for (int size = 0; size < 36; ++size) {
            const std::string name = std::to_string(size);
            snapshots[name] = MadeRun(name, {{"size", size}}).add("loss", 1, 2, constant(1)).snapshot();
        }
        RunList list;
        RunChoices choices;
        list.update(snapshots);
        for (int size = 0; size < 36; ++size)
            choices.set(std::to_string(size), {size % 3 == 0, runPalette()[0]});
        std::set<Colour> colours;
        for (const ShownRun& shown : list.show({.runs = {.groupBy = "size"}}, choices, {}, nullptr))
            colours.insert(shown.colour);
        QVERIFY(colours == std::set(runPalette().begin(), runPalette().end()));
    }

    void coloursBeyondThePaletteAreApartAndSuitBothThemes()
    {
        std::set<Colour> colours;
        for (std::size_t place = 0; place < 24; ++place) {
            colours.insert(nthColour(place));
            QCOMPARE_GT(colourDistance(nthColour(place), 0xFFFFFF), 0.25);
            QCOMPARE_GT(colourDistance(nthColour(place), 0x202329), 0.25);
        }
        QCOMPARE(colours.size(), 24U);
        QCOMPARE_GT(leastDistanceAmong(colours), 0.08);
    }

    void aNewlyTickedRunAvoidsALookalike()
    {
        constexpr Colour vermilion = 0xD55E00;
        constexpr Colour brown = 0xA6703F;
        const std::vector<ShownRun> shown{{nullptr, vermilion}};
        QCOMPARE(colourBeside(shown, brown), runPalette()[0]);
        QCOMPARE(colourBeside(shown, runPalette()[2]), runPalette()[2]);
    }
};

STEPWATCH_TEST(ColoursTest)
#include "colours_test.moc"
