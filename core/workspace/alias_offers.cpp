#include "stepwatch/workspace/alias_offers.h"

#include "stepwatch/model/families.h"
#include "stepwatch/model/quantities.h"
#include "stepwatch/model/system_metrics.h"

namespace stepwatch {
namespace {

/// The last value of the run's curve of that name, or else its final value.
std::optional<double> endValueIn(const Run& run, const std::string& name)
{
    if (const MetricPtr metric = run.find(name))
        return metric->outline.last;
    for (const auto& [other, value] : run.details->finalValues) {
        if (other == name)
            return value;
    }
    return std::nullopt;
}

/// Whether the run has both names, with different values. Curves are compared by their summaries.
bool tellsApart(const Run& run, const std::string& one, const std::string& other)
{
    // One of two loggers may have rounded to 32 bits.
    const auto differ = [](double a, double b) {
        return std::isnan(a) != std::isnan(b) || std::abs(a - b) > 1e-6 * std::min(std::abs(a), std::abs(b));
    };
    const std::optional<double> oneEnd = endValueIn(run, one);
    const std::optional<double> otherEnd = oneEnd ? endValueIn(run, other) : std::nullopt;
    if (!otherEnd)
        return false;
    const MetricPtr a = run.find(one);
    const MetricPtr b = run.find(other);
    if (!a || !b)
        return differ(*oneEnd, *otherEnd);
    const Summary all = a->points.summarise();
    const Summary others = b->points.summarise();
    return a->outline.count != b->outline.count || differ(*oneEnd, *otherEnd) || differ(all.min, others.min) ||
           differ(all.max, others.max) || differ(all.sum, others.sum);
}

bool hasCurveNamed(const Run& run, const std::string& name)
{
    const MetricPtr metric = run.find(name);
    return metric && metric->outline.count > 1;
}

/// Whether the run has one number of that name, as Transformers has in `train_loss`, its mean over the whole run.
bool hasOneNumberNamed(const Run& run, const std::string& name)
{
    return !hasCurveNamed(run, name) && endValueIn(run, name);
}

/// Whether something that the person has set up would lose its metric if that were renamed.
bool isReferredTo(const std::string& name, const ViewSettings& view)
{
    const auto isOn = [&](const Chart& chart) {
        return std::ranges::any_of(chart.curves, [&](const MetricChoice& curve) {
            return curve.pattern == name || contains(curve.expression, name);
        });
    };
    return view.runs.ranking.metric == name || isOn(view.chart(view.grid.maximised)) ||
           std::ranges::any_of(view.grid.pinned, [&](const std::string& id) { return isOn(view.chart(id)); }) ||
           std::ranges::any_of(view.editedCharts, [&](const auto& edited) { return isOn(edited.second); }) ||
           std::ranges::any_of(view.alerts, [&](const Definition& rule) { return contains(rule.expression, name); }) ||
           std::ranges::count(view.aliases, name, &Alias::name) > 0;
}

/// The logged names that have charts of their own, by split and quantity. A name without a split counts as training.
auto spellingsAmong(std::span<const std::string> names, const ViewSettings& view)
{
    std::set<std::string> leftOut;
    for (const Family& family : familiesAmong(names)) {
        for (const std::size_t member : family.members)
            leftOut.insert(names[member]);
    }
    for (const Definition& definition : view.definitions())
        leftOut.insert(definition.name);
    std::map<std::pair<Split, std::string>, std::vector<std::string>> spellings;
    for (const std::string& name : names) {
        if (!leftOut.contains(name) && !isSampleName(name) && !isCounterName(name))
            spellings[{std::max(splitNamedIn(name), Split::Training), quantityKey(name)}].push_back(name);
    }
    std::erase_if(spellings, [](const auto& item) { return item.second.size() < 2; });
    return spellings;
}

} // namespace

std::vector<Alias> offeredAliases(std::span<const RunPtr> shown, std::span<const RunPtr> open, const ViewSettings& view)
{
    const std::vector<std::string> names = metricNames(shown);
    if (std::ranges::all_of(shown, [&](const RunPtr& run) { return run->metrics.size() == names.size(); }))
        return {};
    const auto areDistinct = [&](const std::string& name, const std::string& kept) {
        // One number says nothing of other runs' curves, and an alias leaves alone a run that has the kept name.
        const auto objects = [&](const RunPtr& run) {
            return tellsApart(*run, name, kept) && (hasCurveNamed(*run, name) || !hasCurveNamed(*run, kept));
        };
        return (view.distinctNames.contains(name) && view.distinctNames.contains(kept)) ||
               std::ranges::any_of(open, objects);
    };
    std::vector<Alias> offers;
    for (auto& [key, spellings] : spellingsAmong(names, view)) {
        std::ranges::stable_sort(spellings, std::greater(), [&](const std::string& name) {
            return std::tuple(
                isReferredTo(name, view),
                std::ranges::none_of(open, [&](const RunPtr& run) { return hasOneNumberNamed(*run, name); }),
                std::ranges::count_if(shown, [&](const RunPtr& run) { return run->find(name) != nullptr; }));
        });
        while (!spellings.empty()) {
            Alias offer{spellings.front(), {}};
            std::vector<std::string> rest;
            for (const std::string& name : std::span(spellings).subspan(1)) {
                const auto wouldRename = [&](const RunPtr& run) { return run->find(name) && !run->find(offer.name); };
                const bool joins = std::ranges::any_of(shown, wouldRename) && !areDistinct(name, offer.name) &&
                                   std::ranges::none_of(offer.others, std::bind_front(areDistinct, name));
                (joins ? offer.others : rest).push_back(name);
            }
            if (!offer.others.empty())
                offers.push_back(std::move(offer));
            spellings = std::move(rest);
        }
    }
    // Losses have the first of the known roles.
    std::ranges::stable_sort(offers, {}, [](const Alias& offer) {
        const MetricRole role = roleByName(offer.name);
        return std::pair(role == MetricRole::Unknown, role);
    });
    return offers;
}

} // namespace stepwatch
