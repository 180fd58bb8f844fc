#include "stepwatch/analysis/alerts/lookout.h"

#include "stepwatch/analysis/incidents.h"
#include "stepwatch/base/text/glob.h"
#include "stepwatch/model/metric_names.h"

#include <fmt/format.h>

namespace stepwatch {
namespace {

constexpr double clockMarginSeconds = 120;
constexpr double givenUpSeconds = 3600;

void addNamesIn(const Expression& expression, std::vector<std::string>& names)
{
    expression.root.forEach([&](const Term& term) {
        if (term.kind == Term::Kind::Metric || term.kind == Term::Kind::Name)
            names.push_back(term.text);
    });
}

/// So that a storm of NaNs never hides the one that people look for.
void putLossFirst(std::vector<Incident>& incidents)
{
    std::vector<std::string> metrics;
    std::ranges::transform(incidents, std::back_inserter(metrics), &Incident::metric);
    const std::string loss = trainingLoss(metrics);
    std::ranges::stable_sort(incidents, {}, [&](const Incident& incident) {
        return std::tuple(incident.step, incident.metric.empty(), incident.metric != loss);
    });
}

} // namespace

Lookout::Lookout(const Questions& questions, std::span<const Definition> alerts, double startedAt,
                 std::shared_ptr<ColumnFile> columns)
    : m_filters(questions.filters), m_derivations(questions.derived), m_rules(alerts), m_startedAt(startedAt),
      m_columns(std::move(columns))
{
    for (const auto* const entries : {&m_derivations.entries(), &m_rules.rules()}) {
        for (const Derivations::Entry& entry : *entries)
            addNamesIn(entry.expression, m_named);
    }
    for (const std::string& filter : m_filters) {
        if (const Result<Expression> query = Expression::parse(filter, Dialect::Query))
            addNamesIn(*query, m_named);
    }
}

std::function<bool(std::string_view)> Lookout::wantsWhole() const
{
    return [named = m_named](std::string_view metric) {
        const auto meansIt = [&](const std::string& name) { return name == metric || globMatches(name, metric); };
        return isLossOrGradientNorm(metric) || std::ranges::any_of(named, meansIt);
    };
}

/// It may be an old one that has been moved or copied here.
std::vector<Incident> Lookout::newsOfLateRun(const Run& run, std::vector<Incident> incidents) const
{
    std::erase_if(incidents, [&](const Incident& incident) {
        if (incident.abandoned || !run.times)
            return incident.abandoned || run.state == RunState::Stopped;
        const Series& timed = run.times->metric->points;
        return timed.time(std::min(timed.lowerBound(incident.step), timed.size() - 1)) <
               m_startedAt - clockMarginSeconds;
    });
    return incidents;
}

bool Lookout::passesFilters(Followed& followed)
{
    return std::ranges::all_of(followed.filters, [&](RunFilter& filter) {
        return !filter.apply({&followed.derived, 1}).kept.empty();
    });
}

std::vector<RunEvent> Lookout::take(const RunPtr& run)
{
    const auto [entry, isNew] = m_runs.try_emplace(run->id);
    Followed& followed = entry->second;
    if (isNew) {
        const bool isRenamed = run->identity != 0 && !m_identities.emplace(run->identity, run->path).second &&
                               m_identities[run->identity] != run->path;
        followed.isLate = !m_isOpening && !isRenamed;
        followed.filters = std::vector<RunFilter>(m_filters.begin(), m_filters.end());
    }
    if (run->loading)
        return {};
    const RunPtr before = followed.read.run;
    const bool isFirstOfLate = !before && followed.isLate;
    followed.read = followed.read.movedOnTo(run);
    followed.derived = {followed.deriver.update(followed.read, m_derivations), followed.read.config};
    std::vector<Incident> news =
        before ? newIncidents(*before, *run) : *(isFirstOfLate ? run->incidents : noIncidents());
    std::ranges::move(followed.alerts.update(followed.derived, m_rules, isFirstOfLate), std::back_inserter(news));
    if (isFirstOfLate)
        news = newsOfLateRun(*run, std::move(news));
    if (m_columns) {
        followed.deriver.moveTo(*m_columns);
        followed.alerts.moveTo(*m_columns);
    }
    if (news.empty() || !passesFilters(followed))
        return {};
    putLossFirst(news);
    std::vector<RunEvent> events;
    events.reserve(news.size());
    for (Incident& incident : news)
        events.push_back({run->name, run->path, std::move(incident)});
    return events;
}

std::vector<std::string> Lookout::faults() const
{
    std::vector<Subject> read;
    std::vector<Subject> derived;
    for (const auto& [id, followed] : m_runs) {
        if (followed.read.run && !followed.read.run->metrics.empty()) {
            read.push_back(followed.read);
            derived.push_back(followed.derived);
        }
    }
    std::vector<std::string> faults;
    if (read.empty())
        return faults;
    for (const auto& [name, cause] : m_derivations.faultsAmong(read))
        faults.push_back(fmt::format("--derive {}: {}", name, cause));
    for (const auto& [name, cause] : m_rules.faultsAmong(derived))
        faults.push_back(fmt::format("--alert {}: {}", name, cause));
    for (const std::string& filter : m_filters) {
        if (const FilterVerdict verdict = RunFilter(filter).apply(derived); verdict.kept.empty())
            faults.push_back(fmt::format("--where '{}': {}", excerpt(filter), verdict.whyNone));
    }
    return faults;
}

std::size_t Lookout::runsUnderWay(double now)
{
    std::size_t count = 0;
    for (auto& [id, followed] : m_runs) {
        const RunState state = followed.read.run ? followed.read.run->state : RunState::Live;
        followed.stalledSince =
            state == RunState::Stalled ? std::optional(followed.stalledSince.value_or(now)) : std::nullopt;
        const bool mayGoOn =
            state == RunState::Live || (followed.stalledSince && now - *followed.stalledSince < givenUpSeconds);
        count += mayGoOn ? 1 : 0;
    }
    return count;
}

} // namespace stepwatch
