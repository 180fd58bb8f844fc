// How the samples of a run's machines, from every node, launch and tracker, join that run.
#include "stepwatch/formats/trackers/tracker_samples.h"
#include "stepwatch/model/system_metrics.h"
#include "stepwatch/runs/merge/merge.h"

#include <fmt/format.h>

namespace stepwatch {
namespace {

/// The samples of one source.
struct SampleSource {
    const Contribution* origin = nullptr;
    std::span<const MetricPtr> metrics;
    double first = infinity; ///< `first` and `last` are times.
    double last = -infinity;
};

/// The sources of the run's samples, oldest first. Trackers number devices and define quantities differently, so only
/// one format speaks for any time: the sampler's own files, or else the best source.
std::vector<SampleSource> sampleSourcesOf(std::span<const Contribution> contributions)
{
    std::vector<SampleSource> sources;
    for (const bool wantsOwn : {true, false}) {
        for (const Contribution& item : contributions) {
            if (item.format->holdsSamples != wantsOwn || item.parsedRun->samples.empty())
                continue;
            SampleSource source{&item, item.parsedRun->samples.snapshot()};
            for (const MetricPtr& metric : source.metrics) {
                source.first = std::min(source.first, metric->points.time(0));
                source.last = std::max(source.last, metric->points.back().time);
            }
            const auto overlaps = [&](const SampleSource& better) {
                return better.origin->format != item.format && source.first <= better.last &&
                       better.first <= source.last;
            };
            if (!source.metrics.empty() && std::ranges::none_of(sources, overlaps))
                sources.push_back(source);
        }
    }
    std::ranges::stable_sort(sources, {}, &SampleSource::first);
    return sources;
}

/// Gives job-wide numbers to the nodes that a tracker tells apart by labels, and to their GPUs.
class NodeNumbering {
public:
    explicit NodeNumbering(std::span<const SampleSource> sources)
    {
        for (const SampleSource& source : sources) {
            for (const MetricPtr& metric :
                 source.origin->format->holdsSamples ? source.metrics.first(0) : source.metrics) {
                const auto [sample, label] = parse(metric->name);
                Node& node = m_nodes[std::string(label)];
                if (sample && sample->quantity->kind == DeviceKind::Gpu)
                    node.gpus = std::max(node.gpus, sample->number + 1);
            }
        }
        int nodes = 0;
        int gpus = 0;
        for (auto& [label, node] : m_nodes) {
            node.number = nodes++;
            node.firstGpu = gpus;
            gpus += node.gpus;
        }
    }

    std::string jobWideName(const std::string& name) const
    {
        const auto [sample, label] = parse(name);
        const auto node = label.empty() || !sample ? m_nodes.end() : m_nodes.find(std::string(label));
        if (node == m_nodes.end())
            return name;
        const bool isGpu = sample->quantity->kind == DeviceKind::Gpu;
        return sample->quantity->nameOn(
            std::to_string(isGpu ? node->second.firstGpu + sample->number : node->second.number));
    }

    void addLabels(std::map<std::string, std::string>& labels) const
    {
        for (const auto& [label, node] : m_nodes) {
            if (label.empty())
                continue;
            labels[fmt::format("system/node/{}", node.number)] = label;
            for (int gpu = 0; gpu < node.gpus; ++gpu)
                labels[fmt::format("system/gpu/{}", node.firstGpu + gpu)] = fmt::format("GPU {} of {}", gpu, label);
        }
    }

private:
    struct Node {
        int gpus = 0;
        int number = 0;
        int firstGpu = 0;
    };

    static std::pair<std::optional<SampleName>, std::string_view> parse(std::string_view name)
    {
        const std::size_t mark = std::min(name.find(nodeLabelMark), name.size());
        return {SampleName::of(name.substr(0, mark)), name.substr(std::min(mark + nodeLabelMark.size(), name.size()))};
    }

    std::map<std::string, Node, decltype(&naturalLess)> m_nodes{naturalLess};
};

/// Appends the samples that are later than those of `whole`, after a gap.
void appendSamples(MetricHistory& whole, const MetricHistory& part, Step shift)
{
    const std::size_t known = whole.points.empty() ? 0 : pointsLoggedBy(part.points, whole.points.back().time);
    const Series added = part.points.slice(known, part.points.size()).shifted(shift);
    if (added.empty())
        return;
    if (!whole.points.empty() && known == 0)
        whole.gaps.push_back({whole.points.back().step + 1, added.step(0) - 1});
    for (const StepRange gap : part.gaps) {
        if (gap.first + shift >= added.step(0))
            whole.gaps.push_back({gap.first + shift, gap.last + shift});
    }
    whole.points.extend(added);
    whole.leftOut += part.leftOut;
}

/// An exported table cannot mark the gaps among its samples, so they are found again by the times.
MetricPtr withPausesAsGaps(const MetricPtr& metric)
{
    const Series& points = metric->points;
    Gaps gaps;
    for (std::size_t i = 2; i < points.size(); ++i) {
        if (points.time(i) - points.time(i - 1) > longestPauseAfter(points.time(i - 1) - points.time(i - 2)))
            gaps.push_back({points.step(i - 1) + 1, points.step(i) - 1});
    }
    if (gaps.empty())
        return metric;
    auto marked = std::make_shared<MetricHistory>(*metric);
    marked->gaps = std::move(gaps);
    return marked;
}

} // namespace

void addSamples(std::span<const Contribution> contributions, Run& run, MergeState& state)
{
    for (MetricPtr& metric : run.metrics) {
        if (metric->isSystem() && metric->gaps.empty() && isSampleName(metric->name))
            metric = withPausesAsGaps(metric);
    }
    state.deviceLabels.clear();
    const std::vector<SampleSource> sources = sampleSourcesOf(contributions);
    if (sources.empty())
        return;
    const NodeNumbering numbering(sources);
    std::map<std::string, std::string> labels;
    numbering.addLabels(labels);
    std::map<std::string, MetricHistory> byName;
    for (const SampleSource& source : sources) {
        // Steps follow the clock at the default interval, so that an expression can combine the samples of all nodes.
        Step shift = std::llround(std::min((source.first - sources.front().first) / 5, 1e12));
        std::vector<MetricHistory*> wholes;
        for (const MetricPtr& part : source.metrics) {
            const Series& before = wholes.emplace_back(&byName[numbering.jobWideName(part->name)])->points;
            if (!before.empty())
                shift = std::max(shift, before.back().step + 2 - part->points.step(0));
        }
        for (std::size_t i = 0; i < wholes.size(); ++i)
            appendSamples(*wholes[i], *source.metrics[i], shift);
        for (const auto& [device, label] : source.origin->parsedRun->details().deviceLabels)
            labels[device] = label;
    }
    state.deviceLabels.assign(labels.begin(), labels.end());
    std::erase_if(byName, [&](const auto& named) { return run.find(named.first) != nullptr; });
    const auto known = std::ssize(run.metrics);
    for (auto& [name, metric] : byName) {
        metric.name = name;
        metric.hasOwnClock = true;
        run.metrics.push_back(sealed(std::move(metric)));
    }
    std::ranges::inplace_merge(run.metrics, run.metrics.begin() + known, {}, &MetricHistory::name);
}

} // namespace stepwatch
