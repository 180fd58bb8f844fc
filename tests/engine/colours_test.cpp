#include "stepwatch/engine/run_list.h"
#include "tests/support/made_runs.h"
#include "tests/support/test_registry.h"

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
                choices.chooseForNew(list.runs());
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
        choices.chooseForNew(list.runs());
        choices.settle();
        list.update(numberedRuns(1, 1));
        choices.chooseForNew(list.runs());
        QCOMPARE(choices.of("run 2").colour, runPalette()[0]);
        QCOMPARE(choices.of("run 1").colour, runPalette()[2]);
        QCOMPARE(list.newest()->run->name, "run 1");
    }

    void runsShownTogetherDifferUnlessAPersonSaidSo()
    {
        RunList list;
        RunChoices choices;
        list.update(numberedRuns(1, 40));
        choices.chooseForNew(list.runs());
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
};

STEPWATCH_TEST(ColoursTest)
#include "colours_test.moc"
