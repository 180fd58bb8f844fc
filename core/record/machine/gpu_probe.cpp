#include "stepwatch/record/machine/gpu_probe.h"

#include "stepwatch/base/text/numbers.h"
#include "stepwatch/base/text/text.h"

#include <fmt/format.h>

namespace stepwatch::machine {

/// Which GPUs CUDA_VISIBLE_DEVICES leaves to any process of the job.
std::vector<bool> GpuProbe::visibleTo(const ProcessTree& tree) const
{
    // CUDA counts the fastest model first, unless it is told to go by the bus as NVML does.
    const bool areAlike =
        std::ranges::all_of(m_gpus, [&](const Gpu& gpu) { return gpu.device.name == m_gpus.front().device.name; });
    std::vector<bool> visible(m_gpus.size());
    bool isRestricted = false;
    // A launcher that sees every GPU may give each rank one, so only the processes that have the variable count.
    for (const auto& [id, process] : tree.members()) {
        if (!process.variables.visibleGpus)
            continue;
        isRestricted = true;
        for (const std::string_view listed : split(*process.variables.visibleGpus, ',')) {
            const std::string_view entry = trimmed(listed);
            const std::optional<std::int64_t> index = parseInteger(entry);
            const auto named = std::ranges::find_if(
                m_gpus, [&](const Gpu& gpu) { return !entry.empty() && gpu.device.uuid.starts_with(entry); });
            const std::int64_t place = index.value_or(named - m_gpus.begin());
            // CUDA ignores all from the first entry that names no GPU.
            if (place < 0 || place >= std::ssize(m_gpus))
                break;
            if (index && !areAlike && !process.variables.ordersGpusByBus)
                visible.assign(visible.size(), true);
            visible[static_cast<std::size_t>(place)] = true;
        }
    }
    return isRestricted ? visible : std::vector(m_gpus.size(), true);
}

void GpuProbe::findOwn(const ProcessTree& tree, int node, const Numbering& numbering)
{
    std::vector<bool> visible = visibleTo(tree);
    std::vector<std::size_t> own;
    std::vector<std::size_t> likely;
    for (std::size_t i = 0; i < m_gpus.size(); ++i) {
        if (m_gpus[i].number)
            continue;
        const std::optional<std::vector<int>> users = (*m_nvml)->processes(m_gpus[i].device.handle);
        if (users && std::ranges::any_of(*users, [&](int id) { return tree.members().contains(id); }))
            own.push_back(i);
        else if (visible[i] && (!users || (!users->empty() && !tree.hasHostIds())))
            likely.push_back(i);
    }
    m_driverKnowsOurIds = m_driverKnowsOurIds || !own.empty();
    if (!m_driverKnowsOurIds && !likely.empty() && tree.usesCuda())
        own = likely;
    for (const std::size_t i : own)
        visible[i] = true;
    for (const std::size_t i : own) {
        const auto before = std::count(visible.begin(), visible.begin() + static_cast<std::ptrdiff_t>(i), true);
        const auto onNode = std::count(visible.begin(), visible.end(), true);
        m_gpus[i].number = numbering(m_gpus[i].device.uuid, static_cast<int>(node * onNode + before));
    }
}

void GpuProbe::measure(Gpu& gpu, const CapturePolicy& policy, const std::vector<std::pair<Nvml::Handle, double>>& xids,
                       Readings& readings)
{
    Nvml& nvml = **m_nvml;
    const Nvml::Device& device = gpu.device;
    const std::string name = fmt::format("system/gpu/{}", *gpu.number);
    readings.labels[name] = fmt::format("{}, GPU {} of {}", device.name, device.index, m_host);
    const auto add = [&](const char* field, const auto& read) { readings.add(policy, name + "/" + field, read); };
    const auto memory = [&](double Nvml::Memory::*part) {
        const std::optional<Nvml::Memory> info = nvml.memory(device.handle);
        return info ? std::optional(*info.*part) : std::nullopt;
    };
    add("utilization_percent", [&] { return nvml.utilization(device.handle); });
    add("memory_bytes", [&] { return memory(&Nvml::Memory::used); });
    add("memory_limit_bytes", [&] { return memory(&Nvml::Memory::usable); });
    // A MIG instance shares its GPU's heat and clock, but the power is not its alone.
    add("power_watts", [&] { return device.handle == device.board ? nvml.watts(device.board) : std::nullopt; });
    add("temperature_celsius", [&] { return nvml.celsius(device.board); });
    add("clock_mhz", [&] { return nvml.megahertz(device.board); });
    add("throttled", [&] { return nvml.throttled(device.board); });
    add("ecc_errors", [&] {
        const std::optional<double> count = nvml.uncorrectedErrors(device.board);
        gpu.earlierErrors = gpu.earlierErrors ? gpu.earlierErrors : count;
        return count ? std::max(0.0, *count - *gpu.earlierErrors) : count;
    });
    add("xid", [&] {
        if (!gpu.reportsXids)
            gpu.reportsXids = nvml.watchXids(device.board);
        // The first error is the cause of those that follow it.
        const auto error = std::ranges::find(xids, device.board, &std::pair<Nvml::Handle, double>::first);
        return *gpu.reportsXids ? std::optional(error == xids.end() ? 0 : error->second) : std::nullopt;
    });
}

Readings GpuProbe::sample(const ProcessTree& tree, int node, const CapturePolicy& policy, const Numbering& numbering)
{
    if (!m_nvml && m_nvml.emplace(Nvml::load(m_library))) {
        for (Nvml::Device& device : (*m_nvml)->devices())
            m_gpus.push_back({std::move(device)});
    }
    Readings readings;
    if (m_gpus.empty())
        return readings;
    findOwn(tree, node, numbering);
    const auto xids = (*m_nvml)->takeXids();
    for (Gpu& gpu : m_gpus) {
        if (gpu.number)
            measure(gpu, policy, xids, readings);
    }
    return readings;
}

} // namespace stepwatch::machine
