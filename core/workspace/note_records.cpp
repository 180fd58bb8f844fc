#include "stepwatch/workspace/note_records.h"

#include <fmt/format.h>

namespace stepwatch {
namespace {

/// Calls `visit(field, ours, theirs)` for each field that either side has. What it leaves in `ours` is kept.
template <typename Visit>
void forEachNoteField(RunNotes& ours, const RunNotes& theirs, const Visit& visit)
{
    visit("name", ours.name, theirs.name);
    visit("text", ours.text, theirs.text);
    visit("hidden", ours.archived, theirs.archived);
    visit("continues", ours.stitch, theirs.stitch);
    visit("training", ours.training, theirs.training);

    std::set<std::string> tags = ours.tags;
    tags.insert(theirs.tags.begin(), theirs.tags.end());
    std::erase_if(tags, [&](const std::string& tag) {
        bool isSet = ours.tags.contains(tag);
        visit(fmt::format("tag:{:016x}", stableHash(tag)), isSet, theirs.tags.contains(tag));
        return !isSet;
    });
    ours.tags = std::move(tags);

    for (const auto& [step, text] : theirs.steps)
        ours.steps.try_emplace(step);
    for (auto& [step, text] : ours.steps)
        visit(fmt::format("step:{}", step), text, theirs.steps.contains(step) ? theirs.steps.at(step) : std::string());
    std::erase_if(ours.steps, [](const auto& note) { return note.second.empty(); });
}

NoteRecord::Edits editsOf(const NoteRecord& record, const std::string& field)
{
    const auto found = record.edits.find(field);
    return found == record.edits.end() ? NoteRecord::Edits() : found->second;
}

} // namespace

void NoteRecord::edit(RunNotes changed, std::int64_t time)
{
    forEachNoteField(changed, notes, [&](const std::string& field, const auto& after, const auto& before) {
        if (after == before)
            return;
        Edits& times = edits[field];
        // A clock may have been set back, or the last edit made on a machine whose clock is ahead.
        const std::int64_t last = times.empty() ? 0 : *times.rbegin();
        times.insert(last < time || last == std::numeric_limits<std::int64_t>::max() ? time : last + 1);
    });
    notes = std::move(changed);
}

void NoteRecord::mergeNotes(const NoteRecord& other)
{
    forEachNoteField(notes, other.notes, [&]<typename T>(const std::string& field, T& ours, const T& theirs) {
        const Edits ourEdits = editsOf(*this, field);
        const Edits theirEdits = editsOf(other, field);
        const bool sawTheirs = std::ranges::includes(ourEdits, theirEdits);
        const bool sawOurs = std::ranges::includes(theirEdits, ourEdits);
        const bool areTheirsLater = sawOurs || sawTheirs ? !sawTheirs : *theirEdits.rbegin() > *ourEdits.rbegin();
        if constexpr (std::is_same_v<T, std::string>) {
            if (!isOneOf(field, {"name", "training"}) && sawOurs == sawTheirs && !ours.empty() && !theirs.empty()) {
                ours = areTheirsLater ? bothTexts(ours, theirs) : bothTexts(theirs, ours);
                return;
            }
        }
        if (areTheirsLater || (ourEdits.empty() && ours == T()))
            ours = theirs;
    });
    for (const auto& [field, times] : other.edits)
        edits[field].insert(times.begin(), times.end());
}

NoteRecords mergedRecords(NoteRecords ours, const NoteRecords& theirs)
{
    for (const auto& [key, other] : theirs) {
        const auto [known, isNew] = ours.try_emplace(key, other);
        NoteRecord& record = known->second;
        if (isNew || record == other)
            continue;
        record.mergeNotes(other);
        if (other.fingerprintTime > record.fingerprintTime) {
            record.fingerprint = other.fingerprint;
            record.fingerprintTime = other.fingerprintTime;
        }
    }
    return ours;
}

NoteRecords undatedRecords(const Notebook& notebook)
{
    // The key depends only on the path, so an old workspace finds the record that its notes became.
    const auto keyOf = [](const std::string& id) { return fmt::format("{:016x}", stableHash(id)); };
    NoteRecords records;
    for (const auto& [id, notes] : notebook) {
        std::optional<Stitch>& stitch = (records[keyOf(id)] = {id, notes}).notes.stitch;
        if (stitch) {
            records.try_emplace(keyOf(stitch->earlier), NoteRecord{stitch->earlier});
            stitch->earlier = keyOf(stitch->earlier);
        }
    }
    return records;
}

} // namespace stepwatch
