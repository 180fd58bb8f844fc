#include "stepwatch/runs/merge.h"

namespace stepwatch {
namespace {

/// The metrics of one source, or of several once merged. Sorted by name.
struct Layer {
    std::vector<MetricPtr> metrics;
    StepRange steps;
};

/// Walks two sorted lists together. `combine` gets null for the side that lacks a name.
template <typename Combine>
std::vector<MetricPtr> zipByName(const std::vector<MetricPtr>& first, const std::vector<MetricPtr>& second,
                                 const Combine& combine)
{
    std::vector<MetricPtr> result;
    result.reserve(std::max(first.size(), second.size()));
    const MetricPtr absent;
    for (auto a = first.begin(), b = second.begin(); a != first.end() || b != second.end();) {
        const int order = a == first.end() ? 1 : b == second.end() ? -1 : (*a)->name.compare((*b)->name);
        const MetricPtr& left = order <= 0 ? *a++ : absent;
        result.push_back(combine(left, order >= 0 ? *b++ : absent));
    }
    return result;
}

/// Continues `chain` with the next file, and notes the resume if that file goes back.
void continueWith(Layer& chain, const Layer& next, std::optional<Step> voidFrom, std::vector<Resume>& resumes)
{
    std::optional<Step> wentBackTo;
    chain.metrics = zipByName(chain.metrics, next.metrics, [&](const MetricPtr& earlier, const MetricPtr& later) {
        if (!earlier || earlier->points.empty())
            return later ? later : earlier;
        const Step last = earlier->points.back().step;
        if (!later && (!voidFrom || *voidFrom > last))
            return earlier;
        Metric joined = *earlier;
        const auto abandonFrom = [&](Step step) {
            joined.abandonFrom(joined.points.lowerBound(step));
            wentBackTo = std::min(step, wentBackTo.value_or(step));
        };
        if (voidFrom && *voidFrom <= last)
            abandonFrom(*voidFrom);
        if (later) {
            StepRange its;
            its.include(later->points);
            if (its.first < last)
                abandonFrom(its.first);
            joined.points = joined.points.slice(0, joined.points.lowerBound(its.first));
            joined.points.extend(later->points);
            joined.abandoned.insert(joined.abandoned.end(), later->abandoned.begin(), later->abandoned.end());
        }
        return std::make_shared<const Metric>(std::move(joined));
    });
    if (wentBackTo)
        resumes.push_back({*wentBackTo, chain.steps.last});
    chain.steps.include(next.steps);
}

/// A merged metric, with the steps that its better sources have spoken for.
struct Claim {
    MetricPtr metric;
    StepRange steps;
};

void fillOutside(Claim& claim, const Metric& lesser)
{
    const Series& offered = lesser.points;
    const std::size_t before = offered.lowerBound(claim.steps.first);
    const std::size_t after = offered.upperBound(claim.steps.last);
    if (before == 0 && after == offered.size())
        return;
    Metric filled = *claim.metric;
    filled.points = offered.slice(0, before);
    filled.points.extend(claim.metric->points);
    filled.points.extend(offered.slice(after, offered.size()));
    claim.metric = std::make_shared<const Metric>(std::move(filled));
}

std::vector<MetricPtr> mergeLayers(std::vector<Layer>& layers)
{
    if (layers.size() == 1)
        return std::move(layers.front().metrics);
    std::unordered_map<std::string_view, Claim> claims;
    for (const Layer& layer : layers) {
        for (const MetricPtr& metric : layer.metrics) {
            Claim& claim = claims[metric->name];
            if (!claim.metric)
                claim.metric = metric;
            else if (claim.metric->indexed == metric->indexed)
                fillOutside(claim, *metric);
            claim.steps.include(layer.steps);
        }
    }
    std::vector<MetricPtr> metrics;
    metrics.reserve(claims.size());
    for (const auto& [name, claim] : claims)
        metrics.push_back(claim.metric);
    std::ranges::sort(metrics, {}, &Metric::name);
    return metrics;
}

/// Adds the resumes of one source, less those that another source has shown already.
void addResumes(std::vector<Resume>& known, std::span<const Resume> found)
{
    const std::size_t fromOthers = std::min<std::size_t>(known.size(), 1000);
    for (const Resume& resume : found) {
        const auto others = std::span(known).first(fromOthers);
        const auto same = std::ranges::find_if(
            others, [&](const Resume& other) { return resume.step <= other.reached && other.step <= resume.reached; });
        if (same == others.end())
            known.push_back(resume);
        else
            same->reached = std::max(same->reached, resume.reached);
    }
}

} // namespace

void mergeMetrics(std::span<const Contribution> contributions, Run& run)
{
    std::vector<Layer> layers;
    std::vector<std::vector<Resume>> resumesByLayer;
    const Format* previous = nullptr;
    for (const auto& [format, source, recording] : contributions) {
        if (recording->metrics.empty() && !recording->voidFrom)
            continue;
        Layer layer{recording->metrics.snapshot(), recording->metrics.steps()};
        if (format->chained && format == previous) {
            continueWith(layers.back(), layer, recording->voidFrom, resumesByLayer.back());
        } else {
            layers.push_back(std::move(layer));
            resumesByLayer.emplace_back();
        }
        previous = format;
        std::vector<Resume>& resumes = resumesByLayer.back();
        resumes.insert(resumes.end(), recording->metrics.resumes().begin(), recording->metrics.resumes().end());
        // A declared resume is one even when no step was lost, and it knows its step best.
        for (const Marker& marker : recording->details().markers) {
            if (marker.kind != Marker::Kind::Resume)
                continue;
            const auto shown = std::ranges::find(resumes, marker.step + 1, &Resume::step);
            (shown == resumes.end() ? resumes.emplace_back(Resume{0, marker.step + 1}) : *shown).step = marker.step;
        }
    }
    // The densest source sees a resume first; MLflow keeps each metric in a file of its own.
    if (previous != nullptr && contributions.front().format == previous && !previous->chained)
        std::ranges::stable_sort(resumesByLayer, {},
                                 [](const std::vector<Resume>& list) { return list.empty() ? 0 : list.front().step; });
    std::vector<Resume> resumes;
    for (const std::vector<Resume>& found : resumesByLayer)
        addResumes(resumes, found);
    for (const Resume& resume : resumes)
        run.resumes.push_back(resume.step);

    run.metrics = mergeLayers(layers);
    for (const MetricPtr& metric : run.metrics) {
        if (const Series& series = metric->points; !series.empty()) {
            run.points += series.size();
            run.lastStep = std::max(run.lastStep, std::optional(series.step(series.size() - 1)));
        }
    }
}

} // namespace stepwatch
