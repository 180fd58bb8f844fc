#pragma once

#include <fmt/format.h>

#include <string>

namespace stepwatch::testing {

constexpr int firstSampleTime = 1'700'000'000;

/// The sampler's file for a node, with `count` samples 5 s apart, from `start` seconds after `firstSampleTime`. Each
/// GPU is 90% busy, draws 360 W, and uses 60 of its 80 GiB.
inline std::string sampleFile(int node, int gpus, int start, int count)
{
    std::string text = fmt::format(R"(# {{"format": "stepwatch.system", "version": 1, "interval": 5, )"
                                   R"("labels": {{"system/node/{0}": "host{0}"}}}})"
                                   "\ntime,system/node/{0}/cpu_percent",
                                   node);
    std::string cells = ",50";
    for (int gpu = node * gpus; gpu < (node + 1) * gpus; ++gpu) {
        for (const char* const quantity : {"utilization_percent", "power_watts", "memory_bytes", "memory_limit_bytes"})
            text += fmt::format(",system/gpu/{}/{}", gpu, quantity);
        cells += fmt::format(",90,360,{},{}", 60LL << 30, 80LL << 30);
    }
    for (int row = 0; row < count; ++row)
        text += fmt::format("\n{}{}", firstSampleTime + start + 5 * row, cells);
    return text + "\n";
}

/// A journal with a loss for each of the first `steps` seconds from `firstSampleTime`.
inline std::string timedJournal(int steps)
{
    std::string text = "{\"format\": \"stepwatch.journal\", \"version\": 1}\n";
    for (int step = 0; step < steps; ++step)
        text +=
            fmt::format("{{\"step\": {}, \"time\": {}, \"metrics\": {{\"loss\": 1}}}}\n", step, firstSampleTime + step);
    return text;
}

} // namespace stepwatch::testing
