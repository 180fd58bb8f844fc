#include "stepwatch/workspace/run_fingerprint.h"

#include "stepwatch/model/metric_names.h"
#include "stepwatch/storage/remote/address.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <bit>
#include <set>

namespace stepwatch {
namespace {

using FingerprintSample = RunFingerprint::Sample;

constexpr std::size_t sampledParts = 6;
constexpr std::size_t sampledMetrics = 3;

std::int64_t sampleTime(double seconds)
{
    return std::abs(seconds) < 1e15 ? std::llround(seconds * 1000) : 0;
}

FingerprintSample sampleAt(const MetricHistory& metric, std::size_t index)
{
    const Point point = metric.points.at(index);
    return {metric.name, point.step, index, sampleHash(point.value), sampleTime(point.time)};
}

/// The metrics that best identify a run. The runs of a sweep often share counters and schedules, but seldom losses.
std::vector<const MetricHistory*> mostTellingMetrics(const Run& run)
{
    using Rank = std::tuple<bool, bool, bool, std::size_t>;
    std::vector<std::pair<Rank, const MetricHistory*>> ranked;
    for (const MetricPtr& metric : run.metrics) {
        const MetricOutline& outline = metric->outline;
        if (!metric->points.empty() && !metric->isSystem())
            ranked.emplace_back(
                Rank(outline.min < outline.max, isLossOrGradientNorm(metric->name), !outline.rises, outline.count),
                metric.get());
    }
    std::ranges::stable_sort(ranked, [](const auto& a, const auto& b) { return a.first > b.first; });
    std::vector<const MetricHistory*> metrics;
    for (std::size_t i = 0; i < std::min(sampledMetrics, ranked.size()); ++i)
        metrics.push_back(ranked[i].second);
    return metrics;
}

/// A log that names no time zone is read in the viewer's, so two viewers' times may differ by quarters of an hour.
bool isSampledPoint(const FingerprintSample& sample, const Point& point)
{
    constexpr std::int64_t quarterHour = 900'000;
    const std::int64_t time = sampleTime(point.time);
    return sampleHash(point.value) == sample.value &&
           (time == 0 || sample.time == 0 || time % quarterHour == sample.time % quarterHour);
}

std::optional<Point> findSample(const FingerprintSample& sample, const MetricHistory& metric,
                                std::span<const Series> branches)
{
    const auto at = [&](const Series& series, std::size_t index) {
        return index < series.size() && isSampledPoint(sample, series.at(index)) ? std::optional(series.at(index))
                                                                                 : std::nullopt;
    };
    std::optional<Point> point = at(metric.points, metric.points.lowerBound(sample.step));
    for (auto branch = branches.begin(); !point && branch != branches.end(); ++branch)
        point = at(*branch, branch->lowerBound(sample.step));
    return point ? point : at(metric.points, sample.index);
}

/// In its own folder or file, a run's metric may have been given another name, by a log pattern for instance.
std::optional<Point> findSample(const FingerprintSample& sample, const Run& run, bool triesOtherNames)
{
    if (const MetricPtr metric = run.find(sample.metric))
        return findSample(sample, *metric, metric->abandoned);
    for (const MetricPtr& metric : std::span(run.metrics).first(triesOtherNames ? run.metrics.size() : 0)) {
        if (const std::optional<Point> point = findSample(sample, *metric, metric->abandoned))
            return point;
    }
    return std::nullopt;
}

std::uint64_t configHashOf(const Run& run)
{
    return run.config().empty() ? 0 : stableHash(run.config().dump(-1, ' ', false, Json::error_handler_t::replace));
}

} // namespace

std::uint32_t sampleHash(double value)
{
    // Some trackers keep only a float's precision.
    const bool fits = std::abs(value) <= static_cast<double>(std::numeric_limits<float>::max());
    const std::uint32_t bits = fits ? std::bit_cast<std::uint32_t>(static_cast<float>(value)) : 0;
    return static_cast<std::uint32_t>(stableHash(std::to_string(bits)));
}

std::uint64_t localIdentityOf(const Run& run)
{
    // A remote file's identity is only a hash of its path.
    return isUrl(run.id) ? 0 : run.identity;
}

std::uint64_t resultsHashOf(const Run& run)
{
    if (run.points > 0)
        return 0;
    std::string text;
    for (const auto& [name, value] : run.details->finalValues)
        text += fmt::format("{} {}\n", name, sampleHash(value));
    for (const MediaPtr& series : run.media) {
        const Step first = series->items.steps().first;
        for (const MediaItem& item : series->items.between(first, first))
            text += fmt::format("{} {} {} {}\n", series->name, first, item.length, item.checksum);
    }
    return text.empty() ? 0 : stableHash(text);
}

RunFingerprint RunFingerprint::of(const Run& run)
{
    RunFingerprint fingerprint{.points = run.points,
                               .results = resultsHashOf(run),
                               .config = configHashOf(run),
                               .identity = localIdentityOf(run),
                               .name = run.name,
                               .format = run.sources->empty() ? "" : run.sources->front().format};
    for (const MetricHistory* const metric : mostTellingMetrics(run)) {
        const std::size_t last = metric->points.size() - 1;
        std::set<std::size_t> indices{last};
        if (fingerprint.samples.empty()) {
            for (std::size_t part = 0; part < sampledParts; ++part)
                indices.insert(last * part / sampledParts);
            indices.insert(std::bit_floor(last));
        }
        for (const std::size_t index : indices)
            fingerprint.samples.push_back(sampleAt(*metric, index));
    }
    return fingerprint;
}

const RunFingerprint::Sample& RunFingerprint::searchKey() const
{
    return *std::ranges::max_element(samples, {}, [this](const Sample& sample) {
        return sample.metric == samples.front().metric && std::has_single_bit(sample.index) ? sample.index : 0;
    });
}

bool RunFingerprint::isOutdatedBy(const Run& run) const
{
    const std::size_t slack = run.state == RunState::Live ? points / 4 : 0;
    if (run.points > points + slack || results != resultsHashOf(run) || identity != localIdentityOf(run))
        return true;
    const FingerprintEvidence evidence = FingerprintEvidence::of(*this, run);
    return evidence.found < samples.size() || (!samples.empty() && !evidence.survives);
}

bool RunFingerprint::hasConfigOf(const Run& run) const
{
    return config == 0 || config == configHashOf(run);
}

FingerprintEvidence FingerprintEvidence::of(const RunFingerprint& fingerprint, const Run& run)
{
    const bool isSameFile = fingerprint.identity != 0 && fingerprint.identity == localIdentityOf(run);
    FingerprintEvidence evidence;
    std::set<std::uint32_t> values;
    for (const FingerprintSample& sample : fingerprint.samples) {
        const MetricPtr metric = run.find(sample.metric);
        if (const std::optional<Point> point = findSample(sample, run, isSameFile)) {
            evidence.found += 1;
            evidence.isTimed = evidence.isTimed || (sample.time != 0 && sample.time == sampleTime(point->time));
            // The other metrics may be counters or schedules, which all runs of a sweep share.
            if (sample.metric == fingerprint.samples.front().metric) {
                values.insert(sample.value);
                evidence.survives = evidence.survives || !metric || findSample(sample, *metric, {}).has_value();
            }
        } else if (metric && metric->outline.steps.last >= sample.step) {
            evidence.isContradicted = true;
        }
    }
    evidence.values = values.size();
    evidence.isVaried = values.size() >= 3;
    evidence.isWhole = fingerprint.samples.empty()
                           ? fingerprint.results != 0 && fingerprint.results == resultsHashOf(run)
                           : evidence.found == fingerprint.samples.size();
    return evidence;
}

} // namespace stepwatch
