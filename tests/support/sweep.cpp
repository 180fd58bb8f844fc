#include "tests/support/sweep.h"

#include "stepwatch/runs/library.h"

#include <QTest>

#include <nlohmann/json.hpp>

#include <cmath>

namespace stepwatch::testing {
namespace {

struct SweepRun {
    std::string name;
    int batchSize = 32;
    double lr = 0;
    double floor = 0;

    std::unique_ptr<Recorder> start(const std::string& folder) const
    {
        auto recorder = std::move(*Recorder::open(folder + "/" + name));
        recorder->setConfig({{"seed", 1}, {"data", {{"batch_size", batchSize}}}, {"optim", {{"lr", lr}}}});
        recorder->setTotalSteps(400);
        return recorder;
    }

    void train(Recorder& recorder, Step first, Step last) const
    {
        for (Step step = first; step <= last; ++step) {
            const auto tokens = static_cast<double>(batchSize * step);
            const double fault = name == "spike" && step == 137 ? 50 : name == "nan" && step >= 211 ? notANumber : 0;
            recorder.log({{"train/loss", floor + 100 / std::sqrt(tokens) + fault}, {"tokens", tokens}}, step);
        }
    }
};

} // namespace

std::unique_ptr<Recorder> recordSweep(const std::string& folder)
{
    for (const SweepRun& run :
         {SweepRun{"bs32", 32, 1e-4, 2}, {"bs64", 64, 2e-4, 2.1}, {"spike", 32, 3e-3, 2.2}, {"nan", 32, 1e-2, 2.3}})
        run.train(*run.start(folder), 1, 400);

    const SweepRun resumed{"resumed", 32, 4e-4, 2.4};
    resumed.train(*resumed.start(folder), 1, 200);
    auto recorder = resumed.start(folder);
    recorder->resumeFrom(150);
    resumed.train(*recorder, 151, 400);

    const SweepRun dead{"dead", 32, 5e-4, 2.5};
    recorder = dead.start(folder);
    dead.train(*recorder, 1, 300);
    recorder->end(Outcome::Crashed, "out of memory");

    const SweepRun live{"live", 32, 6e-4, 2.6};
    recorder = live.start(folder);
    live.train(*recorder, 1, 320);
    const auto written = [&] {
        const std::vector<RunPtr> runs = loadRuns(std::vector{folder + "/live"}).runs;
        return !runs.empty() && runs[0]->lastStep == 320 && runs[0]->status;
    };
    if (!QTest::qWaitFor(written, 30'000))
        qFatal("the live run was not written");
    return recorder;
}

} // namespace stepwatch::testing
