#include "stepwatch/analysis/metric_sections.h"

#include "stepwatch/base/glob.h"

namespace stepwatch {

bool isLossOrGradientNorm(std::string_view name)
{
    const std::string lower = lowerCase(name);
    return (contains(lower, "loss") && !containsAny(lower, {"scale", "weight", "coef"})) ||
           (contains(lower, "grad") && contains(lower, "norm")) || contains(lower, "gnorm");
}

std::string trainingLoss(std::span<const std::string> names)
{
    std::string best;
    int bestScore = 0;
    for (const std::string& name : names) {
        const std::string lower = lowerCase(name);
        if (!contains(lower, "loss") && lower != "trl")
            continue;
        int score = 1000 - static_cast<int>(std::min<std::size_t>(lower.size(), 99));
        score += lower == "loss" || contains(lower, "train") ? 200 : 0;
        score +=
            containsAny(lower, {"ce loss", "total", "lm_loss", "_step"}) || lower == "loss" || lower.ends_with("/loss")
                ? 100
                : 0;
        score -= containsAny(lower, {"val", "test", "scale", "z loss", "z_loss", "aux"}) ? 400 : 0;
        if (score > bestScore) {
            bestScore = score;
            best = name;
        }
    }
    return best;
}

std::vector<MetricSection> sectionsOf(std::span<const std::string> names, std::string_view filter)
{
    const std::string loss = trainingLoss(names);
    std::vector<MetricSection> sections;
    TextMap<std::size_t> places;
    const auto add = [&](const std::string& name) {
        if (!filter.empty() && !searchMatches(filter, name))
            return;
        const std::size_t slash = name.find('/');
        const std::string title = slash == std::string::npos || slash == 0 ? "metrics" : name.substr(0, slash);
        const auto [place, isNew] = places.try_emplace(title, sections.size());
        if (isNew)
            sections.push_back({title, {}});
        sections[place->second].charts.push_back({name});
    };
    if (!loss.empty())
        add(loss);
    const std::size_t leading = sections.size();
    for (const std::string& name : names) {
        if (loss.empty() || name != loss)
            add(name);
    }
    for (MetricSection& section : sections)
        std::ranges::stable_partition(section.charts, [&](const ChartSpec& chart) {
            return chart.pattern == loss || std::ranges::count(chart.pattern, '/') <= 1;
        });
    // What explains the loss comes next.
    std::stable_partition(sections.begin() + static_cast<std::ptrdiff_t>(leading), sections.end(),
                          [](const MetricSection& section) {
                              return isOneOf(section.title, {"train", "optim"});
                          });
    return sections;
}

std::vector<std::string> globsForSearch(std::string_view search, std::span<const std::string> names)
{
    search = trimmed(search);
    if (search.empty())
        return {};
    for (const std::string& glob : {std::string(search), "*" + escapeGlob(search) + "*"}) {
        if (std::ranges::all_of(
                names, [&](const std::string& name) { return globMatches(glob, name) == searchMatches(search, name); }))
            return {glob};
    }
    // A search ignores case and a glob does not.
    std::vector<std::string> globs;
    for (const std::string& name : names) {
        if (searchMatches(search, name))
            globs.push_back(escapeGlob(name));
    }
    return globs;
}

} // namespace stepwatch
