#include "stepwatch/analysis/verdicts/machine_samples.h"

#include "stepwatch/model/system_metrics.h"

#include <fmt/format.h>

namespace stepwatch {

std::vector<MetricPtr> samplesOfEach(const Run& run, std::string_view devices, std::string_view quantity)
{
    std::vector<MetricPtr> found;
    for (const MetricPtr& metric : run.startingWith(devices)) {
        if (fileNameOf(metric->name) == quantity && metric->isSystem() && metric->outline.hasTimes)
            found.push_back(metric);
    }
    return found;
}

MetricPtr samplesBeside(const Run& run, const MetricHistory& samples, std::string_view quantity)
{
    return run.find(fmt::format("{}/{}", folderOf(samples.name), quantity));
}

std::string describeDevice(const Run& run, const MetricHistory& samples)
{
    const std::optional<SampleName> name = SampleName::of(samples.name);
    const std::string label = deviceLabelOf(run, samples.name);
    return (name ? name->deviceTitle() : samples.name) + (label.empty() ? "" : " (" + label + ")");
}

Summary samplesBetween(const MetricHistory& samples, double from, double to)
{
    const std::size_t first = pointsLoggedBy(samples.points, from);
    const std::size_t end = pointsLoggedBy(samples.points, to);
    return first < end ? samples.points.summarise(first, end) : Summary();
}

double sampleAt(const MetricHistory& samples, double time)
{
    const std::size_t taken = pointsLoggedBy(samples.points, time);
    return taken == 0 ? notANumber : samples.points.value(taken - 1);
}

double newestSampleTime(std::span<const MetricPtr> metrics)
{
    double newest = -infinity;
    for (const MetricPtr& metric : metrics)
        newest = std::max(newest, metric->points.back().time);
    return newest;
}

std::string describeGpuErrors(const Run& run, double from, double to)
{
    constexpr std::size_t mostNamed = 3;
    from -= 300;
    std::vector<std::string> errors;
    for (const MetricPtr& codes : samplesOfEach(run, gpuDevices, "xid")) {
        if (const double code = samplesBetween(*codes, from, to).max; code > 0)
            errors.push_back(fmt::format("{} had Xid error {:.0f}", describeDevice(run, *codes), code));
    }
    for (const MetricPtr& counts : samplesOfEach(run, gpuDevices, "ecc_errors")) {
        // Each launch counts from 0, so only a rise that lasts to the end is new.
        const double least = std::min(samplesBetween(*counts, from, to).min, sampleAt(*counts, from));
        if (const double added = sampleAt(*counts, to) - least; added >= 1)
            errors.push_back(describeDevice(run, *counts) + " had " +
                             counted(static_cast<std::size_t>(clampedStep(added)), "uncorrected ECC error"));
    }
    if (const std::size_t count = errors.size(); count > mostNamed) {
        errors.resize(mostNamed);
        errors.push_back(counted(count - mostNamed, "more GPU error"));
    }
    return joined(errors, "; ");
}

} // namespace stepwatch
