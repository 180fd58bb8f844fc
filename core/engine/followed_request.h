#pragma once

#include "stepwatch/engine/loaded_request.h"
#include "stepwatch/engine/run_feed.h"

namespace stepwatch {

/// A request whose runs are kept current, for a front end that asks the same question again and again. Each file is
/// read on from where it was left, so an update costs what is new. All its functions are for one thread.
class FollowedRequest {
public:
    /// The request has taken its workspace.
    explicit FollowedRequest(Request request);

    /// The runs as they are now. Nothing while folders are loading, or if nothing has changed since the last call.
    /// It is valid until the next call, and has no runs if there are errors or none has appeared yet.
    std::optional<LoadedRequest> update();

    /// Whether, at the last update, there were runs and all had ended. Once the filters have kept a run, only those
    /// that they keep count.
    bool hasEnded() const { return m_hasEnded; }

private:
    std::shared_ptr<RequestedRuns> m_requested;
    RunFeed m_feed;
    std::set<std::string> m_underWay; ///< Ids, whatever the filters say.
    std::vector<std::string> m_troubles;
    std::size_t m_lostMappingsBefore;
    bool m_hasUpdated = false;
    bool m_hasSeenRun = false;
    bool m_hasKeptRun = false;
    bool m_hasEnded = false;
};

} // namespace stepwatch
