// Writes runs for the benchmarks: make_runs FORMAT OUT RUNS STEPS METRICS

#include "tests/bench/synthetic_run.h"
#include "tests/support/media_files.h"

#include <fmt/format.h>
#include <isa-l/igzip_lib.h>

#include <array>
#include <filesystem>
#include <fstream>
#include <random>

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

/// 200 kB of noise, as hard to pack as a photograph.
std::string noisyPng(unsigned seed)
{
    constexpr std::uint32_t side = 258;
    const auto bigEndian = [](std::size_t number) {
        return testing::rawBytes(__builtin_bswap32(static_cast<std::uint32_t>(number)));
    };
    const auto chunk = [&](const std::string& typed) {
        return bigEndian(typed.size() - 4) + typed + bigEndian(testing::bitwiseCrc(typed, 0xEDB88320));
    };
    std::mt19937 random(seed);
    std::vector<std::uint8_t> rows(std::size_t{side} * (1 + 3 * side));
    for (std::size_t i = 0; i < rows.size(); ++i)
        rows[i] = static_cast<std::uint8_t>(i % (1 + 3 * side) == 0 ? 0 : random());
    std::string packed(2 * rows.size(), '\0');
    isal_zstream stream{};
    isal_deflate_stateless_init(&stream);
    stream.gzip_flag = IGZIP_ZLIB;
    stream.next_in = rows.data();
    stream.avail_in = static_cast<std::uint32_t>(rows.size());
    stream.next_out = reinterpret_cast<std::uint8_t*>(packed.data());
    stream.avail_out = static_cast<std::uint32_t>(packed.size());
    isal_deflate_stateless(&stream);
    return "\x89PNG\r\n\x1A\n" + chunk("IHDR" + bigEndian(side) + bigEndian(side) + std::string("\x08\x02\0\0\0", 5)) +
           chunk("IDAT" + packed.substr(0, stream.total_out)) + chunk("IEND");
}

void writeImages(const std::string& folder, bench::SyntheticRun& run, Step steps)
{
    using namespace testing::tfevents;
    const std::array pictures{noisyPng(1), noisyPng(2), noisyPng(3)};
    std::ofstream file(folder + "/events.out.tfevents.1800000000.trainer");
    file << opening();
    for (Step step = 1; step <= steps; ++step)
        file << scalar(step, run.names()[0], static_cast<float>(run.value(0, step)))
             << value(step, "samples", oldImage(pictures.at(step % 3)));
}

/// Each goes back five steps, and gets ten further than the one before.
void writeLaunches(const std::string& folder, bench::SyntheticRun& run, Step launches)
{
    std::filesystem::create_directories(folder + "/.stepwatch");
    for (Step launch = 1; launch <= launches; ++launch) {
        std::ofstream file(fmt::format("{}/.stepwatch/launch-{}.jsonl", folder, launch));
        file << R"({"format": "stepwatch.journal", "version": 1})" << '\n';
        for (Step step = 10 * launch - 9; step <= 10 * launch + 5; ++step) {
            const std::string metrics = run.jsonObject(step, false);
            file << R"({"step": )" << step << R"(, "metrics": )" << metrics.substr(0, metrics.rfind('}') + 1) << "}\n";
        }
    }
}

/// Prints four metrics a line, as a hand-written loop does.
void writeConsoleLog(const std::string& folder, bench::SyntheticRun& run, Step steps)
{
    std::ofstream file(folder + "/train.log");
    for (Step step = 1; step <= steps; ++step)
        file << fmt::format("step {}/{} | loss: {:.4f} | lr: {:.2e} | grad norm: {:.4f} | dt: {:.2f}ms\n", step,
                            2 * steps, run.value(0, step), run.value(1, step), run.value(2, step), run.value(3, step));
}

void writeRun(std::string_view format, const std::string& folder, bench::SyntheticRun run, Step steps)
{
    if (format == "steps") {
        for (Step step = 1; step <= steps; ++step)
            std::ofstream(fmt::format("{}/metrics_step{}.json", folder, step)) << run.jsonObject(step, false);
        return;
    }
    if (format == "launches")
        return writeLaunches(folder, run, steps);
    if (format == "console")
        return writeConsoleLog(folder, run, steps);
    if (format == "images")
        return writeImages(folder, run, steps);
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
