#include "stepwatch/analysis/incidents.h"

#include "stepwatch/analysis/rank_stacks.h"
#include "stepwatch/analysis/verdicts/time_limit.h"
#include "stepwatch/analysis/x_axis.h"
#include "stepwatch/model/metric_names.h"

#include <fmt/format.h>

#include <set>

namespace stepwatch {
namespace {

/// The last finite values, as many as the rule's window.
class RecentValues {
public:
    explicit RecentValues(const SpikeRule& rule) : m_rule(rule) {}

    void add(double value)
    {
        if (m_values.size() < m_rule.window)
            m_values.push_back(m_origin);
        const double leaving = std::exchange(m_values[m_next], value) - m_origin;
        m_sum += value - m_origin - leaving;
        m_squares += (value - m_origin) * (value - m_origin) - leaving * leaving;
        // Running sums drift, and lose everything when a huge value leaves them.
        if (m_next == 0 || !(leaving * leaving <= 1e4 * m_squares))
            recount(value);
        m_next = m_next + 1 == m_rule.window ? 0 : m_next + 1;
    }

    double mean() const { return m_origin + m_sum / size(); }

    bool isSpike(double value) const
    {
        const double excess = value - mean();
        return m_values.size() >= std::min<std::size_t>(32, m_rule.window) && excess > 0 &&
               excess * excess > m_rule.sigmas * m_rule.sigmas * variance();
    }

    double sigmasAbove(double value) const { return (value - mean()) / std::sqrt(variance()); }

    /// Whether the values are positive and keep close to their mean.
    bool isSteady() const { return mean() > 4 * std::sqrt(variance()); }

private:
    double size() const { return static_cast<double>(std::max<std::size_t>(m_values.size(), 1)); }

    double variance() const
    {
        return std::max(m_squares / size() - (m_sum / size()) * (m_sum / size()), 1e-6 * mean() * mean());
    }

    void recount(double origin)
    {
        m_origin = origin;
        m_sum = m_squares = 0;
        for (const double value : m_values) {
            m_sum += value - origin;
            m_squares += (value - origin) * (value - origin);
        }
    }

    SpikeRule m_rule;
    std::vector<double> m_values;
    std::size_t m_next = 0;
    double m_origin = 0;
    double m_sum = 0;
    double m_squares = 0;
};

/// Flagged points this close together are one stretch.
constexpr std::size_t spikeGap = 8;
constexpr std::size_t nonFiniteGap = 128;

/// Mixed precision overflows now and then, and a score of an empty set is NaN, so a few in a row are normal.
constexpr std::size_t lastingNonFinite = 10;

/// For the `count`th value of a spike, which is `ratio` times the steady level before the spike.
bool isMajorSpike(MetricRole role, double ratio, std::size_t count)
{
    // Gradients are clipped, so one batch with a large norm does no harm.
    if (role == MetricRole::GradientNorm)
        return count >= 3 && ratio > 10;
    return ratio > (count >= 3 ? 1.1 : 1.5);
}

bool namesErraticLoss(std::string_view name)
{
    return hasWord(name,
                   {"policy",    "pg",          "actor", "critic", "value", "vf",  "q",    "qf",        "td",
                    "surrogate", "kl",          "kld",   "g",      "d",     "gen", "disc", "generator", "discriminator",
                    "adv",       "adversarial", "gan"});
}

/// A loss is `isMain` if it is the one most likely to be the training loss, and no KL term is being warmed up in it.
DivergenceRule divergenceRuleFor(std::string_view name, MetricRole role, bool isErratic, bool isMain)
{
    if (role == MetricRole::Activation)
        return {.growth = 300, .floor = 1};
    if (role != MetricRole::Loss && role != MetricRole::Error && role != MetricRole::GradientNorm)
        return {};
    if (isErratic)
        return {.growth = isMain && !namesErraticLoss(name) ? 300.0 : 1000.0, .floor = 100};
    // A validation loss rises with overfitting, and one term of a loss as another falls.
    if (role == MetricRole::Loss && isHeldOut(splitNamedIn(name)))
        return {.growth = 20, .floor = 5, .explosion = 1000};
    if (isMain)
        return {.growth = 2, .countsRelapse = true, .explosion = 1000};
    return {.growth = 100, .floor = 5};
}

} // namespace

bool isWatchedForGrowth(std::string_view metric)
{
    return divergenceRuleFor(metric, roleByName(metric), false, false).growth > 0;
}

/// Forgets what rests on points from `from` on, and returns where to look again.
std::size_t IncidentTracker::rewind(std::vector<Stretch>& stretches, std::size_t from)
{
    for (; !stretches.empty() && stretches.back().last >= from; stretches.pop_back())
        from = std::min(from, stretches.back().first);
    return from;
}

void IncidentTracker::findSpikes(const Series& series, std::size_t from, const Standard& standard,
                                 std::vector<Stretch>& stretches) const
{
    from = rewind(stretches, from);
    if (series.summarise(from, series.size()).finite == 0)
        return;
    std::size_t index = from;
    for (std::size_t finite = 0; index > 0 && finite < m_rule.window;)
        finite += std::isfinite(series.value(--index)) ? 1 : 0;
    RecentValues recent(m_rule);
    while (index < series.size()) {
        for (const double value : series.valuesFrom(index)) {
            if (std::isfinite(value) && index >= from && recent.isSpike(value)) {
                if (stretches.empty() || index - stretches.back().last > spikeGap)
                    stretches.push_back(
                        {.incident = {.kind = Incident::Kind::Spike,
                                      .step = series.step(index),
                                      .detail = fmt::format("{}, where about {} was usual", shortNumber(value, 4),
                                                            shortNumber(recent.mean(), 3)),
                                      .strength = recent.sigmasAbove(value),
                                      .severity = Incident::Severity::Minor},
                         .first = index,
                         .usual = recent.isSteady() && !standard.isErratic ? recent.mean() : 0});
                Stretch& spike = stretches.back();
                spike.last = index;
                spike.incident.lastStep = series.step(index);
                ++spike.count;
                const double untrained = std::abs(series.summarise(0, std::min(index, openingValues)).max);
                const bool isWorseThanUntrained =
                    standard.divergence.countsRelapse && untrained > 0 &&
                    value >
                        (spike.count >= 2 ? 2 * untrained : standard.divergence.explosion * std::max(untrained, 1.0));
                if (isWorseThanUntrained ||
                    (spike.usual > 0 && isMajorSpike(standard.role, value / spike.usual, spike.count)))
                    spike.incident.severity = Incident::Severity::Major;
            }
            if (std::isfinite(value))
                recent.add(value);
            ++index;
        }
    }
}

void IncidentTracker::findNonFinite(const Series& series, std::size_t from, const Standard& standard,
                                    std::vector<Stretch>& stretches)
{
    from = rewind(stretches, from);
    if (series.summarise(from, series.size()).finite == series.size() - from)
        return;
    for (std::size_t index = from; index < series.size(); ++index) {
        if (std::isfinite(series.value(index)))
            continue;
        if (stretches.empty() || index - stretches.back().last > nonFiniteGap)
            stretches.push_back({.incident = {.kind = Incident::Kind::NonFinite,
                                              .step = series.step(index),
                                              .detail = shortNumber(series.value(index)),
                                              .severity = Incident::Severity::Minor},
                                 .first = index});
        Stretch& stretch = stretches.back();
        stretch.count = index == stretch.last + 1 ? stretch.count + 1 : 1;
        stretch.last = index;
        stretch.incident.lastStep = series.step(index);
        const bool followsFiniteValue = index >= stretch.count;
        if (standard.role == MetricRole::Loss || (stretch.count >= lastingNonFinite && followsFiniteValue))
            stretch.incident.severity = Incident::Severity::Major;
    }
}

void IncidentTracker::chooseStandards(const Run& run)
{
    bool hasReward = false;
    bool hasKlTerm = false;
    std::vector<std::string> losses;
    for (const MetricPtr& metric : run.metrics) {
        const auto [entry, isNew] = m_scans.try_emplace(metric->name);
        MetricRole& role = entry->second.standard.role;
        role = isNew ? roleByName(metric->name) : role;
        // Preference tuning logs rewards too, but its loss is an ordinary one.
        hasReward =
            hasReward || (role == MetricRole::Reward && !hasWord(metric->name, {"chosen", "rejected", "margins"}));
        hasKlTerm = hasKlTerm || (hasWord(metric->name, {"kl", "kld"}) && !metric->name.starts_with("layers/"));
        if (role == MetricRole::Loss)
            losses.push_back(metric->name);
    }
    const std::string mainLoss = trainingLoss(losses);
    const bool isReinforcement = hasReward || std::ranges::any_of(losses, [](const std::string& name) {
                                     return hasWord(name, {"policy", "actor", "critic"});
                                 });
    for (auto& [name, scan] : m_scans) {
        const MetricRole role = scan.standard.role;
        // Among hundreds of layers, some gradient starts near zero or jumps in any healthy run.
        const bool isErratic = isReinforcement || name.starts_with("layers/grad_norm/") ||
                               (role == MetricRole::Loss && namesErraticLoss(name));
        if (const Standard standard{
                role, isErratic,
                divergenceRuleFor(name, role, isErratic, name == mainLoss && (isErratic || !hasKlTerm))};
            standard != scan.standard)
            scan = {standard};
    }
}

void IncidentTracker::scanAgain(Scan& scan, const MetricHistory& metric) const
{
    const Standard& standard = scan.standard;
    const auto examine = [&](const Series& series, std::size_t from, Findings& findings) {
        if (standard.role == MetricRole::Loss || standard.role == MetricRole::GradientNorm)
            findSpikes(series, from, standard, findings.spikes);
        findNonFinite(series, from, standard, findings.nonFinite);
        findings.divergence = findDivergence(series, standard.divergence);
    };
    examine(metric.points, metric.points.sharedPrefix(scan.surviving.seen), scan.surviving);
    scan.surviving.seen = metric.points;

    scan.abandoned.resize(metric.abandoned.size());
    for (std::size_t i = 0; i < metric.abandoned.size(); ++i) {
        const Series& branch = metric.abandoned[i];
        Findings& findings = scan.abandoned[i];
        if (branch.size() == findings.seen.size() && branch.sharedPrefix(findings.seen) == branch.size())
            continue;
        findings = {branch, {}, {}};
        if (branch.empty())
            continue;
        // What was usual then is told by the first points and by those that led up to the branch. Taking all the points
        // before it would cost as much as there were launches, for each launch.
        const std::size_t fork = metric.points.lowerBound(branch.step(0));
        const std::size_t lead = fork - std::min(fork, 2 * std::min(m_rule.window, fork));
        Series path = metric.points.slice(0, std::min(lead, openingValues));
        path.extend(metric.points.slice(lead, fork));
        const std::size_t start = path.size();
        path.extend(branch);
        examine(path, start, findings);
        // One that began before the branch belongs to the surviving points.
        if (findings.divergence && findings.divergence->step < branch.step(0))
            findings.divergence.reset();
    }
}

std::vector<Incident> IncidentTracker::update(const Run& run)
{
    // Metrics are only ever added, unless a file is replaced.
    if (run.metrics.size() != m_metricCount)
        chooseStandards(run);
    m_metricCount = run.metrics.size();
    std::vector<Incident> incidents;
    for (const MetricPtr& metric : run.metrics) {
        if (metric->isSystem())
            continue;
        auto entry = m_scans.find(metric->name);
        if (entry == m_scans.end()) {
            chooseStandards(run);
            entry = m_scans.find(metric->name);
        }
        Scan& scan = entry->second;
        if (scan.seen != metric) {
            scanAgain(scan, *metric);
            scan.seen = metric;
        }
        const auto report = [&](const Findings& findings) {
            const auto add = [&](const Incident& found) {
                Incident& incident = incidents.emplace_back(found);
                incident.metric = metric->name;
                incident.step = runStepOf(run, *metric, found.step);
                incident.lastStep = runStepOf(run, *metric, found.lastStep);
                incident.abandoned = &findings != &scan.surviving;
            };
            std::ranges::for_each(findings.spikes, add, &Stretch::incident);
            std::ranges::for_each(findings.nonFinite, add, &Stretch::incident);
            if (findings.divergence)
                add(*findings.divergence);
        };
        report(scan.surviving);
        std::ranges::for_each(scan.abandoned, report);
    }
    for (const Step step : run.resumes)
        incidents.push_back(
            {.kind = Incident::Kind::Resume, .step = step, .lastStep = step, .severity = Incident::Severity::Minor});
    if (std::optional<Incident> limit = timeLimitIncident(run))
        incidents.push_back(std::move(*limit));
    const Step last = run.lastStep.value_or(0);
    if (run.state == RunState::Stalled)
        incidents.push_back({Incident::Kind::Stalled, {}, last, last, "no new step for much longer than its own pace"});
    if (run.state == RunState::Crashed)
        incidents.push_back({Incident::Kind::Crashed, {}, last, last, run.details->outcomeReason});
    if (run.state == RunState::Stopped && run.details->unfinished)
        incidents.push_back({Incident::Kind::Unfinished, {}, last, last, run.details->outcomeReason});
    addRankStacks(run, incidents);
    m_machineVerdicts.addTo(incidents, run);
    std::ranges::stable_sort(incidents, {}, &Incident::step);
    return incidents;
}

std::vector<Incident> newIncidents(const Run& before, const Run& now)
{
    const bool hasResumed = now.resumes.size() > before.resumes.size();
    const bool hasSameResumes = now.resumes == before.resumes;
    std::set<std::string_view> diverged;
    for (const Incident& known : *before.incidents) {
        if (known.kind == Incident::Kind::Diverged && !known.abandoned)
            diverged.insert(known.metric);
    }
    const auto isNew = [&](const Incident& incident) {
        if (incident.kind == Incident::Kind::Resume)
            return !hasSameResumes &&
                   std::ranges::count(now.resumes, incident.step) > std::ranges::count(before.resumes, incident.step);
        // A divergence is recognised some steps after it began, and its first step may be revised.
        if (incident.kind == Incident::Kind::Diverged)
            return !diverged.contains(incident.metric) || (hasResumed && incident.step > now.resumes.back());
        if (isMachineVerdict(incident))
            return isNewMachineVerdict(incident, before, now);
        const MetricPtr metric = incident.isInAMetric() ? before.find(incident.metric) : nullptr;
        if (metric && hasResumed && incident.step > now.resumes.back())
            return true;
        // Old points are looked at again when a file is rewritten or a metric thinned.
        const bool isOld = metric && !metric->hasOwnClock && incident.step < metric->outline.steps.last &&
                           !(hasResumed && incident.step == now.resumes.back());
        // A stall is news again when stacks arrive after it was seen.
        for (const Incident& known : std::ranges::equal_range(*before.incidents, incident.step, {}, &Incident::step)) {
            if (known.kind == incident.kind && known.metric == incident.metric && !known.abandoned)
                return (incident.isMajor() && !known.isMajor()) ||
                       (incident.kind == Incident::Kind::Stalled && ranksWithStacks(incident) > ranksWithStacks(known));
        }
        return !isOld;
    };
    std::vector<Incident> fresh;
    for (const Incident& incident : *now.incidents) {
        if (!incident.abandoned && isNew(incident) && (fresh.empty() || fresh.back().key() != incident.key()))
            fresh.push_back(incident);
    }
    return fresh;
}

std::vector<Incident> newFaults(const Run& before, const Run& now)
{
    if (before.loading || (before.state != RunState::Live && before.state != RunState::Stalled))
        return {};
    std::vector<Incident> fresh = newIncidents(before, now);
    std::erase_if(fresh, std::not_fn(&Incident::isMajor));
    return fresh;
}

} // namespace stepwatch
