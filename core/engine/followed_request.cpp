#include "stepwatch/engine/followed_request.h"

#include "stepwatch/base/os/mapped_file.h"

namespace stepwatch {
namespace {

LibraryOptions optionsForFollowing(const Request& request)
{
    LibraryOptions options = libraryOptionsFor(request);
    options.leastPauseSeconds = 0.5;
    return options;
}

bool mayLogMore(const RunPtr& run)
{
    return run->loading || run->state == RunState::Live || run->state == RunState::Stalled;
}

/// Files that cannot be read and links that are down. A folder without runs may yet get some.
std::vector<std::string> troublesOf(const RunFeed& feed)
{
    std::vector<std::string> troubles;
    for (const Problem& problem : feed.problems()) {
        if (problem.kind != Problem::Kind::NoRuns && problem.kind != Problem::Kind::NotShown)
            troubles.push_back(problem.path + ": " + problem.message);
    }
    for (const auto& [root, link] : feed.links()) {
        if (link.state != LinkStatus::State::Connected && link.state != LinkStatus::State::Connecting)
            troubles.push_back(root + ": " + explainLink(link));
    }
    return troubles;
}

} // namespace

FollowedRequest::FollowedRequest(Request request)
    : m_requested(std::make_shared<RequestedRuns>(std::move(request))),
      m_feed(optionsForFollowing(m_requested->request()), [](bool) {}), m_lostMappingsBefore(lostMappings())
{
    for (const Location& root : m_requested->request().locations())
        m_feed.open(root);
}

std::optional<LoadedRequest> FollowedRequest::update()
{
    if (m_feed.progress().loading())
        return std::nullopt;
    const RunSnapshots snapshots = m_feed.takeBatch().snapshots;
    std::vector<std::string> troubles = troublesOf(m_feed);
    if (m_hasUpdated && snapshots.empty() && troubles == m_troubles)
        return std::nullopt;
    m_hasUpdated = true;
    m_troubles = std::move(troubles);
    for (const auto& [id, run] : snapshots) {
        m_hasSeenRun = m_hasSeenRun || run != nullptr;
        if (run && mayLogMore(run))
            m_underWay.insert(id);
        else
            m_underWay.erase(id);
    }
    m_requested->take(snapshots, true);
    m_requested->update();

    const std::vector<RunPtr>& runs = m_requested->runs();
    m_hasKeptRun = m_hasKeptRun || !runs.empty();
    m_hasEnded = m_hasKeptRun ? std::ranges::none_of(runs, mayLogMore) : m_hasSeenRun && m_underWay.empty();
    LoadedRequest input{.warnings = m_troubles,
                        .errors = transformed(m_requested->faults(), &RequestedRuns::Fault::message),
                        .requested = m_requested,
                        .lostMappingsBefore = m_lostMappingsBefore};
    std::ranges::copy(m_requested->warnings(), std::back_inserter(input.warnings));
    if (input.errors.empty())
        input.runs = runs;
    return input;
}

} // namespace stepwatch
