#include "stepwatch/workspace/notebook.h"

#include "stepwatch/base/text/text.h"

#include <fmt/format.h>

#include <random>

namespace stepwatch {
namespace {

template <typename T>
const T& changedSide(const T& base, const T& ours, const T& theirs)
{
    return ours == base ? theirs : ours;
}

std::string mergedText(const std::string& base, const std::string& ours, const std::string& theirs)
{
    if (ours == base || theirs == base)
        return changedSide(base, ours, theirs);
    return bothTexts(theirs, ours);
}

using StepNotes = std::map<Step, std::string>;

/// A missing note counts as an empty one.
StepNotes mergedSteps(const StepNotes& base, const StepNotes& ours, const StepNotes& theirs)
{
    StepNotes result = ours;
    result.insert(theirs.begin(), theirs.end());
    for (auto& [step, text] : result) {
        const auto in = [wanted = step](const StepNotes& side) { return side.contains(wanted) ? side.at(wanted) : ""; };
        text = mergedText(in(base), in(ours), in(theirs));
    }
    std::erase_if(result, [](const auto& note) { return note.second.empty(); });
    return result;
}

} // namespace

RunNotes mergedOnRun(const RunNotes& base, const RunNotes& ours, const RunNotes& theirs)
{
    std::set<std::string> tags = ours.tags;
    tags.insert(theirs.tags.begin(), theirs.tags.end());
    std::erase_if(tags, [&](const std::string& tag) {
        return base.tags.contains(tag) && !(ours.tags.contains(tag) && theirs.tags.contains(tag));
    });
    return {changedSide(base.name, ours.name, theirs.name),
            std::move(tags),
            mergedText(base.text, ours.text, theirs.text),
            mergedSteps(base.steps, ours.steps, theirs.steps),
            changedSide(base.archived, ours.archived, theirs.archived),
            changedSide(base.stitch, ours.stitch, theirs.stitch),
            changedSide(base.training, ours.training, theirs.training)};
}

std::string randomKey()
{
    thread_local std::random_device random;
    return fmt::format("{:08x}{:08x}", random(), random());
}

RunNotes notesOn(const Notebook& notebook, const std::string& id)
{
    const auto found = notebook.find(id);
    return found == notebook.end() ? RunNotes() : found->second;
}

void setNotes(Notebook& notebook, const std::string& id, RunNotes notes)
{
    std::erase_if(notes.steps, [](const auto& note) { return note.second.empty(); });
    if (notes == RunNotes())
        notebook.erase(id);
    else
        notebook[id] = std::move(notes);
}

std::string bothTexts(const std::string& first, const std::string& second)
{
    return contains(first, second) ? first : contains(second, first) ? second : first + "\n" + second;
}

std::set<std::string> parseTags(std::string_view text)
{
    std::set<std::string> tags;
    for (const std::string_view part : split(text, ','))
        tags.emplace(trimmed(part));
    tags.erase("");
    return tags;
}

} // namespace stepwatch
