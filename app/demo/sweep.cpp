#include "app/demo/sweep.h"

#include "app/demo/logbook.h"
#include "app/demo/trainer.h"

#include <chrono>
#include <thread>

namespace stepwatch::demo {

Result<void> runSweep(const SweepOptions& options, const std::function<bool()>& shouldStop)
{
    const std::string trainingText = writeLogbook(200'000, 1);
    const std::string heldOutText = writeLogbook(20'000, 2);
    // The last learning rate is high enough to diverge during warm-up.
    const std::pair<const char*, double> rates[] = {
        {"lr-0.01", 0.01}, {"lr-0.03", 0.03}, {"lr-0.1", 0.1}, {"lr-0.8", 0.8}};
    std::vector<std::unique_ptr<Trainer>> trainers;
    for (const auto& [name, rate] : rates) {
        auto trainer = Trainer::create({options.folder, name, rate, options.steps, trainingText, heldOutText});
        if (!trainer)
            return failure(trainer.error());
        trainers.push_back(std::move(*trainer));
    }
    while (!trainers.empty() && !shouldStop()) {
        const auto start = std::chrono::steady_clock::now();
        for (const auto& trainer : trainers)
            trainer->step();
        std::erase_if(trainers, [](const auto& trainer) { return trainer->ended(); });
        if (options.stepsPerSecond > 0)
            std::this_thread::sleep_until(start + std::chrono::microseconds(1'000'000 / options.stepsPerSecond));
    }
    return {};
}

} // namespace stepwatch::demo
