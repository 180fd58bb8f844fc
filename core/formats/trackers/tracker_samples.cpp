#include "stepwatch/formats/trackers/tracker_samples.h"

#include <fmt/format.h>

namespace stepwatch {
namespace {

struct SampleConversion {
    std::string_view key; ///< `#` stands for a GPU's number. A key without one is of the node.
    std::string_view quantity;
    double factor = 1;
    bool isCounter = false; ///< The tracker logs a running total, and the quantity is its rate.
};

constexpr double bytesInMebibyte = 1024.0 * 1024;
constexpr double bytesInGibibyte = 1024 * bytesInMebibyte;

constexpr SampleConversion wandbConversions[] = {
    {"gpu.#.gpu", "utilization_percent"},
    {"gpu.#.memoryAllocatedBytes", "memory_bytes"},
    {"gpu.#.memoryAllocated", "memory_percent"},
    {"gpu.#.powerWatts", "power_watts"},
    {"gpu.#.powerPercent", "power_percent"},
    {"gpu.#.temp", "temperature_celsius"},
    {"gpu.#.smClock", "clock_mhz"},
    {"cpu", "cpu_percent"},
    {"proc.memory.rssMB", "memory_bytes", bytesInMebibyte},
    {"proc.memory.availableMB", "memory_available_bytes", bytesInMebibyte},
    {"memory_percent", "memory_percent"},
    {"memory", "memory_percent"},
    {"disk./.usageGB", "disk_used_bytes", bytesInGibibyte},
    {"disk./.usagePercent", "disk_used_percent"},
    {"network.recv", "network_received_bytes_per_second", 1, true},
    {"network.sent", "network_sent_bytes_per_second", 1, true},
};

constexpr SampleConversion mlflowConversions[] = {
    {"gpu_#_utilization_percentage", "utilization_percent"},
    {"gpu_#_memory_usage_megabytes", "memory_bytes", 1e6},
    {"gpu_#_memory_usage_gigabytes", "memory_bytes", 1e9},
    {"gpu_#_memory_usage_percentage", "memory_percent"},
    {"gpu_#_power_usage_watts", "power_watts"},
    {"gpu_#_power_usage_percentage", "power_percent"},
    {"cpu_utilization_percentage", "cpu_percent"},
    {"system_memory_usage_megabytes", "memory_bytes", 1e6},
    {"system_memory_usage_percentage", "memory_percent"},
    {"disk_available_megabytes", "disk_free_bytes", 1e6},
    {"disk_usage_megabytes", "disk_used_bytes", 1e6},
    {"disk_usage_percentage", "disk_used_percent"},
    {"network_receive_megabytes", "network_received_bytes_per_second", 1e6, true},
    {"network_transmit_megabytes", "network_sent_bytes_per_second", 1e6, true},
};

constexpr SampleConversion trackioConversions[] = {
    {"gpu/#/utilization", "utilization_percent"},
    {"gpu/#/allocated_memory", "memory_bytes", bytesInGibibyte},
    {"gpu/#/total_memory", "memory_limit_bytes", bytesInGibibyte},
    {"gpu/#/power", "power_watts"},
    {"gpu/#/power_percent", "power_percent"},
    {"gpu/#/temp", "temperature_celsius"},
    {"gpu/#/sm_clock", "clock_mhz"},
    {"gpu/#/throttle_thermal", "throttled"},
    {"gpu/#/throttle_hw_slowdown", "throttled"},
    {"cpu/utilization", "cpu_percent"},
    {"memory/used", "memory_bytes", bytesInGibibyte},
    {"memory/total", "memory_limit_bytes", bytesInGibibyte},
    {"memory/available", "memory_available_bytes", bytesInGibibyte},
    {"disk/read_mb_per_sec", "disk_read_bytes_per_second", bytesInMebibyte},
    {"disk/write_mb_per_sec", "disk_write_bytes_per_second", bytesInMebibyte},
    {"network/recv_mb_per_sec", "network_received_bytes_per_second", bytesInMebibyte},
    {"network/sent_mb_per_sec", "network_sent_bytes_per_second", bytesInMebibyte},
};

/// The device that `key` is of, such as `gpu/3`, if the key has that pattern.
std::optional<std::string> deviceInKey(std::string_view pattern, std::string_view key)
{
    const std::size_t mark = pattern.find('#');
    if (mark == std::string_view::npos)
        return key == pattern ? std::optional<std::string>("node/0") : std::nullopt;
    if (!skipPrefix(key, pattern.substr(0, mark)) || !key.ends_with(pattern.substr(mark + 1)))
        return std::nullopt;
    key.remove_suffix(pattern.size() - mark - 1);
    const bool isNumber = !key.empty() && key.size() <= 3 && std::ranges::all_of(key, isDigit);
    return isNumber ? std::optional(fmt::format("gpu/{}", key)) : std::nullopt;
}

void storeConverted(ParsedRun& parsedRun, const std::string& name, const SampleConversion& conversion, Point point)
{
    if (!std::isfinite(point.time))
        return parsedRun.tally.leaveOutValue("they are samples of the machine with no time", name, point.value);
    if (conversion.isCounter) {
        const auto [known, isNew] = parsedRun.sampledTotals.try_emplace(name);
        const auto [total, time] = std::exchange(known->second, {point.value, point.time});
        if (isNew || !(point.value >= total) || point.time <= time)
            return parsedRun.tally.leaveOutValue("a running total gives a rate only from its second reading on", name,
                                                 point.value);
        point.value = (point.value - total) / (point.time - time);
    }
    point.value *= conversion.factor;
    MetricTable& samples = parsedRun.samples;
    const MetricTable::Id id = samples.idOf(name);
    const std::optional<Point> last = id == MetricTable::refused ? std::nullopt : samples.lastPoint(id);
    // Each of several flags may say that a GPU is throttled.
    if (last && last->time == point.time && conversion.quantity == "throttled")
        return samples.redraw(id, {last->step, std::max(last->value, point.value), point.time});
    point.step = last ? last->step + 1 : 0;
    const std::optional<Point> before = last ? samples.pointAt(id, last->step - 1) : std::nullopt;
    samples.addSample(id, point, before ? longestPauseAfter(last->time - before->time) : 600);
}

bool addConverted(ParsedRun& parsedRun, std::span<const SampleConversion> conversions, std::string_view key,
                  std::string_view node, const Point& point)
{
    for (const SampleConversion& conversion : conversions) {
        if (const std::optional<std::string> device = deviceInKey(conversion.key, key)) {
            storeConverted(
                parsedRun,
                fmt::format("system/{}/{}{}{}", *device, conversion.quantity, node.empty() ? "" : nodeLabelMark, node),
                conversion, point);
            return true;
        }
    }
    return false;
}

constexpr std::string_view unnamedSamples = "they are samples of the machine that Stepwatch has no name for";

} // namespace

void addWandbSample(ParsedRun& parsedRun, std::string_view key, double value, double time)
{
    const std::size_t mark = std::min(key.find("/l:"), key.size());
    if (!addConverted(parsedRun, wandbConversions, key.substr(0, mark), key.substr(std::min(mark + 3, key.size())),
                      {0, value, time}))
        parsedRun.tally.leaveOutValue(unnamedSamples, key, value);
}

void addTrackioSample(ParsedRun& parsedRun, std::string_view key, double value, double time)
{
    if (!addConverted(parsedRun, trackioConversions, key, {}, {0, value, time}))
        parsedRun.tally.leaveOutValue(unnamedSamples, key, value);
}

bool addMlflowSample(ParsedRun& parsedRun, std::string_view key, double value, double time)
{
    return skipPrefix(key, "system/") &&
           addConverted(parsedRun, mlflowConversions, fileNameOf(key), folderOf(key), {0, value, time});
}

} // namespace stepwatch
