#include "stepwatch/record/machine/control_group.h"

#include "stepwatch/base/text/numbers.h"
#include "stepwatch/base/text/text.h"
#include "stepwatch/record/machine/system_files.h"

#include <fmt/format.h>

namespace stepwatch::machine {
namespace {

/// A group and those below it, up to a number that is cheap to read.
std::vector<std::string> groupsBelow(const std::string& folder)
{
    constexpr std::size_t mostGroups = 256;
    std::vector<std::string> groups(folder.empty() ? 0 : 1, folder);
    for (std::size_t i = 0; i < groups.size() && groups.size() < mostGroups; ++i) {
        for (const Entry& entry : entriesOf(groups[i])) {
            if (entry.isFolder)
                groups.push_back(joinPath(groups[i], entry.name));
        }
    }
    return groups;
}

bool listHas(std::string_view commaSeparated, std::string_view item)
{
    return std::ranges::count(split(commaSeparated, ','), item) > 0;
}

} // namespace

ControlGroup::ControlGroup(const std::string& root)
    : m_memory(find(root, "memory")), m_cpu(find(root, "cpu")),
      m_machineMemory(numberAfter(textOf(root + "/proc/meminfo"), "MemTotal:"))
{}

ControlGroup::Hierarchy ControlGroup::find(const std::string& root, std::string_view controller)
{
    const std::string memberships = textOf(root + "/proc/self/cgroup");
    Hierarchy found;
    std::string_view group;
    for (const std::string_view line : split(memberships, '\n')) {
        // As in `4:memory:/slurm/job_7`, or `0::/user.slice` in version 2. On a system with both, version 1 holds.
        const std::vector<std::string_view> parts = split(line, ':');
        if (parts.size() >= 3 && (parts[1].empty() ? group.empty() : listHas(parts[1], controller))) {
            group = line.substr(parts[0].size() + parts[1].size() + 2);
            found.isVersion2 = parts[1].empty();
        }
    }
    const std::string mounts = group.empty() ? "" : textOf(root + "/proc/self/mountinfo");
    for (const std::string_view line : split(mounts, '\n')) {
        if (!contains(line, found.isVersion2 ? " - cgroup2 " : " - cgroup "))
            continue;
        const std::vector<std::string_view> words = wordsOf(line);
        std::string_view below = group;
        // A container mounts only its own part of the hierarchy.
        if (words.size() < 5 || !(found.isVersion2 || listHas(words.back(), controller)) ||
            (words[3] != "/" && !skipPrefix(below, words[3])))
            continue;
        found.folders = {root + std::string(words[4])};
        for (const std::string_view name : split(below, '/')) {
            if (!name.empty())
                found.folders.insert(found.folders.begin(), joinPath(found.folders.front(), name));
        }
    }
    return found;
}

std::pair<std::string, std::optional<double>> ControlGroup::tightest() const
{
    std::pair<std::string, std::optional<double>> found;
    const auto consider = [&](const std::string& folder, std::optional<double> limit) {
        if (limit && *limit < m_machineMemory.value_or(infinity) && *limit <= found.second.value_or(infinity))
            found = {folder, limit};
    };
    if (m_memory.folders.empty())
        return found;
    const std::string& own = found.first = m_memory.folders.front();
    // Version 1 also tells the limits of groups that a container hides.
    if (!m_memory.isVersion2)
        consider(std::string(own), numberAfter(textOf(own + "/memory.stat"), "hierarchical_memory_limit"));
    for (const std::string& folder : m_memory.folders)
        consider(folder, numberIn(folder + (m_memory.isVersion2 ? "/memory.max" : "/memory.limit_in_bytes")));
    return found;
}

std::optional<double> ControlGroup::memoryInUse() const
{
    const std::string stat = m_memory.folders.empty() ? "" : textOf(tightest().first + "/memory.stat");
    const std::optional<double> anonymous = numberAfter(stat, m_memory.isVersion2 ? "anon" : "total_rss");
    const double shared = numberAfter(stat, m_memory.isVersion2 ? "shmem" : "total_shmem").value_or(0);
    return anonymous ? std::optional(*anonymous + shared) : std::nullopt;
}

std::vector<int> ControlGroup::processes() const
{
    std::vector<int> ids;
    for (const std::string& folder : groupsBelow(tightest().first)) {
        const std::string listed = textOf(folder + "/cgroup.procs");
        for (const std::string_view id : wordsOf(listed))
            ids.push_back(static_cast<int>(parseInteger(id).value_or(0)));
    }
    return ids;
}

std::optional<double> ControlGroup::oomKills() const
{
    const auto [folder, limit] = tightest();
    if (folder.empty())
        return std::nullopt;
    if (m_memory.isVersion2)
        return numberAfter(textOf(folder + "/memory.events"), "oom_kill");
    // Version 1 counts a kill only in the victim's own group.
    std::optional<double> kills;
    for (const std::string& group : limit ? groupsBelow(folder) : std::vector{folder}) {
        if (const auto count = numberAfter(textOf(group + "/memory.oom_control"), "oom_kill"))
            kills = kills.value_or(0) + *count;
    }
    return kills;
}

std::optional<double> ControlGroup::cpuQuota() const
{
    std::optional<double> cores;
    for (const std::string& folder : m_cpu.folders) {
        const std::string text = m_cpu.isVersion2
                                     ? textOf(folder + "/cpu.max")
                                     : textOf(folder + "/cpu.cfs_quota_us") + textOf(folder + "/cpu.cfs_period_us");
        const std::vector<std::string_view> words = wordsOf(text);
        if (words.size() == 2 && parseDouble(words[0]) > 0 && parseDouble(words[1]) > 0)
            cores = std::min(cores.value_or(infinity), *parseDouble(words[0]) / *parseDouble(words[1]));
    }
    return cores;
}

OomWatch::OomWatch(const std::string& root, const Clock& clock) : m_group(root), m_clock(clock)
{
    poll();
}

void OomWatch::poll()
{
    constexpr double pollSeconds = 10;
    // A launcher gives the surviving ranks half a minute to end.
    constexpr double memorySeconds = 120;
    const double now = m_clock.steady();
    if (!m_counts.empty() && now < m_counts.back().first + pollSeconds)
        return;
    m_counts.emplace_back(now, m_group.oomKills().value_or(infinity));
    while (m_counts.size() > 1 && m_counts[1].first <= now - memorySeconds)
        m_counts.pop_front();
}

std::string OomWatch::explain(const std::string& reason) const
{
    if (m_group.oomKills().value_or(0) <= m_counts.front().second)
        return reason;
    const std::optional<double> limit = m_group.memoryLimit();
    constexpr double gibibyte = 1 << 30;
    const std::string where = !limit              ? "when the machine had none left"
                              : *limit < gibibyte ? fmt::format("at the job's limit of {:.0f} MiB", *limit / (1 << 20))
                                                  : fmt::format("at the job's limit of {:.4g} GiB", *limit / gibibyte);
    return joinedNonEmpty({"out of memory: the kernel killed a process " + where, reason}, "; ");
}

} // namespace stepwatch::machine
