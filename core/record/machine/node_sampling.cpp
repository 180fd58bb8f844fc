#include "stepwatch/record/machine/node_sampling.h"

#include "stepwatch/base/limits.h"
#include "stepwatch/base/text/text.h"
#include "stepwatch/control/policy_control.h"

#include <fmt/format.h>

#include <filesystem>
#include <thread>

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>

namespace stepwatch::machine {
namespace {

SamplingSetup withHost(SamplingSetup setup)
{
    if (std::array<char, 256> name{}; setup.host.empty())
        setup.host = ::gethostname(name.data(), name.size() - 1) == 0 && name[0] != 0 ? name.data() : "localhost";
    return setup;
}

CapturePolicy forSystemMetrics(CapturePolicy policy)
{
    const auto cannotMatch = [](const std::string& pattern) {
        const std::string_view literal = std::string_view(pattern).substr(0, pattern.find_first_of("*?["));
        return !literal.starts_with("system/") && !std::string_view("system/").starts_with(literal);
    };
    if (policy.metricsToCapture)
        std::erase_if(*policy.metricsToCapture, cannotMatch);
    std::erase_if(policy.metricsToExclude, cannotMatch);
    return policy;
}

/// A device's number is not known before it has been looked at, so this tries the likely ones.
bool capturesAnyOf(const CapturePolicy& policy, std::string_view kind, std::span<const char* const> fields)
{
    constexpr int mostDevices = 1024;
    if (!policy.enabled || (policy.metricsToCapture && policy.metricsToCapture->empty()))
        return false;
    for (int number = 0; number < mostDevices; ++number) {
        const std::string prefix = fmt::format("system/{}/{}/", kind, number);
        if (std::ranges::any_of(fields, [&](const char* field) { return policy.captures(prefix + field); }))
            return true;
    }
    return false;
}

} // namespace

NodeSampling::NodeSampling(SamplingSetup setup, std::string folder, const Clock& clock)
    : m_setup(withHost(std::move(setup))), m_folder(std::move(folder)), m_clock(clock), m_interval(m_setup.interval),
      m_tree(m_setup.root, m_setup.process, m_setup.runFolder), m_nodeProbe(m_setup.root, clock),
      m_gpuProbe(std::make_shared<GpuProbe>(m_setup.nvmlLibrary, m_setup.host))
{}

/// The lock is a name among Linux's abstract sockets, on which nothing listens. Unlike a file lock it is local to the
/// node, and works whatever the folder's file system.
bool NodeSampling::takeLock()
{
    if (m_lock)
        return true;
    std::error_code error;
    const std::string place = std::filesystem::canonical(m_folder, error);
    sockaddr_un address{};
    address.sun_family = AF_UNIX;
    fmt::format_to(&address.sun_path[1], "stepwatch-sampler-{:x}", stableHash(m_setup.host + ":" + place));
    Descriptor lock(::socket(AF_UNIX, SOCK_STREAM, 0));
    if (!error && ::fcntl(lock.get(), F_SETFD, FD_CLOEXEC) == 0 &&
        ::bind(lock.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0)
        m_lock = std::move(lock);
    return static_cast<bool>(m_lock);
}

/// Returns whether anything is to be sampled.
bool NodeSampling::followRecorder()
{
    const std::optional<RecorderStatus> status = readRecorderStatus(Storage::local(), m_folder).value_or(std::nullopt);
    if (!status || status->ended)
        return false;
    m_launch = status->launch;
    if (m_runsPolicy != status->verdict.effective) {
        m_runsPolicy = status->verdict.effective;
        m_policy = forSystemMetrics(*m_runsPolicy);
        m_wantsNode = capturesAnyOf(m_policy, "node", NodeProbe::fields);
        m_wantsGpus = capturesAnyOf(m_policy, "gpu", GpuProbe::fields);
    }
    return m_wantsNode || m_wantsGpus;
}

/// Asks on another thread, and never while the last question is unanswered.
Readings NodeSampling::readGpus(const std::function<bool()>& isOver)
{
    const bool isAskedNow = !m_gpuAnswer.valid();
    if (isAskedNow) {
        std::packaged_task<Readings()> task([probe = m_gpuProbe, tree = m_tree, node = *m_node, policy = m_policy,
                                             folder = m_folder, launch = m_launch, host = m_setup.host] {
            return probe->sample(tree, node, policy, [&](const std::string& uuid, int preferred) {
                return claimNumber(folder, launch, "gpu", host + " " + uuid, preferred);
            });
        });
        m_gpuAnswer = task.get_future();
        m_gpusAskedAt = m_clock.steady();
        std::thread(std::move(task)).detach();
    }
    constexpr double slice = 0.02;
    const int slices = isAskedNow ? static_cast<int>(std::min(2.0, m_interval / 2) / slice) : 0;
    for (int i = 0; m_gpuAnswer.wait_for(std::chrono::duration<double>(slice)) != std::future_status::ready; ++i) {
        if (i >= slices || isOver())
            return {};
    }
    Readings readings = m_gpuAnswer.get();
    if (m_clock.steady() > m_gpusAskedAt + 2 * m_interval)
        return {};
    // The policy may have changed since a slow answer was asked for.
    std::erase_if(readings.values, [&](const auto& value) { return !m_policy.captures(value.first); });
    return readings;
}

void NodeSampling::sample(const std::function<bool()>& isOver)
{
    const bool hadCounters = std::exchange(m_hasCounters, false);
    if (!takeLock() || !followRecorder())
        return;
    m_tree.refresh();
    if (m_tree.members().empty() || m_tree.runsElsewhere())
        return;
    m_hasCounters = true;
    // The ranks, which know the node's number, may not have started by the first reading.
    if (!m_node && hadCounters)
        m_node = claimNumber(m_folder, m_launch, "node", m_setup.host, m_tree.node());
    const std::string name = fmt::format("system/node/{}", m_node.value_or(m_tree.node()));
    const double time = m_clock.wall();
    Readings readings = m_nodeProbe.sample(m_tree, m_folder, name + "/", m_policy);
    if (!hadCounters)
        return;
    if (m_wantsGpus) {
        Readings gpus = readGpus(isOver);
        readings.values.insert(readings.values.end(), gpus.values.begin(), gpus.values.end());
        readings.labels = std::move(gpus.labels);
    }
    readings.labels[name] = m_setup.host;
    if (isOver())
        return;
    if (!m_file)
        m_file.emplace(m_folder, *m_node, m_setup.host, m_interval);
    m_file->append(time, readings);
    // That is about a week of a node with 8 GPUs. A file states one interval, so the next is a new file.
    if (m_file->size() >= 64 * limits::mebibyte && m_interval < 60) {
        m_interval = std::min(60.0, 2 * m_interval);
        m_file.reset();
    }
}

} // namespace stepwatch::machine
