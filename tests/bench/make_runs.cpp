// Writes runs for the benchmarks: make_runs FORMAT OUT RUNS STEPS METRICS

#include "tests/bench/synthetic_run.h"

#include <fmt/format.h>

#include <filesystem>
#include <fstream>

namespace {

using namespace stepwatch;

void writeRun(std::string_view format, const std::string& folder, bench::SyntheticRun run, Step steps)
{
    if (format == "steps") {
        for (Step step = 1; step <= steps; ++step)
            std::ofstream(fmt::format("{}/metrics_step{}.json", folder, step)) << run.jsonObject(step, false);
        return;
    }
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
