#include "stepwatch/engine/served_runs.h"

#include "stepwatch/runs/library.h"

#include <fmt/format.h>

namespace stepwatch {

ServedRuns::ServedRuns(Request request) : m_request(std::move(request)), m_roots(m_request.locations())
{
    m_request.findsIncidents = true;
    const auto keep = [this](const RunPtr& run) {
        const std::scoped_lock lock(m_mutex);
        m_runs[run->id] = run;
    };
    const auto forget = [this](const std::string& id) {
        const std::scoped_lock lock(m_mutex);
        m_runs.erase(id);
    };
    m_library = std::make_unique<Library>(libraryOptionsFor(m_request), LibraryListener{keep, forget});
    for (const Location& root : m_roots)
        m_library->open(root);
}

ServedRuns::~ServedRuns() = default;

LoadedRequest ServedRuns::current(Request question, const std::stop_token& stop) const
{
    // A root that hangs must not hold up every answer about the others for long.
    const double deadline = std::max(m_openedAt + 20, Clock::system().steady() + 2);
    while (!m_library->waitUntilLoaded(0.05) && !stop.stop_requested() && Clock::system().steady() < deadline) {
    }
    LoadedRuns loaded{.problems = m_library->problems()};
    for (const auto& [root, link] : m_library->links()) {
        if (link.state != LinkStatus::State::Connected)
            loaded.problems.insert(loaded.problems.begin(),
                                   {root, "its runs are not current: " + explainLink(link), Problem::Kind::Unloaded});
    }
    if (const LoadProgress progress = m_library->progress(); progress.loading())
        loaded.problems.insert(loaded.problems.begin(),
                               {joined(m_request.paths, ", "),
                                fmt::format("only {} of {} folders are read so far; ask again for the rest",
                                            progress.foldersLoaded, progress.foldersFound),
                                Problem::Kind::Unloaded});
    {
        const std::scoped_lock lock(m_mutex);
        loaded.runs = transformed(m_runs, &RunSnapshots::value_type::second);
    }
    LoadedRequest input = LoadedRequest::ofLoaded(std::move(question), loaded);
    input.roots = m_roots;
    return input;
}

} // namespace stepwatch
