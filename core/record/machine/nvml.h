#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace stepwatch::machine {

/// NVIDIA's management library, loaded at run time. Any call may hang on a broken GPU. A reading is nullopt if the GPU
/// or the driver does not support it, or the GPU is lost.
class Nvml {
public:
    using Handle = void*;

    /// A GPU, or one MIG instance of a GPU.
    struct Device {
        Handle handle = nullptr;
        Handle board = nullptr; ///< The whole GPU.
        unsigned index = 0;     ///< The whole GPU's number in `nvidia-smi`.
        std::string uuid;
        std::string name;
    };

    struct Memory {
        double used = 0;
        double usable = 0;
    };

    /// Null if there is no such library, or no driver behind it.
    static std::unique_ptr<Nvml> load(const std::string& library);

    explicit Nvml(void* library) : m_library(library) {}

    Nvml(const Nvml&) = delete;
    Nvml& operator=(const Nvml&) = delete;
    ~Nvml();

    /// Those that this process may use, in the order of the PCI bus.
    std::vector<Device> devices() const;

    /// The ids of the processes that compute on it.
    std::optional<std::vector<int>> processes(Handle device) const;

    std::optional<double> utilization(Handle device) const;
    std::optional<Memory> memory(Handle device) const;
    std::optional<double> watts(Handle device) const;
    std::optional<double> celsius(Handle device) const;
    std::optional<double> megahertz(Handle device) const;
    /// 1 during a thermal, hardware or power-brake slowdown, and otherwise 0.
    std::optional<double> throttled(Handle device) const;
    std::optional<double> uncorrectedErrors(Handle device) const;

    /// Asks for the GPU's Xid errors, and returns whether they will come.
    bool watchXids(Handle board);
    /// Those since the last call, oldest first.
    std::vector<std::pair<Handle, double>> takeXids() const;

private:
    template <typename... Arguments>
    int call(const char* name, Arguments... arguments) const;
    template <typename Value, typename... Arguments>
    std::optional<Value> ask(const char* name, Arguments... arguments) const;
    Device describe(Handle handle, Handle board, unsigned index) const;

    void* m_library;
    bool m_isStarted = false;
    Handle m_events = nullptr;
};

} // namespace stepwatch::machine
