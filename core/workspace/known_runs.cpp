#include "stepwatch/workspace/known_runs.h"

#include "stepwatch/workspace/run_matching.h"

#include <fmt/format.h>

namespace stepwatch {
namespace {

constexpr std::string_view displacedMark = "#replaced-";

std::string_view withoutDisplacedMark(std::string_view id)
{
    return id.substr(0, id.rfind(displacedMark));
}

} // namespace

void KnownRuns::add(const Workspace& workspace)
{
    m_views += 1;
    for (const auto& [id, choice] : workspace.runs)
        m_entries[id] = {.precedence = m_views};
    for (const auto& [id, fingerprint] : workspace.fingerprints)
        m_entries[id] = {fingerprint, m_views};
    m_isDue = true;
}

bool KnownRuns::notice(const RunSnapshots& snapshots, bool areAllLoaded)
{
    m_isDue = m_isDue || areAllLoaded != m_areAllLoaded;
    m_areAllLoaded = areAllLoaded;
    for (const auto& [id, run] : snapshots) {
        const auto known = m_entries.find(id);
        if (known != m_entries.end()) {
            Entry& entry = known->second;
            // A run that is closed must not pass its colour to a copy that was open beside it.
            if (!run && entry.isCurrent)
                entry.precedence = --m_leastPrecedence;
            entry.isCurrent = entry.isCurrent && run && !run->gone && !entry.fingerprint->isOutdatedBy(*run);
        }
        m_isDue = m_isDue || known == m_entries.end() || !known->second.isCurrent;
    }
    return m_isDue;
}

std::vector<std::pair<std::string, std::string>> KnownRuns::match()
{
    m_isDue = false;
    std::vector<std::string> ids;
    std::vector<SoughtRun> sought;
    for (const auto& [id, entry] : m_entries) {
        if (!entry.isCurrent) {
            ids.push_back(id);
            sought.push_back({withoutDisplacedMark(id), fingerprintOf(id)});
        }
    }
    const std::vector<RunMatch> matches = matchRuns(sought, m_runs, m_areAllLoaded);

    // Free all old ids before assigning any new one, since two runs may have swapped paths.
    std::vector<std::pair<std::string, std::string>> renames;
    const auto rename = [&](std::string& id, std::string newId) {
        m_entries[newId] = m_entries.extract(id).mapped();
        renames.emplace_back(id, newId);
        id = std::move(newId);
    };
    for (std::size_t i = 0; i < ids.size(); ++i) {
        const auto there = m_runs.find(ids[i]);
        if (there == m_runs.end() || there->second->loading || there->second == matches[i].run)
            continue;
        std::string unused = ids[i];
        for (int number = 1; m_entries.contains(unused); ++number)
            unused = fmt::format("{}{}{}", ids[i], displacedMark, number);
        rename(ids[i], std::move(unused));
    }
    for (std::size_t i = 0; i < ids.size(); ++i) {
        const RunPtr& run = matches[i].run;
        if (!run || !matches[i].isFinal || run->gone)
            continue;
        const auto holder = m_entries.find(run->id);
        if (holder == m_entries.end() || holder->second.precedence < m_entries.at(ids[i]).precedence)
            rename(ids[i], run->id);
        if (ids[i] == run->id)
            m_entries[run->id] = {RunFingerprint::of(*run), m_entries[run->id].precedence, true};
    }
    m_leastPrecedence -= 1;
    for (const auto& [id, run] : m_runs) {
        if (!run->loading && !run->gone && !m_entries.contains(id))
            m_entries[id] = {RunFingerprint::of(*run), m_leastPrecedence, true};
    }
    return renames;
}

const RunFingerprint* KnownRuns::fingerprintOf(const std::string& id) const
{
    const auto known = m_entries.find(id);
    return known == m_entries.end() || !known->second.fingerprint ? nullptr : &*known->second.fingerprint;
}

} // namespace stepwatch
