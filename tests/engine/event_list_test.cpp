#include "stepwatch/analysis/details_tree.h"
#include "stepwatch/control/recorder_status.h"
#include "stepwatch/engine/answers/event_list.h"
#include "stepwatch/engine/answers/source_answer.h"
#include "tests/support/made_runs.h"
#include "tests/support/test_registry.h"

using namespace stepwatch;
using namespace stepwatch::testing;

class EventListTest : public QObject {
    Q_OBJECT

private slots:

    void incidentsNotesAndCommandsAreOneListInOrderOfSteps()
    {
        Run run = *MadeRun("a").add("loss", 1, 2000, constant(1)).snapshot();
        run.details =
            std::make_shared<const RunDetails>(RunDetails{.markers = {{Marker::Kind::Note, 1500, "two\nlines"},
                                                                      {Marker::Kind::Artifact, 20, "model.pt"},
                                                                      {Marker::Kind::Command, 1200, "checkpoint; done"},
                                                                      {Marker::Kind::Note, 1500, "another"},
                                                                      {Marker::Kind::Command, 2000, "stop"},
                                                                      {Marker::Kind::Policy, 10, "every 5 steps"}}});
        RecorderStatus status;
        status.steering.commands = {{"1", {"checkpoint"}, "", CommandState::Done, 1200},
                                    {"2", {"lr", 7.0}, "ada", CommandState::Refused, std::nullopt, "too high"},
                                    {"3", {"stop"}}};
        run.status = std::make_shared<const RecorderStatus>(status);
        const std::vector<Episode> episodes =
            episodesOf(run, std::vector<Incident>{{Incident::Kind::Spike, "grad_norm", 1100, 1100, "50"},
                                                  {Incident::Kind::Spike, "loss", 1102, 1105, "9"},
                                                  {Incident::Kind::Crashed, "", 2000, 2000, "ValueError"}});

        const std::vector<ListedEvent> events = eventsOf(run, episodes);

        const auto line = [](const ListedEvent& event) {
            return event.steps() + "|" + event.kind + "|" + event.summary;
        };
        QCOMPARE(joined(transformed(events, line), "\n").c_str(),
                 "10|policy|every 5 steps\n"
                 "1,100 to 1,105|spike|grad_norm, then 1 more: 50\n"
                 "1,200|command|checkpoint; done\n"
                 "1,500|note|two lines\n"
                 "1,500|note|another\n"
                 "2,000|crashed|ValueError\n"
                 "2,000|command|stop; delivered\n"
                 "|command|lr = 7, asked for by ada; refused: too high\n"
                 "|command|stop; pending");
        QCOMPARE(eventCount(run, episodes), events.size());
        QVERIFY(events[3].key != events[4].key);
        QVERIFY(events[1].movements().size() == 2 && events[5].movements().empty());
        QVERIFY(events[5].isExplainedByEndOfLog() && !events[3].isExplainedByEndOfLog());
        QVERIFY(events[5].level == ListedEvent::Level::Grave && events[7].level == ListedEvent::Level::Warning);
    }

    void anEpisodeOfManyMetricsSaysWhenTheLossFollowed()
    {
        const RunPtr run = MadeRun("a").add("loss", 1, 200, constant(1)).snapshot();
        std::vector<Incident> incidents;
        for (const char* const metric :
             {"a/grad_norm", "b/grad_norm", "c/grad_norm", "d/grad_norm", "e/grad_norm", "loss"}) {
            const auto step = static_cast<Step>(100 + incidents.size());
            incidents.push_back({Incident::Kind::Spike, metric, step, step});
        }
        const std::string text = episodesOf(*run, incidents).at(0).describe(*run);
        QVERIFY2(contains(text, "d/grad_norm at 103, loss at 105 and 1 more"), text.c_str());
    }

    void aResumeIsDescribed()
    {
        const RunPtr run = MadeRun("a").add("loss", 1, 20, constant(1)).snapshot();
        const std::vector<Incident> incidents{{.kind = Incident::Kind::Resume, .step = 9, .lastStep = 9}};
        QCOMPARE(eventsOf(*run, episodesOf(*run, incidents)).at(0).summary, "training started again at this step");
    }

    void manyFilesOfOneFormatShareARowOfTheDetails()
    {
        Run run = *MadeRun("a").snapshot();
        run.sources = std::make_shared<const std::vector<SourceFile>>(std::vector<SourceFile>{
            {"mlflow", "/m/loss"}, {"csv", "/a/log.csv"}, {"mlflow", "/m/acc"}, {"mlflow", "/m/lr"}});
        const std::vector<DetailItem> sources = detailsTreeOf(run, "").back().children;
        QCOMPARE(joined(transformed(sources, &DetailItem::label), " "), "folder mlflow csv");
        QCOMPARE(sources[1].value, "3 files");
        QCOMPARE(joined(transformed(sources[1].children, &DetailItem::label), " "), "loss acc lr");
    }

    void aFileWithSeveralProblemsCountsOnce()
    {
        std::vector<Problem> problems;
        QCOMPARE(problemsInBrief(problems).c_str(), "");
        problems = {{"a.csv", "line 3"}, {"a.csv", "line 9"}};
        QCOMPARE(problemsInBrief(problems).c_str(), "1 file needs a look");
        problems.push_back({"runs", "no such folder", Problem::Kind::Missing});
        QCOMPARE(problemsInBrief(problems).c_str(), "2 paths need a look");
    }
};

STEPWATCH_TEST(EventListTest)
#include "event_list_test.moc"
