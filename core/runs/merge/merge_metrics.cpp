#include "stepwatch/runs/merge/adapter_copies.h"
#include "stepwatch/runs/merge/merge_layers.h"

namespace stepwatch {
namespace {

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

void addResumesOf(const ParsedRun& parsedRun, std::vector<Resume>& resumes)
{
    // Of the earlier resumes, only the last can belong to this file: the one where it went back over the previous file.
    const auto earlier = static_cast<std::ptrdiff_t>(resumes.empty() ? 0 : resumes.size() - 1);
    resumes.insert(resumes.end(), parsedRun.metrics.resumes().begin(), parsedRun.metrics.resumes().end());
    // A declared resume counts even if no step was lost, and its step overrides a detected one.
    for (const Marker& marker : parsedRun.details().markers) {
        if (marker.kind != Marker::Kind::Resume)
            continue;
        const auto shown = std::ranges::find(resumes.begin() + earlier, resumes.end(), marker.step + 1, &Resume::step);
        (shown == resumes.end() ? resumes.emplace_back(Resume{0, marker.step + 1}) : *shown).step = marker.step;
    }
}

std::vector<Layer> layersOf(std::span<const Contribution> contributions, MergeState& state)
{
    std::vector<Layer> layers;
    for (const Contribution& item : contributions) {
        ParsedRun& parsedRun = *item.parsedRun;
        if (parsedRun.metrics.empty() && !parsedRun.voidFrom && parsedRun.evaluations.empty())
            continue;
        const bool continues = item.format->chained && !layers.empty() && item.format == layers.back().origin->format;
        if (!continues)
            layers.push_back({.origin = &item});
        else if (const auto restart = abandonIfRestarted(layers.back(), item, state))
            layers.back().resumes.push_back(*restart);
        addEvaluations(layers.back(), parsedRun);
        if (!continues && parsedRun.evaluations.empty())
            layers.back() = {parsedRun.metrics.snapshot(), parsedRun.metrics.steps(), &item};
        else if (const auto resume = continueChain(layers.back(), item, state))
            layers.back().resumes.push_back(*resume);
        addResumesOf(parsedRun, layers.back().resumes);
    }
    std::ranges::for_each(layers, finishChain);
    leaveToAdapter(layers, contributions);
    return layers;
}

std::vector<Step> resumesOf(std::vector<Layer> layers)
{
    // The densest source sees a resume first; MLflow keeps each metric in a file of its own.
    if (!layers.empty() && layers.front().origin->format == layers.back().origin->format)
        std::ranges::stable_sort(
            layers, {}, [](const Layer& layer) { return layer.resumes.empty() ? 0 : layer.resumes.front().step; });
    std::vector<Resume> resumes;
    for (const Layer& layer : layers) {
        if (layer.isJoined)
            addResumes(resumes, layer.resumes);
    }
    std::vector<Step> steps;
    std::ranges::transform(resumes, std::back_inserter(steps), &Resume::step);
    return steps;
}

StepMeaning stepMeaningOf(std::span<const Layer> layers)
{
    const auto counting = std::ranges::find_if(
        layers, [](const Layer& layer) { return layer.origin->parsedRun->step.unit != StepMeaning::Unit::Position; });
    if (layers.empty())
        return {};
    const Contribution& best = *(counting == layers.end() ? layers.front() : *counting).origin;
    return best.parsedRun->step.words.empty() ? StepMeaning{.words = std::string(best.format->step)}
                                              : best.parsedRun->step;
}

} // namespace

void mergeMetrics(std::span<const Contribution> contributions, Run& run, MergeState& state)
{
    state.problems.clear();
    state.finalValues.clear();
    state.relaunches.clear();
    state.restarts.clear();
    state.shifts.clear();
    std::vector<Layer> layers = layersOf(withoutGuests(contributions), state);
    const PolicyPeriods periods = policyPeriodsOf(withoutGuests(contributions));
    run.metrics = mergeLayers(layers, periods, state.problems);
    run.step = stepMeaningOf(layers);
    state.countingOtherSteps.clear();
    for (const Layer& layer : layers) {
        if (!layer.isJoined)
            state.countingOtherSteps.push_back(layer.origin->format);
    }
    run.resumes = resumesOf(std::move(layers));
    addGuestMetrics(contributions, run, state);
    mergeMedia(contributions, run, state);
    markGaps(periods, contributions, run);
    addSamples(contributions, run, state);
    run.completeOutline();
}

} // namespace stepwatch
