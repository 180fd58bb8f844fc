#include "stepwatch/record/machine/node_probe.h"

#include "stepwatch/base/text/numbers.h"
#include "stepwatch/base/text/text.h"
#include "stepwatch/record/machine/system_files.h"

#include <utility>

#include <sys/statvfs.h>
#include <unistd.h>

namespace stepwatch::machine {

std::optional<double> freeBytesIn(const std::string& folder)
{
    struct statvfs disk {};

    // Mounts of buckets report a size of 0.
    if (::statvfs(folder.c_str(), &disk) != 0 || disk.f_blocks == 0)
        return std::nullopt;
    return static_cast<double>(disk.f_bavail) * static_cast<double>(disk.f_frsize);
}

NodeProbe::NodeProbe(std::string root, const Clock& clock)
    : m_root(std::move(root)), m_clock(clock), m_group(m_root), m_earlierKills(m_group.oomKills())
{}

const std::string& NodeProbe::statusOf(const ProcessTree& tree, int process)
{
    const auto [status, isNew] = m_statuses.try_emplace(process);
    if (isNew)
        status->second = textOf(tree.folderOf(process) + "/status");
    return status->second;
}

/// A total falls when a process leaves the job with its counts, and that sample has no rate.
std::optional<double> NodeProbe::rateOf(const std::string& counter, std::optional<double> total)
{
    if (!total)
        return std::nullopt;
    m_totals[counter] = *total;
    const auto previous = m_previousTotals.find(counter);
    // Sums of the same seconds in another order differ in their last digits.
    if (previous == m_previousTotals.end() || *total < previous->second - 0.05 || m_seconds <= 0)
        return std::nullopt;
    return std::max(0.0, *total - previous->second) / m_seconds;
}

double NodeProbe::usableCpus(const ProcessTree& tree)
{
    // Each rank may be bound to CPUs of its own.
    std::vector<bool> allowed;
    for (const auto& [id, process] : tree.members()) {
        for (const std::string_view range : split(lineAfter(statusOf(tree, id), "Cpus_allowed_list:"), ',')) {
            const std::int64_t last = parseInteger(range.substr(range.find('-') + 1)).value_or(-1);
            const std::int64_t first = parseInteger(range.substr(0, range.find('-'))).value_or(0);
            if (first < 0 || first > last || last >= 65'536)
                continue;
            allowed.resize(std::max(allowed.size(), static_cast<std::size_t>(last) + 1));
            std::fill(allowed.begin() + first, allowed.begin() + last + 1, true);
        }
    }
    // The list also names CPUs that are offline, or could be plugged in.
    const std::string online = textOf(m_root + "/sys/devices/system/cpu/online");
    double onlineCount = 0;
    for (const std::string_view range : split(trimmed(online), ','))
        onlineCount += parseDouble(range.substr(range.find('-') + 1)).value_or(infinity) -
                       parseDouble(range.substr(0, range.find('-'))).value_or(0) + 1;
    const auto count = static_cast<double>(std::count(allowed.begin(), allowed.end(), true));
    return std::min({count > 0 ? count : static_cast<double>(::sysconf(_SC_NPROCESSORS_ONLN)),
                     onlineCount > 0 ? onlineCount : infinity, m_group.cpuQuota().value_or(infinity)});
}

std::optional<double> NodeProbe::busiestProcess(const ProcessTree& tree)
{
    std::optional<double> busiest;
    for (const auto& [id, process] : tree.members())
        busiest = std::max(busiest, rateOf(std::to_string(id), 100 * process.cpuSeconds));
    return busiest;
}

/// Only a walk over its pages tells how many a worker has copied. The walk takes milliseconds for each gigabyte, and
/// may stall the worker, so it gets a thousandth of the time and leaves huge workers alone.
void NodeProbe::measureOneInheritance(const ProcessTree& tree)
{
    constexpr double largestWalked = 4.0 * (1 << 30);
    const double now = m_clock.steady();
    std::pair<const int, Inheritance>* due = nullptr;
    for (auto& worker : m_inheritances) {
        if (numberAfter(statusOf(tree, worker.first), "VmRSS:") <= largestWalked &&
            (due == nullptr || worker.second.measuredAt < due->second.measuredAt))
            due = &worker;
    }
    if (due == nullptr || now < m_nextPageWalk)
        return;
    const std::string pages = textOf(tree.folderOf(due->first) + "/smaps_rollup");
    if (const auto anonymous = numberAfter(pages, "Anonymous:"))
        due->second.bytes = std::max(0.0, *anonymous - numberAfter(pages, "Private_Dirty:").value_or(0));
    due->second.measuredAt = now;
    m_nextPageWalk = now + 1000 * (m_clock.steady() - now);
}

double NodeProbe::memoryOfProcesses(const ProcessTree& tree)
{
    const auto anonymousOf = [&](int id) { return numberAfter(statusOf(tree, id), "RssAnon:").value_or(0); };
    std::map<int, Inheritance> inheritances;
    for (const auto& [id, process] : tree.members()) {
        const auto parent = tree.members().find(process.parent);
        if (parent == tree.members().end() || parent->second.stack != process.stack)
            continue;
        const auto known = m_inheritances.find(id);
        inheritances[id] = known != m_inheritances.end() && known->second.started == process.started
                               ? known->second
                               : Inheritance{process.started, std::min(anonymousOf(id), anonymousOf(process.parent))};
    }
    m_inheritances = std::move(inheritances);
    measureOneInheritance(tree);
    double own = 0;
    double shared = 0;
    for (const auto& [id, process] : tree.members()) {
        own += std::max(0.0, anonymousOf(id) - (m_inheritances.contains(id) ? m_inheritances[id].bytes : 0));
        shared = std::max(shared, numberAfter(statusOf(tree, id), "RssShmem:").value_or(0));
    }
    return own + shared;
}

/// The kernel's own count, which is exact, if the job has a limited cgroup to itself but for a shell or two.
std::optional<double> NodeProbe::memoryOfOwnGroup(const ProcessTree& tree)
{
    constexpr std::size_t mostOthers = 8;
    std::vector<int> others = m_group.processes();
    if (std::erase_if(others, [&](int id) { return tree.members().contains(id); }) == 0 || others.size() > mostOthers)
        return std::nullopt;
    double theirs = 0;
    for (const int id : others)
        theirs += numberAfter(statusOf(tree, id), "RssAnon:").value_or(0);
    const std::optional<double> all = m_group.memoryInUse();
    return all && theirs < *all / 10 ? std::optional(*all - theirs) : std::nullopt;
}

std::optional<double> NodeProbe::networkBytes(bool isSent) const
{
    std::optional<double> remoteAccess;
    const std::string adapters = m_root + "/sys/class/infiniband/";
    for (const Entry& adapter : entriesOf(adapters)) {
        const std::string ports = adapters + adapter.name + "/ports/";
        for (const Entry& port : entriesOf(ports)) {
            // These count words of four bytes.
            if (const auto words =
                    numberIn(ports + port.name + (isSent ? "/counters/port_xmit_data" : "/counters/port_rcv_data")))
                remoteAccess = remoteAccess.value_or(0) + 4 * *words;
        }
    }
    // Bridges and bonds repeat the traffic of the cards below them, but a container sees no card.
    std::optional<double> cards;
    std::optional<double> all;
    const std::string table = textOf(m_root + "/proc/net/dev");
    for (const std::string_view line : split(table, '\n')) {
        const std::string name(trimmed(line.substr(0, line.find(':'))));
        const std::vector<std::string_view> counts = wordsOf(line.substr(line.find(':') + 1));
        if (!contains(line, ":") || counts.size() < 9 || name == "lo" || (remoteAccess && name.starts_with("ib")))
            continue;
        const double bytes = parseDouble(counts[isSent ? 8 : 0]).value_or(0);
        all = all.value_or(0) + bytes;
        if (::access((m_root + "/sys/class/net/" + name + "/device").c_str(), F_OK) == 0)
            cards = cards.value_or(0) + bytes;
    }
    return all ? cards.value_or(*all) + remoteAccess.value_or(0) : remoteAccess;
}

Readings NodeProbe::sample(const ProcessTree& tree, const std::string& folder, const std::string& prefix,
                           const CapturePolicy& policy)
{
    const double now = m_clock.steady();
    m_seconds = now - std::exchange(m_sampledAt, now);
    m_previousTotals = std::exchange(m_totals, {});
    Readings readings;
    const auto add = [&](const char* field, const auto& measure) { readings.add(policy, prefix + field, measure); };
    add("cpu_percent", [&] {
        double seconds = 0;
        for (const auto& [id, process] : tree.members())
            seconds += process.cpuSeconds + process.reapedCpuSeconds;
        const std::optional<double> cores = rateOf("cpu", seconds);
        return cores ? std::min(100.0, 100 * *cores / usableCpus(tree)) : cores;
    });
    add("busiest_process_cpu_percent", [&] { return busiestProcess(tree); });

    std::optional<double> memory;
    const auto memoryInUse = [&] {
        if (!memory && m_group.memoryLimit())
            memory = memoryOfOwnGroup(tree);
        if (!memory)
            memory = memoryOfProcesses(tree);
        return *memory;
    };
    add("memory_bytes", memoryInUse);
    add("memory_limit_bytes", [&] {
        if (const std::optional<double> limit = m_group.memoryLimit())
            return limit;
        const std::optional<double> available = numberAfter(textOf(m_root + "/proc/meminfo"), "MemAvailable:");
        return available ? *available + memoryInUse() : available;
    });
    add("oom_kills", [&] {
        const std::optional<double> kills = m_group.oomKills();
        return kills ? std::max(0.0, *kills - m_earlierKills.value_or(0)) : kills;
    });

    add("disk_free_bytes", [&] { return freeBytesIn(folder); });
    std::optional<std::vector<std::string>> transfers;
    const auto diskRate = [&](const char* key) {
        if (!transfers) {
            transfers.emplace();
            for (const auto& [id, process] : tree.members())
                transfers->push_back(textOf(tree.folderOf(id) + "/io"));
        }
        std::optional<double> total;
        for (const std::string& text : *transfers) {
            if (const std::optional<double> bytes = numberAfter(text, key))
                total = total.value_or(0) + *bytes;
        }
        return rateOf(key, total);
    };
    add("disk_read_bytes_per_second", [&] { return diskRate("read_bytes:"); });
    add("disk_write_bytes_per_second", [&] { return diskRate("write_bytes:"); });
    add("network_received_bytes_per_second", [&] { return rateOf("received", networkBytes(false)); });
    add("network_sent_bytes_per_second", [&] { return rateOf("sent", networkBytes(true)); });
    m_statuses.clear();
    return readings;
}

} // namespace stepwatch::machine
