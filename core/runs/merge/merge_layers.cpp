#include "stepwatch/runs/merge/merge_layers.h"

#include "stepwatch/runs/merge/agreement.h"

#include <fmt/format.h>

namespace stepwatch {
namespace {

/// A merged metric, with the range of steps that its better sources cover.
struct Claim {
    MetricPtr metric;
    StepRange steps;
};

enum class Counting {
    Same,
    OffByOne, ///< One logs before the step is counted, and the other after.
    Other,
};

void fillOutside(Claim& claim, const MetricHistory& lesser, bool isPrinted)
{
    const Series& offered = lesser.points;
    const std::size_t before = offered.lowerBound(claim.steps.first);
    std::size_t after = offered.upperBound(claim.steps.last);
    // A progress bar draws its last value once more when it fills.
    if (isPrinted && after + 1 == offered.size() && !claim.metric->points.empty() &&
        std::abs(offered.value(after) / claim.metric->points.back().value - 1) < 1e-6)
        after = offered.size();
    if (before == 0 && after == offered.size())
        return;
    MetricHistory filled = *claim.metric;
    filled.points = offered.slice(0, before);
    filled.points.extend(claim.metric->points);
    filled.points.extend(offered.slice(after, offered.size()));
    claim.metric = sealed(std::move(filled));
}

bool hasSteps(const Layer& layer)
{
    return std::ranges::any_of(layer.metrics,
                               [](const MetricPtr& metric) { return !metric->indexed && !metric->hasOwnClock; });
}

class LayerMerge {
public:
    explicit LayerMerge(const PolicyPeriods& periods) : m_periods(periods) {}

    /// Returns whether the layer was joined.
    bool add(const Layer& layer, std::vector<Problem>& problems)
    {
        const bool isLeads = m_lead == nullptr || m_lead->format == layer.origin->format;
        const Counting counting = isLeads || !hasSteps(layer) ? Counting::Same : countingOf(layer);
        std::vector<std::string> leftOut;
        for (const MetricPtr& metric : layer.metrics) {
            if (!isLeads && !m_lead->format->copiedUnder.empty() &&
                metric->name.starts_with(m_lead->format->copiedUnder))
                continue;
            if (counting != Counting::Other || metric->indexed || metric->hasOwnClock)
                claim(metric, layer, counting);
            else if (!m_claims.contains(metric->name))
                leftOut.push_back(metric->name);
        }
        if (!leftOut.empty())
            problems.push_back({layer.origin->source->path(), describeLoss(leftOut)});
        if (isLeads && hasSteps(layer)) {
            m_lead = m_lead != nullptr ? m_lead : layer.origin;
            m_leadSteps.include(layer.steps);
        }
        return counting != Counting::Other;
    }

    std::vector<MetricPtr> metrics() const
    {
        std::vector<MetricPtr> metrics;
        metrics.reserve(m_claims.size());
        for (const auto& [name, claim] : m_claims)
            metrics.push_back(claim.metric);
        std::ranges::sort(metrics, {}, &MetricHistory::name);
        return metrics;
    }

private:
    void claim(const MetricPtr& metric, const Layer& layer, Counting counting)
    {
        Claim& claim = m_claims[metric->name];
        // A metric with steps beats one indexed by position, even from a better source.
        if (!claim.metric || (claim.metric->indexed && !metric->indexed)) {
            claim = {metric, {}};
        } else if (claim.metric->indexed == metric->indexed && counting == Counting::Same &&
                   !claim.metric->hasOwnClock && !metric->hasOwnClock) {
            const Authority authority = layer.origin->format->authority;
            const Series& offered = metric->points;
            if (!metric->indexed && !claim.steps.empty()) {
                const Series inRange =
                    offered.slice(offered.lowerBound(claim.steps.first), offered.upperBound(claim.steps.last));
                claim.metric = withGapsFilled(claim.metric, inRange, authority, m_periods);
            }
            fillOutside(claim, *metric, authority == Authority::Console);
        }
        claim.steps.include(layer.steps);
    }

    /// How the layer's steps relate to the lead's: judged by the values that both have, or else by what each says it
    /// counts.
    Counting countingOf(const Layer& layer) const
    {
        constexpr int mostCompared = 8;
        int compared = 0;
        std::optional<double> distance;
        for (const MetricPtr& metric : layer.metrics) {
            const auto known = m_claims.find(metric->name);
            if (known == m_claims.end() || metric->indexed || known->second.metric->indexed || metric->hasOwnClock ||
                known->second.metric->hasOwnClock)
                continue;
            const Series& better = known->second.metric->points;
            if (compareAtSteps(better, metric->points) == Agreement::Agree)
                return Counting::Same;
            distance = std::max(distance, distanceOfCopy(better, metric->points));
            if (++compared == mostCompared)
                break;
        }
        if (distance)
            return *distance == 0                       ? Counting::Same
                   : *distance == 1 && endsAlike(layer) ? Counting::OffByOne
                                                        : Counting::Other;
        return m_lead->parsedRun->step.unit == layer.origin->parsedRun->step.unit || endsAlike(layer) ? Counting::Same
                                                                                                      : Counting::Other;
    }

    /// One file may be flushed less often than the other.
    bool endsAlike(const Layer& layer) const
    {
        const auto [low, high] =
            std::minmax({static_cast<double>(m_leadSteps.last), static_cast<double>(layer.steps.last)});
        return high <= 2 * low + 1;
    }

    std::string describeLoss(std::span<const std::string> names) const
    {
        return fmt::format("it counts other steps than {}, so its {}{} left out; open this file by itself to see {}",
                           fileNameOf(m_lead->source->path()), "'" + excerpt(names.front()) + "'",
                           names.size() == 1 ? " is" : " and " + counted(names.size() - 1, "more metric") + " are",
                           names.size() == 1 ? "it" : "them");
    }

    const PolicyPeriods& m_periods;
    std::unordered_map<std::string_view, Claim> m_claims;
    const Contribution* m_lead = nullptr; ///< The best source with steps.
    StepRange m_leadSteps;
};

} // namespace

std::vector<MetricPtr> mergeLayers(std::vector<Layer>& layers, const PolicyPeriods& periods,
                                   std::vector<Problem>& problems)
{
    if (layers.size() == 1)
        return layers.front().metrics;
    LayerMerge merge(periods);
    for (Layer& layer : layers)
        layer.isJoined = merge.add(layer, problems);
    return merge.metrics();
}

} // namespace stepwatch
