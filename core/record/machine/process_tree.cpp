#include "stepwatch/record/machine/process_tree.h"

#include "stepwatch/base/text/numbers.h"
#include "stepwatch/base/text/text.h"
#include "stepwatch/record/machine/system_files.h"

#include <utility>

#include <unistd.h>

namespace stepwatch::machine {
namespace {

int processIdOf(const Entry& entry)
{
    return isDigit(entry.name.front()) ? static_cast<int>(parseInteger(entry.name).value_or(0)) : 0;
}

bool hasOpen(const std::string& processFolder, std::initializer_list<std::string_view> files, std::size_t mostLooks)
{
    std::vector<Entry> descriptors = entriesOf(processFolder + "/fd");
    descriptors.resize(std::min(descriptors.size(), mostLooks));
    return std::ranges::any_of(
        descriptors, [&](const Entry& entry) { return isOneOf(targetOf(processFolder + "/fd/" + entry.name), files); });
}

} // namespace

LauncherVariables LauncherVariables::parse(std::string_view environment)
{
    std::map<std::string_view, std::string_view> values;
    for (const std::string_view variable : split(environment, '\0')) {
        if (const std::size_t equals = variable.find('='); equals != std::string_view::npos)
            values.emplace(variable.substr(0, equals), variable.substr(equals + 1));
    }
    const auto text = [&](std::string_view name) { return std::string(values.contains(name) ? values[name] : ""); };
    const auto count = [&](std::string_view name) {
        const std::int64_t number = parseInteger(text(name)).value_or(-1);
        return number >= 0 && number < 1'000'000 ? std::optional(static_cast<int>(number)) : std::nullopt;
    };
    const auto quotient = [&](std::string_view rank, std::string_view ranksOnNode) {
        return count(rank) && count(ranksOnNode) > 0 ? std::optional(*count(rank) / *count(ranksOnNode)) : std::nullopt;
    };
    LauncherVariables found;
    const auto addKey = [&](std::initializer_list<std::string_view> names) {
        std::string& key = found.jobKeys.emplace_back();
        for (const std::string_view name : names)
            key += std::string(name) + "=" + text(name) + " ";
    };
    found.isSlurmTask = count("SLURM_STEP_ID") && count("SLURM_PROCID");
    found.isUnderTorchrun = values.contains("TORCHELASTIC_RUN_ID");
    if (count("WORLD_SIZE") > 1 && count("MASTER_PORT") && (count("RANK") || count("LOCAL_RANK")))
        addKey({"WORLD_SIZE", "MASTER_ADDR", "MASTER_PORT", "TORCHELASTIC_RUN_ID", "SLURM_JOB_ID"});
    if (count("OMPI_COMM_WORLD_SIZE") > 1 && values.contains("PMIX_NAMESPACE"))
        addKey({"PMIX_NAMESPACE"});
    // A step of one task may be a person's shell.
    if (found.isSlurmTask && count("SLURM_STEP_NUM_TASKS") > 1)
        addKey({"SLURM_JOB_ID", "SLURM_STEP_ID"});
    for (const std::optional<int> node :
         {count("GROUP_RANK"), count("NODE_RANK"), quotient("RANK", "LOCAL_WORLD_SIZE"),
          quotient("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"), count("SLURM_NODEID")})
        found.node = found.node ? found.node : node;
    found.runFolder = text("STEPWATCH_RUN_FOLDER");
    if (values.contains("CUDA_VISIBLE_DEVICES"))
        found.visibleGpus = text("CUDA_VISIBLE_DEVICES");
    found.ordersGpusByBus = text("CUDA_DEVICE_ORDER") == "PCI_BUS_ID";
    return found;
}

ProcessTree::ProcessTree(std::string root, int anchor, std::string runFolder)
    : m_root(std::move(root)), m_anchor(anchor), m_runFolder(std::move(runFolder))
{}

bool ProcessTree::readStat(int id, Process& process) const
{
    const std::string stat = textOf(folderOf(id) + "/stat");
    // The name may hold spaces and brackets.
    const std::size_t open = stat.find('(');
    const std::size_t close = stat.rfind(')');
    if (close == std::string::npos || open > close)
        return false;
    const std::vector<std::string_view> words = wordsOf(std::string_view(stat).substr(close + 1));
    constexpr std::size_t firstField = 3; // As proc(5) numbers them.
    constexpr std::size_t stackField = 28;
    if (words.size() <= stackField - firstField)
        return false;
    const auto field = [&](std::size_t number) { return parseDouble(words[number - firstField]).value_or(0); };
    const auto ticks = static_cast<double>(::sysconf(_SC_CLK_TCK));
    process.name = stat.substr(open + 1, close - open - 1);
    process.parent = static_cast<int>(field(4));
    process.cpuSeconds = (field(14) + field(15)) / ticks;
    process.reapedCpuSeconds = (field(16) + field(17)) / ticks;
    process.started = field(22);
    process.stack = words[stackField - firstField];
    return true;
}

void ProcessTree::refresh()
{
    const auto variablesOf = [&](int id) { return LauncherVariables::parse(textOf(folderOf(id) + "/environ")); };
    if (Process anchor; !m_job && readStat(m_anchor, anchor)) {
        m_job = anchor.variables = variablesOf(m_anchor);
        if (m_job->isUnderTorchrun && anchor.parent > 1 && !variablesOf(anchor.parent).isUnderTorchrun)
            m_launcher = anchor.parent;
        m_members[m_anchor] = std::move(anchor);
    }
    if (!m_job)
        return;
    for (auto member = m_members.begin(); member != m_members.end();) {
        const Process before{.started = member->second.started, .stack = member->second.stack};
        const bool lives = readStat(member->first, member->second) && member->second.started == before.started;
        if (lives && member->second.stack != before.stack)
            member->second.variables = variablesOf(member->first);
        member = lives ? std::next(member) : m_members.erase(member);
    }
    std::unordered_map<int, Sighting> seen;
    std::map<int, Process> newcomers;
    for (const Entry& entry : entriesOf(m_root + "/proc")) {
        const int id = processIdOf(entry);
        if (id == 0 || m_members.contains(id))
            continue;
        // A reused id has a new inode. The second look sees the program that a new process has started meanwhile.
        const auto known = m_seen.find(id);
        const int looks = known != m_seen.end() && known->second.inode == entry.inode ? known->second.looks : 0;
        seen[id] = {entry.inode, std::min(looks + 1, 2)};
        if (Process process; looks < 2 && readStat(id, process))
            newcomers[id] = std::move(process);
    }
    m_seen = std::move(seen);
    adopt(std::move(newcomers));
}

bool ProcessTree::isRankOfJob(const Process& process) const
{
    return (!m_runFolder.empty() && process.variables.runFolder == m_runFolder) ||
           std::ranges::find_first_of(process.variables.jobKeys, m_job->jobKeys) != process.variables.jobKeys.end();
}

void ProcessTree::adopt(std::map<int, Process> newcomers)
{
    const bool hasOtherRanks = !m_runFolder.empty() || !m_job->jobKeys.empty();
    const auto readVariables = [&](int id, Process& process) {
        process.variables = LauncherVariables::parse(textOf(folderOf(id) + "/environ"));
    };
    for (auto& [id, process] : newcomers) {
        // The stack of a kernel thread, or of another user's process, reads as 0.
        if (hasOtherRanks && process.stack != "0")
            readVariables(id, process);
    }
    // Ids wrap around, so a child may come before its parent.
    for (std::size_t before = 0; std::exchange(before, newcomers.size()) != newcomers.size();) {
        for (auto next = newcomers.begin(); next != newcomers.end();) {
            const auto newcomer = next++;
            auto& [id, process] = *newcomer;
            if (!m_members.contains(process.parent) && id != m_launcher && !isRankOfJob(process))
                continue;
            if (!hasOtherRanks)
                readVariables(id, process);
            m_members.insert(newcomers.extract(newcomer));
        }
    }
}

int ProcessTree::node() const
{
    int number = 0;
    for (const auto& [id, process] : m_members)
        number = std::max(number, process.variables.node.value_or(0));
    return number;
}

bool ProcessTree::runsElsewhere() const
{
    return std::ranges::any_of(m_members, [](const auto& member) { return member.second.name == "srun"; }) &&
           std::ranges::none_of(m_members, [](const auto& member) { return member.second.variables.isSlurmTask; });
}

bool ProcessTree::usesCuda() const
{
    return std::ranges::any_of(m_members, [&](const auto& member) {
        return hasOpen(folderOf(member.first), {"/dev/nvidia-uvm", "/dev/dxg"}, 128);
    });
}

bool ProcessTree::hasHostIds() const
{
    // The kernel gives its first namespace this fixed number.
    return isOneOf(targetOf(m_root + "/proc/self/ns/pid"), {"", "pid:[4026531836]"});
}

int writerOfStandardInput(const std::string& root)
{
    const std::string proc = root + "/proc/";
    const auto isStream = [](const std::string& file) { return file.starts_with("pipe:"); };
    std::string input = targetOf(proc + "self/fd/0");
    const std::vector<Entry> entries = isStream(input) ? entriesOf(proc) : std::vector<Entry>();
    constexpr int longestPipeline = 16;
    for (int hops = 0; hops < longestPipeline && isStream(input); ++hops) {
        std::vector<std::pair<int, std::string>> writers;
        for (const Entry& entry : entries) {
            if (processIdOf(entry) != 0 && targetOf(proc + entry.name + "/fd/1") == input)
                writers.emplace_back(processIdOf(entry), trimmed(textOf(proc + entry.name + "/comm")));
        }
        std::ranges::sort(writers);
        if (writers.empty()) {
            // A trainer that has started this process keeps the pipe under some other number.
            const auto parent = static_cast<int>(numberAfter(textOf(proc + "self/status"), "PPid:").value_or(0));
            return hops == 0 && hasOpen(proc + std::to_string(parent), {input}, 65'536) ? parent : 0;
        }
        // A script shares the pipe with its children, and is judged by them.
        const auto program = std::ranges::find_if(writers, [](const auto& writer) {
            return !isOneOf(writer.second, {"sh", "bash", "dash", "zsh", "timeout", "time", "sudo", "xargs", "sleep"});
        });
        if (program == writers.end())
            return 0;
        const auto& [id, name] = *program;
        if (isOneOf(name, {"ssh", "kubectl", "docker", "podman", "curl", "wget", "aws", "gsutil", "rclone", "nc"}))
            return 0;
        if (!isOneOf(name, {"cat",  "tee",  "tail",  "head",  "grep", "sed",   "awk",  "gawk",
                            "mawk", "cut",  "tr",    "jq",    "pv",   "ts",    "sort", "zcat",
                            "gzip", "pigz", "bzcat", "bzip2", "xz",   "xzcat", "zstd", "zstdcat"}))
            return writers.front().first;
        input = targetOf(proc + std::to_string(id) + "/fd/0");
    }
    return 0;
}

} // namespace stepwatch::machine
