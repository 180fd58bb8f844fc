#include "stepwatch/record/machine/nvml.h"

#include <array>

#include <dlfcn.h>

namespace stepwatch::machine {
namespace {

// These follow the interface that NVIDIA's nvml.h describes.
constexpr int nvmlSuccess = 0;
constexpr int nvmlFunctionNotFound = 13;
constexpr unsigned long long nvmlXidEvent = 0x8;

struct NvmlUtilization {
    unsigned gpu, memory;
};

struct NvmlMemory {
    unsigned long long total, free, used;
};

struct NvmlMemory2 {
    unsigned version;
    unsigned long long total, reserved, free, used;
};

struct NvmlTemperature {
    unsigned version;
    int sensor, celsius;
};

struct NvmlProcess1 {
    unsigned id;
    unsigned long long memory;
};

struct NvmlProcess2 {
    unsigned id;
    unsigned long long memory;
    unsigned gpuInstance, computeInstance;
};

struct NvmlEvent {
    Nvml::Handle device;
    unsigned long long type, data;
    unsigned gpuInstance, computeInstance;
};

template <typename Structure>
constexpr unsigned nvmlVersionOf(unsigned version)
{
    return static_cast<unsigned>(sizeof(Structure)) | version << 24U;
}

} // namespace

template <typename... Arguments>
int Nvml::call(const char* name, Arguments... arguments) const
{
    void* const function = ::dlsym(m_library, name);
    return function == nullptr ? nvmlFunctionNotFound : reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
}

/// Calls a function whose last argument receives its answer.
template <typename Value, typename... Arguments>
std::optional<Value> Nvml::ask(const char* name, Arguments... arguments) const
{
    Value value{};
    return call(name, arguments..., &value) == nvmlSuccess ? std::optional(value) : std::nullopt;
}

std::unique_ptr<Nvml> Nvml::load(const std::string& library)
{
    // It is never unloaded, since it starts threads of its own.
    void* const loaded = ::dlopen(library.c_str(), RTLD_LAZY | RTLD_LOCAL);
    if (loaded == nullptr)
        return nullptr;
    auto nvml = std::make_unique<Nvml>(loaded);
    nvml->m_isStarted = nvml->call("nvmlInit_v2") == nvmlSuccess;
    return nvml->m_isStarted ? std::move(nvml) : nullptr;
}

Nvml::~Nvml()
{
    if (m_events != nullptr)
        call("nvmlEventSetFree", m_events);
    if (m_isStarted)
        call("nvmlShutdown");
}

Nvml::Device Nvml::describe(Handle handle, Handle board, unsigned index) const
{
    const auto text = [&](const char* function) {
        constexpr unsigned longest = 96;
        std::array<char, longest + 1> buffer{};
        return std::string(call(function, handle, buffer.data(), longest) == nvmlSuccess ? buffer.data() : "");
    };
    return {handle, board, index, text("nvmlDeviceGetUUID"), text("nvmlDeviceGetName")};
}

std::vector<Nvml::Device> Nvml::devices() const
{
    std::vector<Device> found;
    const unsigned count = ask<unsigned>("nvmlDeviceGetCount_v2").value_or(0);
    for (unsigned index = 0; index < count; ++index) {
        const std::optional<Handle> board = ask<Handle>("nvmlDeviceGetHandleByIndex_v2", index);
        if (!board)
            continue;
        unsigned isDivided = 0;
        if (!ask<unsigned>("nvmlDeviceGetMigMode", *board, &isDivided) || isDivided == 0) {
            found.push_back(describe(*board, *board, index));
            continue;
        }
        const unsigned slots = ask<unsigned>("nvmlDeviceGetMaxMigDeviceCount", *board).value_or(0);
        for (unsigned slot = 0; slot < slots; ++slot) {
            if (const auto instance = ask<Handle>("nvmlDeviceGetMigDeviceHandleByIndex", *board, slot))
                found.push_back(describe(*instance, *board, index));
        }
    }
    return found;
}

std::optional<std::vector<int>> Nvml::processes(Handle device) const
{
    std::vector<int> ids;
    const auto list = [&](const char* name, auto blank) {
        constexpr unsigned most = 1024;
        std::vector entries(most, blank);
        unsigned count = most;
        const int status = call(name, device, &count, entries.data());
        for (unsigned i = 0; status == nvmlSuccess && i < count && i < most; ++i)
            ids.push_back(static_cast<int>(entries[i].id));
        return status;
    };
    int status = list("nvmlDeviceGetComputeRunningProcesses_v2", NvmlProcess2{});
    if (status == nvmlFunctionNotFound)
        status = list("nvmlDeviceGetComputeRunningProcesses_v3", NvmlProcess2{});
    if (status == nvmlFunctionNotFound)
        status = list("nvmlDeviceGetComputeRunningProcesses", NvmlProcess1{});
    return status == nvmlSuccess ? std::optional(ids) : std::nullopt;
}

std::optional<double> Nvml::utilization(Handle device) const
{
    const auto rates = ask<NvmlUtilization>("nvmlDeviceGetUtilizationRates", device);
    return rates ? std::optional<double>(rates->gpu) : std::nullopt;
}

std::optional<Nvml::Memory> Nvml::memory(Handle device) const
{
    // The first version counts what the driver reserves as used.
    if (NvmlMemory2 info{nvmlVersionOf<NvmlMemory2>(2)};
        call("nvmlDeviceGetMemoryInfo_v2", device, &info) == nvmlSuccess)
        return Memory{static_cast<double>(info.used), static_cast<double>(info.total - info.reserved)};
    if (const auto info = ask<NvmlMemory>("nvmlDeviceGetMemoryInfo", device))
        return Memory{static_cast<double>(info->used), static_cast<double>(info->total)};
    return std::nullopt;
}

std::optional<double> Nvml::watts(Handle device) const
{
    const auto milliwatts = ask<unsigned>("nvmlDeviceGetPowerUsage", device);
    return milliwatts ? std::optional(*milliwatts / 1000.0) : std::nullopt;
}

std::optional<double> Nvml::celsius(Handle device) const
{
    constexpr int dieSensor = 0;
    if (NvmlTemperature info{nvmlVersionOf<NvmlTemperature>(1), dieSensor};
        call("nvmlDeviceGetTemperatureV", device, &info) == nvmlSuccess)
        return info.celsius;
    return ask<unsigned>("nvmlDeviceGetTemperature", device, dieSensor);
}

std::optional<double> Nvml::megahertz(Handle device) const
{
    constexpr int multiprocessorClock = 1;
    return ask<unsigned>("nvmlDeviceGetClockInfo", device, multiprocessorClock);
}

std::optional<double> Nvml::throttled(Handle device) const
{
    constexpr unsigned long long hardware = 0x8, softwareThermal = 0x20, hardwareThermal = 0x40, powerBrake = 0x80;
    auto reasons = ask<unsigned long long>("nvmlDeviceGetCurrentClocksEventReasons", device);
    if (!reasons)
        reasons = ask<unsigned long long>("nvmlDeviceGetCurrentClocksThrottleReasons", device);
    if (!reasons)
        return std::nullopt;
    return (*reasons & (hardware | softwareThermal | hardwareThermal | powerBrake)) != 0 ? 1 : 0;
}

std::optional<double> Nvml::uncorrectedErrors(Handle device) const
{
    constexpr int uncorrected = 1, sinceDriverLoaded = 0;
    const auto count = ask<unsigned long long>("nvmlDeviceGetTotalEccErrors", device, uncorrected, sinceDriverLoaded);
    return count ? std::optional(static_cast<double>(*count)) : std::nullopt;
}

bool Nvml::watchXids(Handle board)
{
    if (m_events == nullptr)
        m_events = ask<Handle>("nvmlEventSetCreate").value_or(nullptr);
    return m_events != nullptr && call("nvmlDeviceRegisterEvents", board, nvmlXidEvent, m_events) == nvmlSuccess;
}

std::vector<std::pair<Nvml::Handle, double>> Nvml::takeXids() const
{
    std::vector<std::pair<Handle, double>> errors;
    constexpr int mostAtOnce = 256;
    for (int i = 0; i < mostAtOnce && m_events != nullptr; ++i) {
        NvmlEvent event{};
        int status = call("nvmlEventSetWait_v2", m_events, &event, 0U);
        if (status == nvmlFunctionNotFound)
            status = call("nvmlEventSetWait", m_events, &event, 0U);
        if (status != nvmlSuccess)
            break;
        if (event.type == nvmlXidEvent)
            errors.emplace_back(event.device, static_cast<double>(event.data));
    }
    return errors;
}

} // namespace stepwatch::machine
