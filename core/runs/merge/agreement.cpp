#include "stepwatch/runs/merge/agreement.h"

#include "stepwatch/model/metric_names.h"

namespace stepwatch {
namespace {

constexpr std::size_t mostResults = 4;
constexpr std::size_t mostLookedAt = 256;

/// Whether `printed` may be `exact` with its later digits rounded away.
bool isRoundingOf(double printed, double exact)
{
    const double error = std::abs(printed - exact);
    if (!(error <= std::max(0.01 * std::abs(exact), 1e-4)))
        return false;
    // The coarsest digit that would explain the error must be the last one that was printed, or finer.
    const double unit = std::pow(10.0, std::ceil(std::log10(2 * error) - 1e-6));
    return std::abs(printed / unit - std::round(printed / unit)) < 1e-6;
}

bool isSameNumber(double a, double b)
{
    return sameValue(a, b) || std::abs(a - b) <= 1e-6 * std::abs(a) || isRoundingOf(a, b) || isRoundingOf(b, a);
}

std::vector<const MetricHistory*> firstResults(std::span<const MetricPtr> metrics)
{
    std::vector<const MetricHistory*> results;
    for (const MetricPtr& metric : metrics.first(std::min(metrics.size(), mostLookedAt))) {
        if (results.size() < 4 * mostResults && metric->points.size() > 1 && soundsMeasured(metric->name))
            results.push_back(metric.get());
    }
    return results;
}

/// Finds the first values of `part` as consecutive values near the start of `whole`, and returns their distance in
/// steps.
std::optional<double> distanceOfStart(const Series& part, const Series& whole)
{
    constexpr std::size_t compared = 3;
    constexpr std::size_t searched = 64;
    if (part.size() < compared || isSameNumber(part.value(0), part.value(1)))
        return std::nullopt;
    for (std::size_t start = 0; start < searched && start + compared <= whole.size(); ++start) {
        double distance = 0;
        std::size_t i = 0;
        for (; i < compared && isSameNumber(part.value(i), whole.value(start + i)); ++i)
            distance = std::max(
                distance, std::abs(static_cast<double>(part.step(i)) - static_cast<double>(whole.step(start + i))));
        if (i == compared)
            return distance;
    }
    return std::nullopt;
}

} // namespace

Agreement compareAtSteps(const Series& a, const Series& b)
{
    constexpr std::size_t samples = 16;
    if (a.empty() || b.empty())
        return Agreement::Unknown;
    const Series& sparse = a.size() <= b.size() ? a : b;
    const Series& dense = a.size() <= b.size() ? b : a;
    const std::size_t from = sparse.lowerBound(dense.front().step);
    const std::size_t count = sparse.upperBound(dense.back().step) - from;
    std::optional<double> before;
    std::size_t changes = 0;
    for (std::size_t i = 0; i < std::min(count, samples); ++i) {
        const Point point = sparse.at(from + (count <= samples ? i : i * (count - 1) / (samples - 1)));
        const Point other = dense.at(dense.lowerBound(point.step));
        if (other.step != point.step)
            continue;
        if (!isSameNumber(point.value, other.value))
            return Agreement::Differ;
        changes += before.value_or(point.value) != point.value ? 1 : 0;
        before = point.value;
    }
    return changes > 0 ? Agreement::Agree : Agreement::Unknown;
}

Agreement compareResults(std::span<const MetricPtr> a, std::span<const MetricPtr> b)
{
    Agreement all = Agreement::Unknown;
    for (const MetricHistory* const metric : firstResults(a)) {
        const auto other = std::ranges::lower_bound(b, metric->name, {}, &MetricHistory::name);
        if (other != b.end() && (*other)->name == metric->name)
            all = std::max(all, compareAtSteps(metric->points, (*other)->points));
    }
    return all;
}

bool contradict(std::span<const MetricPtr> a, std::span<const MetricPtr> b)
{
    // Two writers may each measure a step's time, so metrics other than results are compared only if there are no
    // results.
    const bool hasResults = compareResults(a, b) != Agreement::Unknown;
    return std::ranges::any_of(a.first(std::min(a.size(), mostLookedAt)), [&](const MetricPtr& metric) {
        const auto other = std::ranges::lower_bound(b, metric->name, {}, &MetricHistory::name);
        return other != b.end() && (*other)->name == metric->name && (!hasResults || soundsMeasured(metric->name)) &&
               compareAtSteps(metric->points, (*other)->points) == Agreement::Differ &&
               !distanceOfCopy(metric->points, (*other)->points);
    });
}

bool shareAResult(std::span<const MetricPtr> a, std::span<const MetricPtr> b)
{
    const std::vector<const MetricHistory*> others = firstResults(b);
    return std::ranges::any_of(firstResults(a), [&](const MetricHistory* metric) {
        return std::ranges::any_of(others, [&](const MetricHistory* other) {
            const bool isCopy = distanceOfCopy(metric->points, other->points).has_value();
            const Agreement atSteps = compareAtSteps(metric->points, other->points);
            // Two runs with one seed start alike, so a copy at other steps must end alike too.
            return (atSteps == Agreement::Agree && std::min(metric->points.size(), other->points.size()) > 2) ||
                   (isCopy && isSameNumber(metric->points.back().value, other->points.back().value));
        });
    });
}

std::optional<double> distanceOfCopy(const Series& a, const Series& b)
{
    const auto distance = distanceOfStart(a, b);
    return distance ? distance : distanceOfStart(b, a);
}

} // namespace stepwatch
