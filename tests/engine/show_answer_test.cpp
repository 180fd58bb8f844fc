#include "stepwatch/base/json/json_writer.h"
#include "stepwatch/base/text/unicode.h"
#include "stepwatch/engine/answers/escaped_text.h"
#include "stepwatch/engine/answers/rank_answer.h"
#include "stepwatch/engine/answers/show_answer.h"
#include "stepwatch/model/provenance.h"
#include "tests/support/scenarios.h"
#include "tests/support/test_registry.h"

using namespace stepwatch;
using namespace stepwatch::testing;

class ShowAnswerTest : public QObject {
    Q_OBJECT

private slots:
    void countsEveryPoint();
    void saysWhatMovedFirst();
    void keepsTheFirstAndTheLastOfManyIncidents();
    void callsNothingBestOnAGuess();
    void endsACrashWithItsLog();
    void findsTheCauseAboveALaunchersSummary();
    void leadsWithWhatDiffersAndAgreesWithRank();
    void putsAFewRunsSideBySide();
    void shortensLargeNumbersAndOmitsAnEmptyImportance();
    void averagesTheSeedsOfOneSetting();
    void labelsGroupsOfManyKeysBriefly();
    void isBoundedWhateverTheRunsHold();
};

namespace {

LoadedRequest examinedForShow(const std::vector<RunPtr>& runs)
{
    return LoadedRequest::of(Request{.findsIncidents = true, .spikes = SpikeRule()}, runs);
}

ShowAnswer shownOf(const std::vector<RunPtr>& runs)
{
    return ShowAnswer::of(examinedForShow(runs));
}

/// Empty if the text has `part`, and else the whole text, so that a failure prints it.
std::string unlessShown(const ShowAnswer& answer, std::string_view part)
{
    const std::string text = plainText(answer.table());
    return contains(text, part) ? "" : text;
}

std::size_t omittedCount(const Json& document, std::string_view what)
{
    for (const Json& entry : document["omitted"]) {
        if (entry["what"] == what)
            return entry["count"];
    }
    return 0;
}

/// A level of 2 with a little noise, which leaps to 50 for three steps from each of `starts`.
std::function<double(Step)> leapingAt(const std::vector<Step>& starts)
{
    return [starts](Step step) {
        const bool leaps =
            std::ranges::any_of(starts, [step](Step start) { return step >= start && step < start + 3; });
        return leaps ? 50 : 2 + 0.01 * static_cast<double>(step % 3);
    };
}

/// Runs with random numbers of metrics, keys, final values and incidents, and with awkward texts of random lengths.
class AwkwardRuns {
public:
    explicit AwkwardRuns(unsigned seed) : m_random(seed), m_longest(oneOf({3, 40, 90, 700})) {}

    std::vector<RunPtr> make()
    {
        std::vector<std::string> metrics{"train/loss " + text(), "val/loss " + text(), "grad_norm " + text()};
        for (std::size_t i = oneOf({0, 5, 14}); i > 0; --i)
            metrics.push_back(text() + " loss " + std::to_string(i));
        std::vector<std::string> keys(oneOf({0, 2, 30}));
        std::ranges::generate(keys, [this] { return text(); });
        std::vector<RunPtr> runs(oneOf({1, 1, 1, 2, 4, 5, 24}));
        for (std::size_t i = 0; i < runs.size(); ++i)
            runs[i] = run(text() + std::to_string(i), metrics, keys);
        return runs;
    }

    std::string text()
    {
        static constexpr std::array pieces{"a", "W", " ", "\"", "\\", "\n", "\x1b", "é", "損", "😀", "\xff", "7"};
        std::string made = "x";
        for (std::size_t i = m_random() % m_longest; i > 0; --i)
            made += pieces.at(m_random() % pieces.size());
        return made;
    }

private:
    std::size_t oneOf(std::initializer_list<std::size_t> choices)
    {
        return choices.begin()[m_random() % choices.size()];
    }

    RunPtr run(const std::string& name, std::span<const std::string> metrics, std::span<const std::string> keys)
    {
        Json config{{"seed", m_random() % 3}};
        for (const std::string& key : keys)
            config[asUtf8(key)] = m_random() % 2 == 0 ? Json(asUtf8(text())) : Json(m_random() % 2);
        MadeRun made(name, config);
        made.state = static_cast<RunState>(m_random() % 5);
        const auto first = static_cast<Step>(oneOf({1, 4'000'000'000'000'000'000}));
        const auto last = first + static_cast<Step>(oneOf({0, 60, 60}));
        const double scale = m_random() % 2 == 0 ? 1 : -1.2345678e-300;
        for (const std::string& metric : metrics.first(m_random() % 9 == 0 ? 0 : metrics.size()))
            made.add(metric, first, last, [&](Step step) {
                return m_random() % 50 == 0 ? notANumber : scale * static_cast<double>(1 + step % 7);
            });
        Run whole = *made.snapshot();
        RunDetails details = *whole.details;
        details.outcomeReason = text();
        details.totalSteps = 2 * last;
        details.launches = {sharedLaunch({.command = {text(), text()},
                                          .cwd = text(),
                                          .host = text(),
                                          .slurmJob = text(),
                                          .commit = text(),
                                          .branch = text(),
                                          .python = text()})};
        std::vector<Incident> incidents;
        for (std::size_t i = oneOf({0, 3, 60}); i > 0; --i) {
            const Step step = first + static_cast<Step>(m_random() % 20 * 500);
            details.finalValues.emplace_back(text(), scale);
            whole.resumes.push_back(step);
            incidents.push_back({.kind = static_cast<Incident::Kind>(m_random() % 10),
                                 .metric = text(),
                                 .step = step,
                                 .lastStep = step + 1,
                                 .detail = text(),
                                 .abandoned = m_random() % 3 == 0,
                                 .stacks = {{{0, 2, 4}, {text(), text(), text(), text(), text()}}}});
        }
        std::ranges::sort(incidents, {}, &Incident::step);
        whole.step = {StepMeaning::Unit::Epoch, text()};
        whole.details = std::make_shared<const RunDetails>(std::move(details));
        whole.incidents = std::make_shared<const std::vector<Incident>>(std::move(incidents));
        return std::make_shared<const Run>(std::move(whole));
    }

    std::mt19937 m_random;
    std::size_t m_longest;
};

} // namespace

void ShowAnswerTest::countsEveryPoint()
{
    const auto loss = [](Step step) {
        return step == 654'321 ? 9 : step == 123'457 ? 0.5 : 2 + 0.01 * static_cast<double>(step % 2);
    };
    const ShowAnswer answer = shownOf({MadeRun("big").add("loss", 1, 1'000'000, loss).snapshot()});
    QCOMPARE(unlessShown(answer, "big: finished at step 1,000,000"), "");
    QCOMPARE(unlessShown(answer, "step 654,321: spike in loss: 9"), "");
    QCOMPARE(unlessShown(answer, "2.005 (100)    0.5 at 123,457 (best)  9 at 654,321\n"), "");
    const Json metric = answer.json()["metrics"][0];
    QCOMPARE(metric["best"].dump(), R"({"value":0.5,"step":123457})");
    QCOMPARE(metric["trend"][2]["max"].get<double>(), 9);
    QCOMPARE(metric["trend"][3]["from"].get<Step>(), 750'001);
}

void ShowAnswerTest::saysWhatMovedFirst()
{
    MadeRun run("llm");
    run.add("train/loss", 1, 400, leapingAt({220}));
    for (Step layer = 0; layer < 12; ++layer)
        run.add(fmt::format("grad_norm/layer_{}", layer), 1, 400, leapingAt({layer == 7 ? 200 : 201 + layer}));
    const ShowAnswer answer = shownOf({run.snapshot()});
    QCOMPARE(unlessShown(answer, "step 200 to 222: spike in grad_norm/layer_7"), "");
    QCOMPARE(unlessShown(answer, "it moved first, then grad_norm/layer_0 at 201, grad_norm/layer_1 at 202, "
                                 "and 10 more, among them train/loss at 220"),
             "");
    QCOMPARE(unlessShown(answer, "Left out: 12 metrics (stepwatch ls)."), "");
    QCOMPARE(answer.json()["unhealthy_runs"].get<int>(), 1);

    MadeRun tied("tied");
    tied.add("loss", 1, 400, leapingAt({200})).add("grad_norm", 1, 400, leapingAt({200}));
    QVERIFY(!unlessShown(shownOf({tied.snapshot()}), "moved first").empty());
}

void ShowAnswerTest::keepsTheFirstAndTheLastOfManyIncidents()
{
    std::vector<Step> starts;
    for (Step start = 300; start <= 6000; start += 300)
        starts.push_back(start);
    const Json shown = shownOf({MadeRun("a").add("loss", 1, 6100, leapingAt(starts)).snapshot()}).json();
    QCOMPARE(shown["incidents"].front()["step"].get<Step>(), 300);
    QCOMPARE(shown["incidents"].back()["step"].get<Step>(), 6000);
    QCOMPARE(shown["incidents"].size() + omittedCount(shown, "major incidents"), starts.size());
}

void ShowAnswerTest::callsNothingBestOnAGuess()
{
    MadeRun run("a");
    run.state = RunState::Stopped;
    const ShowAnswer answer = shownOf(
        {run.add("acc", 1, 8, times(0.1)).add("zeta", 1, 8, times(-1)).add("train_time", 1, 8, times(3)).snapshot()});
    const Json metrics = answer.json()["metrics"];
    QCOMPARE(metrics[0]["better"].get<std::string>(), "higher");
    QCOMPARE(metrics.size(), 3U);
    QVERIFY(metrics[1]["best"].is_null() && metrics[2]["best"].is_null());
    QCOMPARE(unlessShown(answer, "No major incident.\nIts files have stopped changing, and do not say how it ended."),
             "");
    QCOMPARE(unlessShown(shownOf({MadeRun("b").add("zeta", 1, 8, times(-1)).snapshot()}), "-8 at 8 (best?)"), "");
}

void ShowAnswerTest::endsACrashWithItsLog()
{
    std::string log;
    for (int step = 1; step <= 50; ++step)
        log += fmt::format("step {} loss {}\n", step, 3 - 0.01 * step);
    log += "connecting with password=hunter2secret\nTraceback (most recent call last):\n"
           "  File \"train.py\", line 9, in <module>\n    step()\ntorch.OutOfMemoryError: CUDA out of memory.\n";
    const ScratchFolder folder;
    folder.write("a/train.log", log);
    const CommandResult shown = runCommand(STEPWATCH_BIN_DIR "/stepwatch", {"show", folder.path("a")});
    QCOMPARE(shown.status, 0);
    for (const char* const part :
         {"crashed at step 50", "Cause (out-of-memory): ", "a/train.log:\n", "password=[redacted]",
          "      step()\n  torch.OutOfMemoryError: CUDA out of memory.\n"})
        QVERIFY2(contains(shown.output, part), shown.output.c_str());
    const Json document =
        Json::parse(runCommand(STEPWATCH_BIN_DIR "/stepwatch", {"show", folder.path("a"), "--json"}).output);
    QCOMPARE(document["runs"][0]["cause"]["kind"].get<std::string>(), "out-of-memory");
    QCOMPARE(document["log"].back().get<std::string>(), "torch.OutOfMemoryError: CUDA out of memory.");
}

void ShowAnswerTest::findsTheCauseAboveALaunchersSummary()
{
    const ScratchFolder folder;
    const CommandResult ran =
        runCommand(STEPWATCH_BIN_DIR "/stepwatch",
                   {"run", "--dir", folder.path(), "--name", "a", "--", "sh", "-c",
                    "echo step 1 loss 3; echo step 2 loss 2; echo 'Traceback (most recent call last):';"
                    "echo '  File \"t.py\", line 1, in <module>'; echo 'ValueError: bad batch';"
                    "for i in a b c d e f g h i j k l m n; do echo closing worker $i; done; exit 1"});
    QCOMPARE(ran.status, 1);
    const std::string shown = runCommand(STEPWATCH_BIN_DIR "/stepwatch", {"show", folder.path("a")}).output;
    QVERIFY2(contains(shown, ", less its last 14 lines:\n"), shown.c_str());
    QVERIFY2(contains(shown, "in <module>\n  ValueError: bad batch\n"), shown.c_str());
}

void ShowAnswerTest::leadsWithWhatDiffersAndAgreesWithRank()
{
    const LoadedRequest input = examinedForShow(transformed(plantedSweep(1), &Subject::run));
    const ShowAnswer answer = ShowAnswer::of(input);
    const Json shown = answer.json();
    const Json ranked = RankAnswer::of(input.subjects(), {}, true).value().json();
    QCOMPARE(answer.table()[0].lines.front(), "36 runs: 36 finished. Major incidents in 3 of them.");
    QCOMPARE(answer.table()[1].rows[1].front(), "optim.lr");
    QCOMPARE(shown["differences"][0]["importance"].dump(), ranked["importance"]["optim.lr"].dump());
    for (const char* const key : {"metric", "better", "better_from", "at", "last"})
        QCOMPARE(shown["ranking"][key].dump(), ranked[key].dump());
    for (std::size_t place = 0; place < 3; ++place) {
        QCOMPARE(shown["runs"][place]["name"].dump(), ranked["runs"][place]["name"].dump());
        QCOMPARE(shown["runs"][place]["value"].dump(), ranked["runs"][place]["value"].dump());
    }
    QCOMPARE(unlessShown(answer, "Best of 12 groups: lr = 0.001, width = 128, with a mean of "), "");
}

void ShowAnswerTest::shortensLargeNumbersAndOmitsAnEmptyImportance()
{
    std::vector<RunPtr> runs;
    for (const double size : {2.0, 1234567.0, 2e7, 6e8, 1.3e9})
        runs.push_back(
            MadeRun(std::to_string(runs.size()), {{"size", size}}).add("loss", 1, 20, constant(1 / size)).snapshot());
    const TableForm table = shownOf(runs).table();
    QCOMPARE(joined(table[1].rows[0], "|"), "DIFFERS|VALUES");
    QCOMPARE(joined(table[1].rows[1], "|"), "size|2.0, 1234567, 20M, 600M, 1.3B");
}

void ShowAnswerTest::averagesTheSeedsOfOneSetting()
{
    std::vector<RunPtr> runs;
    for (const int seed : {1, 2, 3})
        runs.push_back(MadeRun(std::to_string(seed), {{"seed", seed}}).add("loss", 1, 20, constant(seed)).snapshot());
    QCOMPARE(unlessShown(shownOf(runs), "One setting, with a mean of 2 ± 1 over 3 seeds"), "");
}

void ShowAnswerTest::labelsGroupsOfManyKeysBriefly()
{
    Json wide{{"lr", 2}};
    for (int key = 0; key < 100; ++key)
        wide["option" + std::to_string(key)] = true;
    Json other = wide;
    other.erase("option0");
    other["extra"] = true;
    std::vector<RunPtr> runs;
    for (const Json& config : {Json{{"lr", 1}}, wide, other, Json::object()}) {
        const auto place = static_cast<double>(runs.size() + 1);
        runs.push_back(
            MadeRun("r" + std::to_string(runs.size()), config).add("loss", 1, 20, constant(place)).snapshot());
    }
    ViewSettings view;
    view.runs.groupBy = allButTheSeed;
    const RankAnswer answer = RankAnswer::of(examinedForShow(runs).subjects(), view).value();
    const auto labels = transformed(answer.table().front().rows, [](const auto& row) { return row[1]; });
    QCOMPARE(joined(labels, "|"),
             "GROUP|lr = 1|lr = 2, 100 more keys as in r1|lr = 2, 100 more keys as in r2|none of the 102 keys");
    QCOMPARE(answer.json()["groups"][0]["keys"].size(), 102U);
}

void ShowAnswerTest::putsAFewRunsSideBySide()
{
    const auto run = [](const std::string& name, double lr, const std::string& commit, Step last) {
        Run made = *MadeRun(name, {{"lr", lr}, {"width", 8}}).add("loss", 1, last, constant(lr)).snapshot();
        RunDetails details = *made.details;
        details.launches = {sharedLaunch({.commit = commit, .python = "3.1" + commit.substr(0, 1)})};
        made.details = std::make_shared<const RunDetails>(std::move(details));
        return std::make_shared<const Run>(std::move(made));
    };
    const ShowAnswer answer =
        shownOf({run("a", 0.5, "1111111", 100), run("b", 0.25, "2222222", 100), run("c", 0.125, "2222222", 5)});
    QCOMPARE(alignedText(answer.table()[1].rows), "DIFFERS           a        b        c\n"
                                                  "(code)            1111111  2222222  2222222\n"
                                                  "lr                0.5      0.25     0.125\n"
                                                  "(package python)  3.11     3.12     3.12\n");
    QCOMPARE(unlessShown(answer, "1     b    0.25"), "");
    QCOMPARE(unlessShown(answer, "it reached only 5, less than half as far as the median run"), "");
}

void ShowAnswerTest::isBoundedWhateverTheRunsHold()
{
    for (unsigned seed = 0; seed < 120; ++seed) {
        AwkwardRuns awkward(seed);
        LoadedRequest input = LoadedRequest::of(Request{.findsIncidents = true}, awkward.make());
        for (unsigned i = 0; i < seed % 3 * 20; ++i)
            input.notLoaded.push_back({awkward.text(), awkward.text()});
        const ShowAnswer answer = ShowAnswer::of(input);
        const std::string text = plainText(answer.table());
        const Json shown = answer.json();
        const std::string report = fmt::format("seed {}:\n{}", seed, text);
        QVERIFY2(text.size() < ShowAnswer::textLimit, report.c_str());
        QVERIFY2(jsonText(shown, JsonDialect::Strict).size() < ShowAnswer::jsonLimit, report.c_str());
        QVERIFY2(asUtf8(text) == text && printableLines(text) == text, report.c_str());
        // Whatever is not shown is counted.
        std::size_t curves = 0;
        for (const RunPtr& run : input.runs)
            curves += run->metrics.size();
        QCOMPARE(shown["metrics"].size() + omittedCount(shown, input.runs.size() == 1 ? "metrics" : "curves"), curves);
        QCOMPARE(shown["runs"].size() + omittedCount(shown, "runs"), input.runs.size());
    }
}

STEPWATCH_TEST(ShowAnswerTest)
#include "show_answer_test.moc"
