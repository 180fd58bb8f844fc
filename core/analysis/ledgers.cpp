#include "stepwatch/analysis/ledgers.h"

#include <map>
#include <unordered_set>

namespace stepwatch {
namespace {

/// One of a ledger's counts.
using LedgerPlace = std::size_t Ledger::*;

template <typename Visit>
void forEachSeriesOf(const MetricHistory& metric, const Visit& visit)
{
    visit(metric.points, &Ledger::onCurves);
    for (const Series& branch : metric.abandoned)
        visit(branch, &Ledger::abandoned);
    for (const Series& part : metric.superseded)
        visit(part, &Ledger::superseded);
}

/// Finds each source's points in a merged run. Merging mostly refers to the sources' own logs, so a whole stretch is
/// found by its place in its log. The other points are compared by step and value.
class LedgerKeeper {
public:
    explicit LedgerKeeper(const Run& run) : m_run(run)
    {
        for (const MetricPtr& metric : run.metrics) {
            forEachSeriesOf(*metric, [&](const Series& series, LedgerPlace place) {
                for (const auto& [log, from, to] : series.logRanges())
                    m_stretches[{log, to}] = {from, place};
            });
        }
        for (const SourceReading& reading : *run.readings) {
            for (const MetricPtr& metric : reading.metrics) {
                forEachSeriesOf(*metric, [&](const Series& series, LedgerPlace) {
                    for (const Series::LogRange& range : series.logRanges())
                        m_logsOfSources.insert(range.log);
                });
            }
        }
        for (const auto& [name, value] : run.details->finalValues)
            m_finalValues[name] = {value};
    }

    /// Call it for the best source first, since the first to have a copied point gets the credit.
    Ledger ledgerOf(const SourceReading& reading)
    {
        Ledger ledger{reading.tally};
        ledger.numbers = ledger.repeated + ledger.unusedCount() + reading.finalValues.size() + reading.inserted.size();
        for (const MetricPtr& metric : reading.metrics) {
            ledger.numbers += metric->numbers;
            ledger.repeated += metric->repeated;
            forEachSeriesOf(*metric, [&](const Series& series, LedgerPlace) { count(metric->name, series, ledger); });
        }
        for (const auto& [name, point] : reading.inserted)
            countByValue(name, point, ledger);
        for (const auto& [name, value] : reading.finalValues) {
            if (countAsFinal(name, value, ledger))
                continue;
            ledger.leaveOutValue(m_finalValues.contains(name) ? "another source gives that final value"
                                                              : "they are the final values of an earlier launch",
                                 name, value);
        }
        return ledger;
    }

private:
    struct Stretch {
        std::size_t from = 0;
        LedgerPlace place = nullptr;
    };

    struct FinalValue {
        double value = 0;
        bool isCredited = false;
    };

    void count(const std::string& name, const Series& series, Ledger& ledger)
    {
        std::size_t start = 0;
        for (const auto& [log, from, to] : series.logRanges()) {
            for (std::size_t at = from; at < to;) {
                const auto next = m_stretches.upper_bound({log, at});
                const bool isInLog = next != m_stretches.end() && next->first.first == log;
                const std::size_t keptFrom = isInLog ? std::clamp(next->second.from, at, to) : to;
                for (; at < keptFrom; ++at)
                    countByValue(name, series.at(start + at - from), ledger);
                if (at < to) {
                    const std::size_t keptTo = std::min(to, next->first.second);
                    ledger.*next->second.place += keptTo - at;
                    at = keptTo;
                }
            }
            start += to - from;
        }
    }

    /// For each point of a merged series, whether a source has the credit for it.
    std::vector<bool>& creditsOf(const Series& merged)
    {
        const auto [known, isNew] = m_credits.try_emplace(&merged);
        for (const auto& [log, from, to] : isNew ? merged.logRanges() : std::vector<Series::LogRange>())
            known->second.insert(known->second.end(), to - from, m_logsOfSources.contains(log));
        return known->second;
    }

    void countByValue(const std::string& name, const Point& point, Ledger& ledger)
    {
        const MetricPtr metric = m_run.find(name);
        if (!metric)
            return ledger.leaveOutValue("the run's best source counts other steps, or has them under another name",
                                        name, point.value);
        LedgerPlace found = nullptr;
        forEachSeriesOf(*metric, [&](const Series& series, LedgerPlace place) {
            if (found != nullptr && found != &Ledger::repeated)
                return;
            // The steps of superseded points need not rise, in which case the search may miss one.
            const std::size_t index = series.lowerBound(point.step);
            if (index == series.size() || series.step(index) != point.step ||
                !sameValue(series.value(index), point.value))
                return;
            found = creditsOf(series)[index] ? &Ledger::repeated : place;
            creditsOf(series)[index] = true;
        });
        if (found != nullptr)
            ledger.*found += 1;
        else if (!countAsFinal(name, point.value, ledger))
            ledger.leaveOutValue("another source supplies that metric", name, point.value);
    }

    bool countAsFinal(const std::string& name, double value, Ledger& ledger)
    {
        const auto known = m_finalValues.find(name);
        if (known == m_finalValues.end() || !sameValue(known->second.value, value))
            return false;
        (known->second.isCredited ? ledger.repeated : ledger.finalValues) += 1;
        known->second.isCredited = true;
        return true;
    }

    const Run& m_run;
    /// The parts of logs that the merged run holds, by the log's id and the index at which the part ends.
    std::map<std::pair<std::uint64_t, std::size_t>, Stretch> m_stretches;
    std::unordered_set<std::uint64_t> m_logsOfSources;
    std::unordered_map<const Series*, std::vector<bool>> m_credits;
    TextMap<FinalValue> m_finalValues;
};

} // namespace

std::vector<Ledger> ledgersOf(const Run& run)
{
    if (!run.readings)
        return {};
    LedgerKeeper keeper(run);
    std::vector<Ledger> ledgers;
    for (const SourceReading& reading : *run.readings)
        ledgers.push_back(keeper.ledgerOf(reading));
    return ledgers;
}

} // namespace stepwatch
