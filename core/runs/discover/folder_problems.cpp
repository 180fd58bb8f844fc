#include "stepwatch/runs/discover/folder_sources.h"

namespace stepwatch {
namespace {

/// Adds a source's problems. `standsAlone` means that no other file can supply its data.
void addProblemsOf(Source& source, bool standsAlone, std::vector<Problem>& problems)
{
    const std::size_t first = problems.size();
    if (source.readError())
        problems.push_back({source.path(), source.readError()->message});
    for (const Problem& problem : source.contents().allProblems())
        problems.push_back({problem.path.empty() ? source.path() : problem.path, problem.message, problem.kind});
    if (source.readError() && source.readError()->code == Error::Code::OutOfMemory)
        problems[first].kind = Problem::Kind::OutOfMemory;
    else if (problems.size() > first && standsAlone && !source.contents().hasData() &&
             problems[first].kind != Problem::Kind::NotShown)
        problems[first].kind = Problem::Kind::Unloaded;
}

} // namespace

std::vector<Problem> FolderSources::problems() const
{
    const auto anyEntry = [&](const auto& test) { return std::ranges::any_of(m_entries, test); };
    const bool hasRun = anyEntry([](const auto& entry) { return entry->holdsData(); });
    const bool hasCurves =
        anyEntry([](const auto& entry) { return entry->holdsData() && entry->source->contents().hasData(); });
    const bool isOneRun =
        hasCurves && anyEntry([](const auto& entry) { return entry->format->role == FormatRole::Anchor; });
    std::vector<Problem> problems;
    for (const auto& [name, error] : m_walker.listingErrors())
        problems.push_back({joinPath(m_folder, name), "cannot look inside the folder: " + error,
                            name.empty() || !hasCurves ? Problem::Kind::Unloaded : Problem::Kind::Partial});
    for (const auto& [advice, names] : m_walker.unreadStores()) {
        const std::string others = names.size() > 1 ? " (" + std::to_string(names.size() - 1) + " more here)" : "";
        problems.push_back({joinPath(m_folder, *names.begin()), std::string(advice) + others,
                            hasCurves ? Problem::Kind::NotShown : Problem::Kind::Unloaded});
    }
    for (const auto& [name, unrecognised] : m_unrecognised) {
        // Beside a tracker's files, an unreadable log is most likely a copy of the same data.
        if (!unrecognised.problem || (isOneRun && unrecognised.problem->kind == Problem::Kind::UnreadLines))
            continue;
        problems.push_back(*unrecognised.problem);
        problems.back().kind = isOneRun ? Problem::Kind::Partial : problems.back().kind;
    }
    for (const auto& entry : m_entries) {
        const FormatRole role = entry->format->role;
        const bool standsAlone = role == FormatRole::Archive || (role == FormatRole::Loose && !isOneRun) ||
                                 (entry->holdsData() && !hasCurves);
        if (hasRun && !entry->missingSince && !entry->excused)
            addProblemsOf(*entry->source, standsAlone, problems);
    }
    return problems;
}

} // namespace stepwatch
