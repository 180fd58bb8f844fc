#include "stepwatch/workspace/note_keeper.h"

#include <cmath>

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
    LookalikeSearch lookalikes(m_runs);
    for (const std::string& id : settledIds) {
        const Run& run = *m_runs.at(id);
        NoteRecord& own = m_records.at(keyOf(id, lookalikes));
        own.mergeNotes(mergedOn(id));
        for (const std::string& key : m_keysById.at(id)) {
            NoteRecord& record = m_records.at(key);
            const std::optional<RunFingerprint>& stored = record.fingerprint;
            if (!stored || (refreshes && record.runId == id && stored->isOutdatedBy(run)))
                takeFingerprint(record, run, lookalikes);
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
    LookalikeSearch lookalikes(m_runs);
    return keyOf(id, lookalikes);
}

void NoteKeeper::addRecordsFor(std::span<const std::string> ids)
{
    LookalikeSearch lookalikes(m_runs);
    for (const std::string& id : ids) {
        if (isOpen(id))
            keyOf(id, lookalikes);
    }
}

std::string NoteKeeper::keyOf(const std::string& id, LookalikeSearch& lookalikes)
{
    if (std::string own = ownKeyOf(id); !own.empty())
        return own;
    std::string key = randomKey();
    NoteRecord& record = m_records[key] = {id};
    if (const auto run = m_runs.find(id); run != m_runs.end()) {
        takeFingerprint(record, *run->second, lookalikes);
        m_idByKey[key] = id;
        m_keysById[id].insert(key);
    }
    return key;
}

void NoteKeeper::edit(const Notebook& before, const Notebook& after)
{
    Notebook concerned = before;
    concerned.insert(after.begin(), after.end());
    // Archiving a joined run needs a record for each of its parts.
    std::vector<std::string> parts;
    for (const auto& [key, notes] : concerned) {
        if (m_idByKey.contains(key) && notesOn(before, key).archived != notesOn(after, key).archived) {
            const std::set<std::string>& others = otherPartsOf(m_idByKey.at(key));
            parts.insert(parts.end(), others.begin(), others.end());
        }
    }
    addRecordsFor(parts);
    for (const auto& [key, notes] : concerned) {
        const auto open = m_idByKey.find(key);
        NoteRecord& record = m_records.at(open == m_idByKey.end() ? key : keyOf(open->second));
        if (open != m_idByKey.end()) {
            record.mergeNotes(mergedOn(open->second));
            editParts(open->second, notesOn(before, key), notesOn(after, key));
        }
        record.edit(mergedOnRun(notesOn(before, key), notesOn(after, key), record.notes), now());
    }
    updateNotebook();
}

/// Prepares an edit of a joined run. To replace a note on another part, the lead's record must have seen that note.
void NoteKeeper::editParts(const std::string& id, const RunNotes& before, const RunNotes& after)
{
    if (std::tie(before.name, before.tags, before.text, before.steps, before.stitch) !=
        std::tie(after.name, after.tags, after.text, after.steps, after.stitch))
        m_records.at(keyOf(id)).mergeNotes(withOtherParts(id));
    if (before.archived == after.archived)
        return;
    for (const std::string& part : otherPartsOf(id)) {
        NoteRecord& record = m_records.at(keyOf(part));
        record.mergeNotes(mergedOn(part));
        RunNotes notes = record.notes;
        notes.archived = after.archived;
        record.edit(std::move(notes), now());
    }
}

void NoteKeeper::showJoined(const JoinedIds& joins)
{
    m_joins = &joins;
    updateNotebook();
}

const std::set<std::string>& NoteKeeper::otherPartsOf(const std::string& id) const
{
    static const std::set<std::string> none;
    return m_joins != nullptr && m_joins->contains(id) ? m_joins->at(id) : none;
}

/// Each part keeps its own `archived` and `training`.
NoteRecord NoteKeeper::withOtherParts(const std::string& id) const
{
    NoteRecord merged = mergedOn(id);
    for (const std::string& part : otherPartsOf(id)) {
        NoteRecord other = mergedOn(part);
        other.notes.archived = false;
        other.notes.training.clear();
        other.edits.erase("hidden");
        other.edits.erase("training");
        merged.mergeNotes(other);
    }
    return merged;
}

void NoteKeeper::takeFingerprint(NoteRecord& record, const Run& run, LookalikeSearch& lookalikes) const
{
    const bool mayHaveOne = !m_areAllLoaded && record.fingerprint && record.fingerprint->hasLookalike;
    RunFingerprint& fingerprint = record.fingerprint.emplace(RunFingerprint::of(run));
    fingerprint.hasLookalike = mayHaveOne || lookalikes.findsOneFor(run, fingerprint);
    record.fingerprintTime = now();
}

NoteRecord NoteKeeper::mergedOn(const std::string& id) const
{
    if (!m_keysById.contains(id))
        return {};
    const std::string own = ownKeyOf(id);
    NoteRecord merged = own.empty() ? NoteRecord() : m_records.at(own);
    for (const std::string& key : m_keysById.at(id))
        merged.mergeNotes(m_records.at(key));
    return merged;
}

void NoteKeeper::updateNotebook()
{
    m_notebook.clear();
    std::map<std::string, std::string> leadById;
    if (m_joins != nullptr && !m_keysById.empty()) {
        for (const auto& [lead, parts] : *m_joins) {
            for (const std::string& part : parts) {
                if (m_keysById.contains(part))
                    leadById.emplace(part, lead);
            }
        }
    }
    std::set<std::string> ids;
    for (const auto& [id, keys] : m_keysById)
        ids.insert({id, leadById.contains(id) ? leadById.at(id) : id});
    for (const std::string& id : ids) {
        RunNotes notes = withOtherParts(id).notes;
        notes.archived = notes.archived && std::ranges::all_of(otherPartsOf(id), [this](const std::string& part) {
                             return mergedOn(part).notes.archived;
                         });
        // The key of an earlier run that is not open stays, and is the id of no run.
        if (notes.stitch && m_idByKey.contains(notes.stitch->earlier))
            notes.stitch->earlier = m_idByKey.at(notes.stitch->earlier);
        if (notes.stitch && leadById.contains(notes.stitch->earlier))
            notes.stitch->earlier = leadById.at(notes.stitch->earlier);
        setNotes(m_notebook, id, std::move(notes));
    }
}

std::int64_t NoteKeeper::now() const
{
    return std::llround(m_clock.wall() * 1e6);
}

} // namespace stepwatch
