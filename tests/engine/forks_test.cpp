#include "stepwatch/engine/loaded_request.h"
#include "stepwatch/engine/pipeline.h"
#include "tests/formats/tracker_files.h"
#include "tests/record/record_fixtures.h"
#include "tests/support/made_runs.h"

using namespace stepwatch;
using namespace stepwatch::testing;

namespace {

/// A run whose loss is `loss` from the step after `fork`, or from 0, up to `last`.
RunPtr trackedRun(const std::string& id, ForkPoint fork, Step last, double loss, const std::string& project = {})
{
    Run run =
        *MadeRun(project + id).add("loss", fork.trackerId.empty() ? 0 : fork.step + 1, last, constant(loss)).snapshot();
    run.details = std::make_shared<const RunDetails>(
        RunDetails{.project = project, .forkedFrom = std::move(fork), .trackerId = id});
    return std::make_shared<const Run>(std::move(run));
}

/// Three calls from `firstCall` on. With a `stride`, the step is the key `global_step`.
std::string forkedWandbFile(const std::string& id, const std::string& parent, int firstCall, int stride)
{
    const std::string branch = proto::bytes(1, parent) + '\x11' + rawBytes(firstCall - 1.0) + proto::bytes(3, "_step");
    const auto row = [&](int call) {
        return wandb::history(call, wandb::item({"loss"}, parent.empty() ? "1" : "2") +
                                        wandb::item({"global_step"}, std::to_string(stride * (call + 1))));
    };
    return wandb::file({proto::bytes(17, proto::bytes(1, id) + (parent.empty() ? "" : proto::bytes(23, branch))),
                        stride > 0 ? wandb::stepMetric("*", "global_step") : wandb::stepMetric("none", "global_step"),
                        row(firstCall), row(firstCall + 1), row(firstCall + 2)});
}

} // namespace

class ForksTest : public QObject {
    Q_OBJECT

private slots:

    void aForkIsDrawnFromItsParentWhileThatIsOpen()
    {
        Pipeline pipeline({});
        const auto forkAfter = [&](const RunSnapshots& posted) {
            pipeline.post(posted);
            const RunSnapshots changed = pipeline.update().snapshots;
            return changed.contains("c") ? lossOutline(changed.at("c")) : "unchanged";
        };
        QCOMPARE(forkAfter({{"c", trackedRun("c", {"b", 5}, 7, 3)}}), "6-7=3");
        QCOMPARE(forkAfter({{"otherb", trackedRun("b", {}, 9, 9, "other")}}), "unchanged");
        QCOMPARE(forkAfter({{"b", trackedRun("b", {"a", 2}, 4, 2)}}), "3-4=2 6-7=3");
        QCOMPARE(forkAfter({{"a", trackedRun("a", {}, 9, 1)}}), "0-2=1 3-4=2 6-7=3");
        QCOMPARE(forkAfter({{"b", trackedRun("b", {"a", 2}, 9, 2)}}), "0-2=1 3-5=2 6-7=3");
        QCOMPARE(forkAfter({{"b", nullptr}}), "6-7=3");
    }

    void forksOfEachOtherShowTheirOwnPoints()
    {
        Pipeline pipeline({});
        pipeline.post({{"a", trackedRun("a", {"b", 1}, 3, 1)}, {"b", trackedRun("b", {"a", 2}, 4, 2)}});
        QCOMPARE(outline(pipeline.update().snapshots), "a: 2-3=1; b: 3-4=2");
    }

    void aForkInWandbsFilesIsDrawnFromItsParent_data()
    {
        QTest::addColumn<int>("stride");
        QTest::addColumn<QString>("expected");
        QTest::newRow("by calls") << 0 << "0-1=1 2-4=2";
        QTest::newRow("by a step metric") << 10 << "10=1 20=1 30=2 40=2 50=2";
    }

    void aForkInWandbsFilesIsDrawnFromItsParent()
    {
        QFETCH(int, stride);
        QFETCH(QString, expected);
        const ScratchFolder folder;
        folder.write("offline-run-1-a/run-a.wandb", forkedWandbFile("a", "", 0, stride));
        folder.write("offline-run-2-b/run-b.wandb", forkedWandbFile("b", "a", 2, stride));
        Request request;
        request.paths = {folder.path()};
        request.runs = {"b"};
        QCOMPARE(lossOutline(LoadedRequest::of(request).runs.at(0)), expected);
    }
};

STEPWATCH_TEST(ForksTest)
#include "forks_test.moc"
