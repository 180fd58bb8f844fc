#include "stepwatch/engine/run_waiter.h"

#include "stepwatch/engine/subscription.h"

namespace stepwatch {

Result<WaitAnswer> RunWaiter::wait()
{
    std::vector<std::string> warnings;
    if (const auto taken = m_request.takeWorkspace([&](std::string_view text) { warnings.emplace_back(text); }); !taken)
        return failure(taken.error());
    Subscription subscription(m_request, m_goal);
    std::optional<Result<WaitAnswer>> answer;
    while (!answer) {
        const double now = Clock::system().steady();
        answer = subscription.waitAnswer(now);
        // The answer names the major ones, so these need not pile up.
        subscription.takeEvents(now);
        if (!answer && pause())
            answer = WaitAnswer{WaitAnswer::Outcome::Cancelled, m_goal.text()};
    }
    return answer->map([&](WaitAnswer whole) {
        whole.warnings.insert(whole.warnings.end(), warnings.begin(), warnings.end());
        return whole;
    });
}

bool RunWaiter::pause()
{
    std::unique_lock lock(m_mutex);
    return m_cancelled.wait_for(lock, std::chrono::duration<double>(Subscription::waitPollSeconds),
                                [this] { return m_isCancelled; });
}

void RunWaiter::cancel()
{
    const std::scoped_lock lock(m_mutex);
    m_isCancelled = true;
    m_cancelled.notify_all();
}

} // namespace stepwatch
