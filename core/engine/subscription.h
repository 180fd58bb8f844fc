#pragma once

#include "stepwatch/engine/event_monitor.h"
#include "stepwatch/runs/library.h"

namespace stepwatch {

/// Follows the roots of a request, and collects the events that happen from now on. Unlike a RunFeed it examines every
/// snapshot, on the library's threads, so that no event is passed over. Thread-safe.
class Subscription {
public:
    /// How often to ask for `waitAnswer`.
    static constexpr double waitPollSeconds = 0.25;

    /// The request has taken its workspace. The time of a `goal` runs from now.
    explicit Subscription(const Request& request, const std::optional<WaitGoal>& goal = {});

    /// The events since the last call, less those that the gate holds back. `now` is in steady seconds; if it is
    /// infinite, the gate gives up all that it holds.
    std::vector<RunEvent> takeEvents(double now);

    /// Nothing while folders are loading.
    std::optional<EventMonitor::Status> status(double now);

    /// For a subscription with a goal; see WaitJudge::judge.
    std::optional<Result<WaitAnswer>> waitAnswer(double now);

    /// Those that are worth a warning. A folder without runs may yet get some.
    std::vector<Problem> problems() const;

    /// Of the remote roots, by path.
    std::map<std::string, LinkStatus> links() const { return m_library.links(); }

private:
    LibraryOptions optionsFor(const Request& request) const;
    LibraryListener listener();
    void passThroughGate();

    const std::shared_ptr<ColumnFile> m_columns = ColumnFile::temporary();
    const double m_startedAt = Clock::system().steady();

    std::mutex m_mutex; ///< Guards the next three. The library is never called under it.
    EventMonitor m_monitor;
    EventGate m_gate;
    std::vector<RunEvent> m_events;

    Library m_library; ///< Last, so that its threads stop first.
};

} // namespace stepwatch
