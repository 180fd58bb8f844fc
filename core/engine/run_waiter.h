#pragma once

#include "stepwatch/engine/request.h"
#include "stepwatch/engine/wait_judge.h"

#include <condition_variable>

namespace stepwatch {

/// Blocks until a goal is met in the runs of a request, they end, or the goal's time runs out.
class RunWaiter {
public:
    RunWaiter(Request request, WaitGoal goal) : m_request(std::move(request)), m_goal(std::move(goal)) {}

    /// Call it once. See WaitJudge::judge for when it fails.
    Result<WaitAnswer> wait();

    /// Ends the wait soon, also if it has not begun. Any thread may call it.
    void cancel();

private:
    /// Returns whether the wait was cancelled.
    bool pause();

    Request m_request;
    WaitGoal m_goal;

    std::mutex m_mutex; ///< Guards `m_isCancelled`.
    std::condition_variable m_cancelled;
    bool m_isCancelled = false;
};

} // namespace stepwatch
