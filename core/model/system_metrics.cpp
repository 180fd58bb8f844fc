#include "stepwatch/model/system_metrics.h"

#include <fmt/format.h>

#include <array>

namespace stepwatch {

std::string Quantity::nameOn(std::string_view device) const
{
    return fmt::format("system/{}/{}/{}", kind == DeviceKind::Gpu ? "gpu" : "node", device, name);
}

std::span<const Quantity> allQuantities()
{
    using enum DeviceKind;
    using enum Quantity::Unit;
    static constexpr Quantity quantities[] = {
        {Gpu, "utilization_percent", "GPU utilisation", Percent},
        {Gpu, "memory_bytes", "GPU memory", Bytes, "memory_limit_bytes"},
        {Gpu, "power_watts", "GPU power", Watts},
        {Node, "cpu_percent", "CPU", Percent},
        {Node, "memory_bytes", "Memory", Bytes, "memory_limit_bytes"},
        {Node, "busiest_process_cpu_percent", "CPU of the busiest process", Percent},
        {Gpu, "temperature_celsius", "GPU temperature", Celsius},
        {Gpu, "clock_mhz", "GPU clock", Megahertz},
        {Node, "disk_free_bytes", "Free disk space", Bytes},
        {Node, "disk_read_bytes_per_second", "Disk reads", BytesPerSecond},
        {Node, "disk_write_bytes_per_second", "Disk writes", BytesPerSecond},
        {Node, "network_received_bytes_per_second", "Network, received", BytesPerSecond},
        {Node, "network_sent_bytes_per_second", "Network, sent", BytesPerSecond},
        {Gpu, "throttled", "GPU throttled"},
        {Gpu, "ecc_errors", "GPU ECC errors"},
        {Gpu, "xid", "GPU Xid errors"},
        {Node, "oom_kills", "Out-of-memory kills"},
        {Gpu, "memory_limit_bytes", "GPU memory limit", Bytes},
        {Node, "memory_limit_bytes", "Memory limit", Bytes},
        // Only other trackers sample the rest.
        {Gpu, "memory_percent", "GPU memory, share in use", Percent},
        {Gpu, "power_percent", "GPU power, share of its cap", Percent},
        {Node, "memory_percent", "Memory, share in use", Percent},
        {Node, "memory_available_bytes", "Available memory", Bytes},
        {Node, "disk_used_bytes", "Used disk space", Bytes},
        {Node, "disk_used_percent", "Disk space, share in use", Percent},
    };
    return quantities;
}

std::optional<SampleName> SampleName::of(std::string_view name)
{
    std::string_view rest = name;
    const bool isGpu = skipPrefix(rest, "system/gpu/");
    if (!isGpu && !skipPrefix(rest, "system/node/"))
        return std::nullopt;
    const std::string_view number = rest.substr(0, rest.find('/'));
    const bool isNumber = !number.empty() && number.size() <= 6 && std::ranges::all_of(number, isDigit);
    if (number.size() == rest.size() || !(isNumber || isOneOf(number, {"*", "{N}"})))
        return std::nullopt;
    rest.remove_prefix(number.size() + 1);
    for (const Quantity& quantity : allQuantities()) {
        if (quantity.name == rest && (quantity.kind == DeviceKind::Gpu) == isGpu)
            return SampleName{&quantity, folderOf(name), static_cast<int>(parseInteger(number).value_or(-1))};
    }
    return std::nullopt;
}

std::string SampleName::deviceTitle() const
{
    return fmt::format("{} {}", quantity->kind == DeviceKind::Gpu ? "GPU" : "node", number);
}

bool isSampleName(std::string_view name)
{
    const std::optional<SampleName> sample = SampleName::of(name);
    return sample && sample->number >= 0;
}

std::string deviceLabelOf(const Run& run, std::string_view metric)
{
    for (const auto& [device, label] : run.details->deviceLabels) {
        if (device == folderOf(metric))
            return label;
    }
    return {};
}

std::size_t trainingMetricCount(const Run& run)
{
    return run.metrics.size() -
           static_cast<std::size_t>(std::ranges::count_if(run.startingWith("system/"), &MetricHistory::isSystem));
}

DisplayUnit DisplayUnit::of(std::string_view metric, double largest)
{
    using enum Quantity::Unit;
    const std::optional<SampleName> sample = SampleName::of(metric);
    const Quantity::Unit unit = sample ? sample->quantity->unit : None;
    if (unit != Bytes && unit != BytesPerSecond)
        return {1, unit == Percent     ? "%"
                   : unit == Watts     ? " W"
                   : unit == Celsius   ? " °C"
                   : unit == Megahertz ? " MHz"
                                       : ""};
    static constexpr std::array<std::string_view, 6> names{"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
    double size = 1;
    std::size_t power = 0;
    for (; power + 1 < names.size() && std::abs(largest) >= 1024 * size; ++power)
        size *= 1024;
    return {size, fmt::format(" {}{}", names[power], unit == Bytes ? "" : "/s")};
}

std::string valueText(std::string_view metric, double value, int digits)
{
    const auto [size, suffix] = DisplayUnit::of(metric, value);
    if (suffix.empty() || !std::isfinite(value))
        return shortNumber(value, digits);
    return shortNumber(value / size, std::abs(value / size) < 999.5 ? 3 : 4) + suffix;
}

} // namespace stepwatch
