#include "stepwatch/workspace/note_keeper.h"

#include "stepwatch/workspace/run_matching.h"

#include <fmt/format.h>

#include <cmath>
#include <random>

namespace stepwatch {

NoteRecords NoteKeeper::recordsOfOpenRuns() const
{
    NoteRecords records;
    for (const auto& [key, id] : m_idByKey) {
        // The record from before a move may still hold a text that has been deleted since.
        NoteRecord& record = records[key] = m_records.at(key);
        record.mergeNotes(mergedOn(id));
        // A stitch needs the record of its earlier run, but not the notes on one that is not open.
        if (const auto earlier = m_records.find(record.notes.stitch.value_or(Stitch()).earlier);
            earlier != m_records.end() && !m_idByKey.contains(earlier->first)) {
            NoteRecord& bare = records[earlier->first] = earlier->second;
            bare.notes = {};
            bare.edits.clear();
        }
    }
    return records;
}

void NoteKeeper::merge(const NoteRecords& records)
{
    NoteRecords merged = mergedRecords(m_records, records);
    if (merged == m_records)
        return;
    m_records = std::move(merged);
    bind(false);
}

void NoteKeeper::match(bool areAllLoaded)
{
    m_areAllLoaded = areAllLoaded;
    bind(true);
}

void NoteKeeper::bind(bool refreshes)
{
    std::vector<SoughtRun> sought;
    for (const auto& [key, record] : m_records)
        sought.push_back({record.runId, record.fingerprint ? &*record.fingerprint : nullptr});
    const std::vector<RunMatch> matches = matchRuns(sought, m_runs, m_areAllLoaded);

    const std::map<std::string, std::string> before = std::exchange(m_idByKey, {});
    m_keysById.clear();
    std::set<std::string> settledIds;
    auto match = matches.begin();
    for (const auto& [key, record] : m_records) {
        const auto& [run, isFinal] = *match++;
        // While a folder loads, moved runs are not searched for, so they keep their previous records.
        const auto had = before.find(key);
        const bool stays = !isFinal && had != before.end() && had->second != record.runId &&
                           m_runs.contains(had->second) && !ownKeyOf(had->second).empty();
        if (!run && !stays)
            continue;
        const std::string& id = run ? run->id : had->second;
        m_idByKey[key] = id;
        m_keysById[id].insert(key);
        if (run && isFinal && !run->gone)
            settledIds.insert(id);
    }
    for (const std::string& id : settledIds) {
        const Run& run = *m_runs.at(id);
        NoteRecord& own = m_records.at(keyOf(id));
        own.mergeNotes(mergedOn(id));
        for (const std::string& key : m_keysById.at(id)) {
            NoteRecord& record = m_records.at(key);
            const std::optional<RunFingerprint>& stored = record.fingerprint;
            if (!stored || (refreshes && record.runId == id && stored->isOutdatedBy(run)))
                takeFingerprint(record, run);
        }
    }
    updateNotebook();
}

/// The key of the run's record under its present id; empty if there is none.
std::string NoteKeeper::ownKeyOf(const std::string& id) const
{
    const auto keys = m_keysById.find(id);
    if (keys == m_keysById.end())
        return {};
    const auto own =
        std::ranges::find_if(keys->second, [&](const std::string& key) { return m_records.at(key).runId == id; });
    return own == keys->second.end() ? "" : *own;
}

std::string NoteKeeper::keyOf(const std::string& id)
{
    if (std::string own = ownKeyOf(id); !own.empty())
        return own;
    std::random_device random;
    std::string key = fmt::format("{:08x}{:08x}", random(), random());
    NoteRecord& record = m_records[key] = {id};
    if (const auto run = m_runs.find(id); run != m_runs.end()) {
        takeFingerprint(record, *run->second);
        m_idByKey[key] = id;
        m_keysById[id].insert(key);
    }
    return key;
}

void NoteKeeper::edit(const Notebook& before, const Notebook& after)
{
    Notebook concerned = before;
    concerned.insert(after.begin(), after.end());
    for (const auto& [key, notes] : concerned) {
        const auto open = m_idByKey.find(key);
        NoteRecord& record = m_records.at(open == m_idByKey.end() ? key : keyOf(open->second));
        if (open != m_idByKey.end())
            record.mergeNotes(mergedOn(open->second));
        record.edit(mergedOnRun(notesOn(before, key), notesOn(after, key), record.notes), now());
    }
    updateNotebook();
}

void NoteKeeper::takeFingerprint(NoteRecord& record, const Run& run) const
{
    const bool mayHaveOne = !m_areAllLoaded && record.fingerprint && record.fingerprint->hasLookalike;
    RunFingerprint& fingerprint = record.fingerprint.emplace(RunFingerprint::of(run));
    fingerprint.hasLookalike = mayHaveOne || hasLookalike(run, fingerprint, m_runs);
    record.fingerprintTime = now();
}

NoteRecord NoteKeeper::mergedOn(const std::string& id) const
{
    const std::string own = ownKeyOf(id);
    NoteRecord merged = own.empty() ? NoteRecord() : m_records.at(own);
    for (const std::string& key : m_keysById.at(id))
        merged.mergeNotes(m_records.at(key));
    return merged;
}

void NoteKeeper::updateNotebook()
{
    m_notebook.clear();
    for (const auto& [id, keys] : m_keysById) {
        RunNotes notes = mergedOn(id).notes;
        // The key of an earlier run that is not open stays, and is the id of no run.
        if (notes.stitch && m_idByKey.contains(notes.stitch->earlier))
            notes.stitch->earlier = m_idByKey.at(notes.stitch->earlier);
        setNotes(m_notebook, id, std::move(notes));
    }
}

std::int64_t NoteKeeper::now() const
{
    return std::llround(m_clock.wall() * 1e6);
}

} // namespace stepwatch
