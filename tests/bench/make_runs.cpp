// Writes runs for the benchmarks: make_runs FORMAT OUT RUNS STEPS METRICS

#include "tests/bench/synthetic_run.h"
#include "tests/formats/tracker_files.h"

#include <fmt/format.h>

#include <filesystem>
#include <fstream>

namespace {

using namespace stepwatch;

void writeEvents(const std::string& folder, bench::SyntheticRun& run, Step steps)
{
    std::ofstream file(folder + "/events.out.tfevents.1800000000.trainer");
    file << testing::tfevents::opening();
    for (Step step = 1; step <= steps; ++step) {
        for (std::size_t metric = 0; metric < run.names().size(); ++metric)
            file << testing::tfevents::scalar(step, run.names()[metric], static_cast<float>(run.value(metric, step)));
    }
}

void writeRun(std::string_view format, const std::string& folder, bench::SyntheticRun run, Step steps)
{
    if (format == "steps") {
        for (Step step = 1; step <= steps; ++step)
            std::ofstream(fmt::format("{}/metrics_step{}.json", folder, step)) << run.jsonObject(step, false);
        return;
    }
    if (format == "tfevents")
        return writeEvents(folder, run, steps);
    std::ofstream file(fmt::format("{}/metrics.{}", folder, format));
    file << (format == "csv" ? run.csvHeader() : "");
    for (Step step = 1; step <= steps; ++step)
        file << (format == "csv" ? run.csvRow(step) : run.jsonObject(step, true));
}

} // namespace

int main(int argc, char** argv)
{
    const std::vector<std::string> words(argv + 1, argv + argc);
    if (words.size() != 5)
        return 2;
    for (unsigned run = 0; run < std::stoul(words[2]); ++run) {
        const std::string folder = fmt::format("{}/run-{:03}", words[1], run);
        std::filesystem::create_directories(folder);
        writeRun(words[0], folder, {std::stoul(words[4]), run}, std::stoll(words[3]));
    }
    return 0;
}
