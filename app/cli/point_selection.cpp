#include "app/cli/point_selection.h"

#include "app/cli/options.h"

#include <CLI/CLI.hpp>

namespace stepwatch::cli {
namespace {

/// Reports each pattern that matches none of the names. Returns false if there are patterns, none matches, and one is
/// `needed`.
bool checkPatterns(std::string_view kind, std::span<const std::string> patterns, std::span<const std::string> names,
                   bool needed)
{
    const std::vector<std::string> messages = noMatchMessages(kind, patterns, names);
    const bool fails = needed && !patterns.empty() && messages.size() == patterns.size();
    std::ranges::for_each(messages, fails ? printError : printWarning);
    return !fails;
}

} // namespace

void PointSelection::addTo(CLI::App& command)
{
    addReadingOptions(command, request);
    addListOption(command, "-m,--metric", filter.metrics, "Keep the metrics that match; may be repeated");
    addListOption(command, "--exclude", filter.exclude, "Leave out the metrics that match");
    addStepOption(command, "--from", filter.from, "The first step to keep");
    addStepOption(command, "--to", filter.to, "The last step to keep");
    addStepOption(command, "--every", every, "Keep the steps that N divides")->type_name("N");
}

std::string PointSelection::misuse() const
{
    if (every && *every < 1)
        return "--every: use 1 or more";
    if (filter.from && filter.to && *filter.from > *filter.to)
        return "--from is after --to, so no step could match";
    return {};
}

Input PointSelection::read()
{
    filter.every = every.value_or(1);
    if (!filter.metrics.empty() || !filter.exclude.empty())
        request.wantsMetric = std::bind_front(&ExportFilter::keepsMetric, filter);
    return Input::read(request);
}

bool PointSelection::matchesMedia(std::span<const RunPtr> runs) const
{
    const std::vector<std::string> media = transformed(mediaNames(runs), &MediaName::name);
    return checkPatterns("media name", filter.metrics, media, true) &&
           checkPatterns("media name", filter.exclude, media, false);
}

bool PointSelection::matchesMetrics(std::span<const RunPtr> runs) const
{
    const std::vector<std::string> media = transformed(mediaNames(runs), &MediaName::name);
    std::vector<std::string> names = metricNames(runs);
    for (const RunPtr& run : runs) {
        for (const auto& [name, value] : run->details->finalValues)
            names.push_back(name);
        for (const auto& [synonym, name] : run->synonyms)
            names.push_back(synonym);
    }
    const auto isAskedFor = [&](const std::string& name) { return isSelectedBy(filter.metrics, name); };
    if (const auto asked = std::ranges::find_if(media, isAskedFor);
        asked != media.end() && std::ranges::none_of(names, isAskedFor))
        printWarning("'" + excerpt(*asked) + "' is no curve; pass --layout media to export it");
    return checkPatterns("metric", filter.metrics, names, true) &&
           checkPatterns("metric", filter.exclude, names, false);
}

} // namespace stepwatch::cli
