#include "stepwatch/analysis/gpu_usage.h"

#include "stepwatch/model/system_metrics.h"

#include <fmt/format.h>

#include <set>

namespace stepwatch {
namespace {

double sampledSeconds(const MetricPtr& metric)
{
    double seconds = 0;
    if (metric && metric->outline.hasTimes) {
        for (const Series& part : splitAtGaps(metric->points, metric->gaps))
            seconds += part.back().time - part.time(0);
    }
    return seconds;
}

/// The trapezoid rule over at most 64 slices, in each of which the samples are taken to be evenly spaced.
double integralOverTime(const Series& part)
{
    const std::size_t intervals = part.size() - 1;
    const std::size_t slices = std::min<std::size_t>(intervals, 64);
    double integral = 0;
    for (std::size_t slice = 0; slice < slices; ++slice) {
        const std::size_t from = slice * intervals / slices;
        const std::size_t to = (slice + 1) * intervals / slices;
        Summary ends = part.summarise(from, to);
        ends.add(part.summarise(from + 1, to + 1));
        integral += ends.finite == 0 ? 0 : ends.mean() * (part.time(to) - part.time(from));
    }
    return integral;
}

/// W&B and MLflow sample every GPU of the machine, whether or not the job has it.
bool samplesWholeMachine(const Run& run)
{
    const auto has = [&](std::string_view format) {
        return std::ranges::count(*run.sources, format, &SourceFile::format) > 0;
    };
    return !has("system") && (has("wandb") || has("mlflow") || has("mlflow-db"));
}

} // namespace

std::optional<GpuUsage> GpuUsage::of(const Run& run)
{
    std::set<std::string_view> devices;
    for (const MetricPtr& metric : run.startingWith("system/gpu/")) {
        if (metric->isSystem())
            devices.insert(folderOf(metric->name));
    }
    const bool skipsIdleGpus = !devices.empty() && samplesWholeMachine(run);
    GpuUsage usage;
    double joules = 0;
    bool hasAllPower = true;
    for (const std::string_view device : devices) {
        const MetricPtr busy = run.find(fmt::format("{}/utilization_percent", device));
        const MetricPtr power = run.find(fmt::format("{}/power_watts", device));
        const double seconds = std::max({sampledSeconds(busy), sampledSeconds(power),
                                         sampledSeconds(run.find(fmt::format("{}/memory_bytes", device)))});
        if (!(seconds > 0) || (skipsIdleGpus && busy && busy->outline.max == 0))
            continue;
        ++usage.gpus;
        usage.hours += seconds / 3600;
        // A capture filter may have kept the power for only a part of the run.
        hasAllPower = hasAllPower && sampledSeconds(power) >= 0.9 * seconds;
        for (const Series& part : hasAllPower ? splitAtGaps(power->points, power->gaps) : std::vector<Series>())
            joules += integralOverTime(part);
    }
    if (hasAllPower)
        usage.kilowattHours = joules / 3.6e6;
    return usage.gpus == 0 ? std::nullopt : std::optional(usage);
}

std::string GpuUsage::text() const
{
    return fmt::format("{} GPU-hours on {}{}", shortNumber(hours, 3), counted(gpus, "GPU"),
                       kilowattHours ? fmt::format(", which drew {} kWh", shortNumber(*kilowattHours, 3)) : "");
}

} // namespace stepwatch
