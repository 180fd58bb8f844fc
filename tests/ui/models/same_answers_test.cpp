#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/engine/answers/sweep_answer.h"
#include "stepwatch/record/recorder.h"
#include "tests/record/record_fixtures.h"
#include "tests/support/test_registry.h"
#include "tests/ui/window_driver.h"
#include "ui/common/text.h"

#include <QProcess>
#include <QRegularExpression>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <random>

using namespace stepwatch;
using namespace stepwatch::testing;

/// Puts the same random questions to the command, the window's model, `watch` and the report.
class SameAnswersTest : public QObject {
    Q_OBJECT

private slots:
    void everyFrontEndAgrees_data();
    void everyFrontEndAgrees();
};

namespace {

using Words = std::vector<std::string>;
using Findings = std::set<std::string>;

constexpr std::size_t runCount = 8;
constexpr Step healthySteps = 60;
constexpr Step allSteps = 120;

template <typename Item>
Item oneOf(std::mt19937& random, std::initializer_list<Item> items)
{
    return items.begin()[random() % items.size()];
}

/// A run that is healthy at first, and may then have one bad value.
struct Trainer {
    std::unique_ptr<Recorder> recorder;
    double level = 0;
    Step badStep = 0;
    double badValue = 0;
    bool logsRate = false; ///< It has a metric `lr`, and no config key of that name.

    Trainer(const ScratchFolder& folder, std::size_t number, std::mt19937& random)
        : level(1 + static_cast<double>(random() % 1000) / 500),
          badStep(healthySteps + 1 + static_cast<Step>(random() % 30)),
          badValue(oneOf(random, {notANumber, 30.0, 300.0, level})), logsRate(number % 4 == 3)
    {
        const int seed = oneOf(random, {1, 2, 10});
        Json config{{"seed", seed}, {"optim", oneOf(random, {"adamw", "sgd"})}};
        if (!logsRate)
            config["lr"] = oneOf(random, {1e-4, 1e-3, 1e-2});
        const std::string name = fmt::format("runs/{}{}-seed={}", number % 2 == 0 ? "big" : "small", number, seed);
        recorder = Recorder::open(folder.path(name), {.metrics = {.rank = 0}}).value();
        recorder->setConfig(config);
    }

    void train(Step first, Step last) const
    {
        for (Step step = first; step <= last; ++step) {
            Metrics metrics{{"loss", step == badStep ? badValue : level + 0.01 * static_cast<double>(step % 3)}};
            if (logsRate)
                metrics.emplace_back("lr", 1e-4);
            recorder->log(metrics, step);
        }
    }
};

/// Its filter is true of the same runs at every step, so that `watch` has one right answer.
struct RandomQuestion {
    std::string filter;
    Definition derived;
    Definition alert;

    explicit RandomQuestion(std::mt19937& random)
        : filter(oneOf(random, {"seed=1", "lr < 1e-3", "lr >= 1e-3", "optim = adam*", "first(loss) < 2", "{lr} > 0",
                                "first(scaled) > 4", "big", "not seed = 2", "seed = 7"})),
          derived{"scaled", oneOf(random, {"loss * 2", "loss + config.seed", "loss * 3"})},
          alert{"high", oneOf(random, {"loss > 20", "scaled > 100", "loss > 1000"})}
    {
        if (random() % 3 == 0)
            filter += oneOf(random, {" or small", " and seed < 10", ", optim != sgd"});
    }

    Words options() const { return {"--where", filter, "--derive", derived.text(), "--alert", alert.text()}; }

    void applyTo(ui::ViewState& view) const
    {
        view.apply(edits::define(derived));
        view.apply(edits::setAlerts({alert}));
        view.apply(edits::filterRuns(filter));
        view.apply(edits::rankBy({"scaled"}));
    }
};

Words joinedWords(Words first, const Words& second)
{
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

CommandResult command(const Words& words)
{
    return runCommand(STEPWATCH_BIN_DIR "/stepwatch", words);
}

/// One member of each object in a list of the command's JSON. There are none if the command has failed.
Words membersOf(const Words& words, const char* list, const std::function<std::string(const Json&)>& describe)
{
    const Json document = parseJson(command(joinedWords(words, {"--json"})).output).value_or(Json());
    Words found;
    for (const Json& item : member(document, list))
        found.push_back(describe(item));
    return found;
}

std::string describeFinding(const Json& item)
{
    return fmt::format("{} {} {}", textMember(item, "run"), textMember(item, "kind"), item["step"].get<Step>());
}

std::string nameOf(const Json& item)
{
    return textMember(item, "name");
}

std::string textOf(const Findings& findings)
{
    return joined(Words(findings.begin(), findings.end()), "; ");
}

/// Joins the first two groups of each match in one section of a report.
Words matchesIn(const std::string& page, const QString& heading, const QString& pattern)
{
    const QString section = ui::toQt(page).section("<h2>" + heading + "</h2>", 1).section("<h2>", 0, 0);
    Words found;
    for (const QRegularExpressionMatch& match : QRegularExpression(pattern).globalMatch(section))
        found.push_back((match.captured(1) + " " + match.captured(2)).trimmed().toStdString());
    return found;
}

/// What the window's model says.
struct WindowAnswer {
    Words runs;
    Findings incidents;
    Words episodes;
    Words ranking;

    WindowAnswer(const ui::RunStore& store, const ViewSettings& view)
    {
        const std::vector<Subject> subjects = store.list().subjects(&ListedRun::passesFilter);
        const SweepAnswer sweep = SweepAnswer::of(subjects, view.runs, view.plot.xAxis, nullptr).value();
        for (const RankedRun& ranked : sweep.sweep.ranking.runs)
            ranking.push_back(ranked.run->name);
        for (const ListedRun& entry : store.entries()) {
            if (!entry.listed)
                continue;
            const std::string& name = runs.emplace_back(entry.run->name);
            for (const Incident& incident : *entry.run->incidents)
                incidents.insert(fmt::format("{} {} {}", name, incidentKindName(incident.kind), incident.step));
            for (const Episode& episode : *entry.episodes)
                episodes.push_back(fmt::format("{} {}", name, episode.first().step));
        }
    }
};

} // namespace

void SameAnswersTest::everyFrontEndAgrees_data()
{
    QTest::addColumn<unsigned>("seed");
    for (const unsigned seed : {1U, 2U})
        QTest::addRow("seed %u", seed) << seed;
}

void SameAnswersTest::everyFrontEndAgrees()
{
    QFETCH(unsigned, seed);
    std::mt19937 random(seed);
    forgetKeptViews();
    WindowDriver driver;
    ui::RunStore& store = driver.window.store();
    const std::string runs = driver.folder.path("runs");
    const auto allRunsAre = [&](Step step, RunState state) {
        return eventually([&] {
            return store.isUpToDate() && std::ranges::count_if(store.entries(), [&](const ListedRun& entry) {
                                             return entry.run->lastStep == step && entry.run->state == state;
                                         }) == runCount;
        });
    };
    const auto workspaceOf = [&](std::size_t number) {
        return driver.folder.path(std::to_string(number) + ".stepwatch.json");
    };

    std::vector<Trainer> trainers;
    for (std::size_t number = 0; number < runCount; ++number)
        trainers.emplace_back(driver.folder, number, random).train(1, healthySteps);
    QVERIFY(driver.open(runCount, "runs") && allRunsAre(healthySteps, RunState::Live));

    // Every other watch gets its question from the workspace that the window has saved.
    std::vector<RandomQuestion> questions;
    std::array<QProcess, 8> watches;
    for (QProcess& watch : watches) {
        const std::size_t number = questions.size();
        questions.emplace_back(random).applyTo(driver.window.view());
        QVERIFY(saveWorkspace(store.workspace(false), workspaceOf(number)));
        QStringList arguments{"watch", "--until-ended"};
        for (const std::string& word :
             number % 2 == 0 ? Words{workspaceOf(number)} : joinedWords({runs}, questions.back().options()))
            arguments << ui::toQt(word);
        watch.start(STEPWATCH_BIN_DIR "/stepwatch", arguments);
        QByteArray said;
        QVERIFY(eventually([&] { return said.append(watch.readAllStandardError()).contains("watching"); }));
    }
    for (const Trainer& trainer : trainers) {
        trainer.train(healthySteps + 1, allSteps);
        trainer.recorder->end(Outcome::Finished);
    }
    QVERIFY(allRunsAre(allSteps, RunState::Finished));

    std::size_t incidentsSeen = 0;
    for (std::size_t number = 0; number < questions.size(); ++number) {
        const RandomQuestion& question = questions[number];
        const std::string workspace = workspaceOf(number);
        const std::string asked = joined(question.options(), " ") + ": ";
        question.applyTo(driver.window.view());
        driver.settle();
        const WindowAnswer window(store, driver.window.view().settings());
        incidentsSeen += window.incidents.size();

        const Words listing{"ls", runs, "--where", question.filter, "--derive", question.derived.text()};
        for (const Words& words : {listing, {"ls", workspace}})
            COMPARE_TEXT(asked + joined(membersOf(words, "runs", nameOf), " "), asked + joined(window.runs, " "));

        for (const Words& words : {joinedWords({"check", runs}, question.options()), {"check", workspace}}) {
            const Words found = membersOf(words, "incidents", describeFinding);
            COMPARE_TEXT(asked + textOf({found.begin(), found.end()}), asked + textOf(window.incidents));
        }

        Words ranking = listing;
        ranking.front() = "rank";
        for (const Words& words : {joinedWords(ranking, {"-m", "scaled"}), {"rank", workspace}})
            COMPARE_TEXT(asked + joined(membersOf(words, "runs", nameOf), " "), asked + joined(window.ranking, " "));

        QProcess& watch = watches.at(number);
        QVERIFY(eventually([&] { return watch.state() == QProcess::NotRunning; }));
        Findings events;
        while (watch.canReadLine())
            events.insert(describeFinding(parseJson(watch.readLine().toStdString()).value()));
        COMPARE_TEXT(asked + textOf(events), asked + textOf(window.incidents));
        QCOMPARE(watch.exitCode(), window.runs.empty() ? 1 : 0);

        const std::string name = std::to_string(number) + ".html";
        QCOMPARE(command({"report", workspace, "-o", driver.folder.path(name)}).status, window.runs.empty() ? 1 : 0);
        const std::string page = driver.folder.read(name);
        COMPARE_TEXT(asked + joined(matchesIn(page, "Runs", "</i>([^<]*)</label>"), " "),
                     asked + joined(window.runs, " "));
        COMPARE_TEXT(asked + joined(matchesIn(page, "Ranking", "<td>(?:<i[^>]*></i>)?((?:big|small)[^<]*)</td>"), " "),
                     asked + joined(window.ranking, " "));
        COMPARE_TEXT(asked + joined(matchesIn(page, "Incidents", "</i>([^<]*)</td><td>([^<]*)"), "; "),
                     asked + joined(window.episodes, "; "));
    }
    QVERIFY(incidentsSeen > questions.size());
}

STEPWATCH_TEST(SameAnswersTest)
#include "same_answers_test.moc"
