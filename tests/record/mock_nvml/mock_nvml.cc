// Stands in for libnvidia-ml.so.1. Its GPUs are the folders 0, 1, ... of the folder that MOCK_NVML names, and a MIG
// instance of GPU 0 is the folder 100, 101, ... Each reading is a file, and is not supported if that is missing.
// While a GPU has the file `hang` its calls wait, and with `lost` they fail. The file `asked` lists the readings taken.
#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include <unistd.h>

namespace {

constexpr int notSupported = 3, timeout = 10, gpuIsLost = 15, versionMismatch = 25;

using Handle = std::uintptr_t; // The folder's number, plus one.

struct Path {
    Path(Handle gpu, const char* name)
    {
        std::snprintf(text, sizeof text, "%s/%d/%s", std::getenv("MOCK_NVML"), static_cast<int>(gpu - 1), name);
    }

    bool exists() const { return ::access(text, F_OK) == 0; }

    char text[4096];
};

template <typename Read>
int readFile(Handle gpu, const char* name, Read read)
{
    if (FILE* const asked = std::fopen(Path(gpu, "asked").text, "a")) {
        std::fprintf(asked, "%s\n", name);
        std::fclose(asked);
    }
    while (Path(gpu, "hang").exists())
        ::usleep(10'000);
    if (Path(gpu, "lost").exists())
        return gpuIsLost;
    FILE* const file = std::fopen(Path(gpu, name).text, "r");
    if (file == nullptr)
        return notSupported;
    read(file);
    return std::fclose(file);
}

template <typename Number>
int number(Handle gpu, const char* name, Number* out)
{
    return readFile(gpu, name, [&](FILE* file) {
        unsigned long long value = 0;
        *out = static_cast<Number>(std::fscanf(file, "%llu", &value) == 1 ? value : 0);
    });
}

int text(Handle gpu, const char* name, char* out, unsigned room)
{
    return readFile(gpu, name, [&](FILE* file) { out[std::fread(out, 1, room - 1, file)] = 0; });
}

/// `words` is the size of an entry, whose first word is the id.
int processes(Handle gpu, unsigned* count, unsigned* entries, unsigned words)
{
    return readFile(gpu, "processes", [&](FILE* file) {
        for (*count = 0; std::fscanf(file, "%u", entries + *count * words) == 1;)
            ++*count;
    });
}

int nextEvent(std::uint64_t* event)
{
    for (Handle gpu = 1; Path(gpu, "uuid").exists(); ++gpu) {
        if (Path(gpu, "xid").exists() && number(gpu, "xid", event + 2) == 0) {
            event[0] = gpu;
            event[1] = 0x8;
            return std::remove(Path(gpu, "xid").text);
        }
    }
    return timeout;
}

} // namespace

// clang-format off
extern "C" {

int nvmlInit_v2() { return Path(1, "uuid").exists() ? 0 : 9; }
int nvmlShutdown() { return 0; }
int nvmlDeviceGetCount_v2(unsigned* count) { for (*count = 0; Path(*count + 1, "uuid").exists();) ++*count; return 0; }
int nvmlDeviceGetHandleByIndex_v2(unsigned index, Handle* gpu) { return Path(*gpu = index + 1, "denied").exists() ? 4 : 0; }
int nvmlDeviceGetUUID(Handle gpu, char* out, unsigned room) { return text(gpu, "uuid", out, room); }
int nvmlDeviceGetName(Handle gpu, char* out, unsigned room) { return text(gpu, "name", out, room); }
int nvmlDeviceGetUtilizationRates(Handle gpu, unsigned* out) { return number(gpu, "utilization", out); }
int nvmlDeviceGetPowerUsage(Handle gpu, unsigned* out) { return number(gpu, "milliwatts", out); }
int nvmlDeviceGetClockInfo(Handle gpu, int clock, unsigned* out) { return clock == 1 ? number(gpu, "clock", out) : notSupported; }
int nvmlDeviceGetTotalEccErrors(Handle gpu, int type, int, std::uint64_t* out) { return type == 1 ? number(gpu, "ecc", out) : notSupported; }
int nvmlEventSetCreate(Handle* set) { *set = 1; return 0; }
int nvmlEventSetFree(Handle) { return 0; }
int nvmlDeviceRegisterEvents(Handle, std::uint64_t types, Handle) { return types == 0x8 ? 0 : notSupported; }

#ifdef OLD_DRIVER
int nvmlDeviceGetMemoryInfo(Handle gpu, std::uint64_t* out) { number(gpu, "total", out); return number(gpu, "used", out + 2); }
int nvmlDeviceGetTemperature(Handle gpu, int, unsigned* out) { return number(gpu, "celsius", out); }
int nvmlDeviceGetCurrentClocksThrottleReasons(Handle gpu, std::uint64_t* out) { return number(gpu, "reasons", out); }
int nvmlDeviceGetComputeRunningProcesses(Handle gpu, unsigned* count, unsigned* out) { return processes(gpu, count, out, 4); }
int nvmlEventSetWait(Handle, std::uint64_t* event, unsigned) { return nextEvent(event); }
#else
int nvmlDeviceGetMemoryInfo_v2(Handle gpu, std::uint64_t* out)
{
    number(gpu, "total", out + 1);
    return static_cast<unsigned>(out[0]) == 0x2000028 ? number(gpu, "used", out + 4) : versionMismatch;
}
int nvmlDeviceGetTemperatureV(Handle gpu, unsigned* out) { return out[0] == 0x100000c ? number(gpu, "celsius", out + 2) : versionMismatch; }
int nvmlDeviceGetCurrentClocksEventReasons(Handle gpu, std::uint64_t* out) { return number(gpu, "reasons", out); }
int nvmlDeviceGetComputeRunningProcesses_v2(Handle gpu, unsigned* count, unsigned* out) { return processes(gpu, count, out, 6); }
int nvmlEventSetWait_v2(Handle, std::uint64_t* event, unsigned) { return nextEvent(event); }
int nvmlDeviceGetMigMode(Handle gpu, unsigned* mode, unsigned*) { return number(gpu, "mig", mode); }
int nvmlDeviceGetMaxMigDeviceCount(Handle, unsigned* count) { *count = 7; return 0; }
int nvmlDeviceGetMigDeviceHandleByIndex(Handle, unsigned slot, Handle* out) { return Path(*out = 101 + slot, "uuid").exists() ? 0 : 6; }
#endif
}
