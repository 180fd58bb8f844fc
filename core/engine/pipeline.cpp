#include "stepwatch/engine/pipeline.h"

#include "stepwatch/workspace/stitching.h"

namespace stepwatch {
namespace {

/// Beside those that its tracker gave it.
void addNotes(Run& run, const RunNotes& notes)
{
    run.name = notes.name.empty() ? run.name : notes.name;
    if (notes.tags.empty() && notes.text.empty() && notes.steps.empty())
        return;
    RunDetails details = *run.details;
    for (const std::string& tag : notes.tags) {
        if (std::ranges::find(details.tags, tag) == details.tags.end())
            details.tags.push_back(tag);
    }
    details.notes += (details.notes.empty() || notes.text.empty() ? "" : "\n") + notes.text;
    for (const auto& [step, text] : notes.steps)
        details.markers.push_back({Marker::Kind::Note, step, text});
    run.details = std::make_shared<const RunDetails>(std::move(details));
}

} // namespace

/// And so are those that go on from it.
void RunShaper::outdate(const std::string& id)
{
    if (!m_outdated.insert(id).second)
        return;
    if (const auto entry = m_entries.find(id); entry != m_entries.end())
        entry->second.noted = nullptr;
    for (const auto& [other, notes] : m_additions.notes) {
        if (notes.stitch && notes.stitch->earlier == id)
            outdate(other);
    }
}

RunPtr RunShaper::noted(const std::string& id)
{
    Entry& entry = m_entries.at(id);
    const auto found = m_additions.notes.find(id);
    if (entry.noted || found == m_additions.notes.end())
        return entry.noted = entry.noted ? entry.noted : entry.read.run;
    const std::optional<Stitch>& stitch = found->second.stitch;
    const bool goesOn =
        stitch && m_entries.contains(stitch->earlier) && !closesALoop(m_additions.notes, stitch->earlier, id);
    Run run = goesOn ? stitched(*noted(stitch->earlier), *entry.read.run, *stitch) : *entry.read.run;
    addNotes(run, found->second);
    return entry.noted = std::make_shared<const Run>(std::move(run));
}

RunPtr RunShaper::shaped(const std::string& id, Outcome& outcome)
{
    Entry& entry = m_entries.at(id);
    const RunPtr run = entry.derived = entry.deriver.update({noted(id), entry.read.config}, m_derivations);
    for (Incident& alert : entry.alerts.update({run, entry.read.config}, m_alertRules))
        outcome.newAlerts.emplace_back(run, std::move(alert));
    return withAlerts(run, entry.alerts.incidents());
}

RunShaper::Outcome RunShaper::update(const RunMoments& moments, const RunAdditions& additions)
{
    if (additions != m_additions) {
        const RunAdditions before = std::exchange(m_additions, additions);
        m_derivations = Derivations(additions.derived);
        m_alertRules = AlertRules(additions.alerts);
        for (const auto& [id, entry] : m_entries) {
            if (before.derived != additions.derived || before.alerts != additions.alerts ||
                notesOn(before.notes, id) != notesOn(additions.notes, id))
                outdate(id);
        }
    }
    for (const auto& [id, run] : moments) {
        outdate(id);
        if (run)
            m_entries[id].read = m_entries[id].read.movedOnTo(run);
        else
            m_entries.erase(id);
    }

    Outcome outcome;
    for (const std::string& id : m_outdated)
        outcome.moments[id] = m_entries.contains(id) ? shaped(id, outcome) : nullptr;
    m_outdated.clear();
    outcome.faults = findFaults();
    outcome.alertFaults = findAlertFaults();
    return outcome;
}

std::map<std::string, std::string> RunShaper::findFaults() const
{
    if (m_additions.derived.empty() || m_entries.empty())
        return {};
    std::vector<Subject> subjects;
    LackTally lacks;
    for (const auto& [id, entry] : m_entries) {
        subjects.push_back({entry.noted, entry.read.config});
        lacks.add(entry.noted, entry.deriver.lacking());
    }
    return lacks.addedTo(m_derivations.faultsAmong(subjects));
}

std::map<std::string, std::string> RunShaper::findAlertFaults() const
{
    if (m_additions.alerts.empty() || m_entries.empty())
        return {};
    std::vector<Subject> subjects;
    LackTally lacks;
    for (const auto& [id, entry] : m_entries) {
        subjects.push_back({entry.derived, entry.read.config});
        lacks.add(entry.derived, entry.alerts.lacking());
    }
    return lacks.addedTo(m_alertRules.faultsAmong(subjects));
}

} // namespace stepwatch
