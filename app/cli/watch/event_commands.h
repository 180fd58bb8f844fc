#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include <sys/types.h>

namespace stepwatch::cli {

/// Runs the user's `--exec` for events, a few at a time. However they fail or hang, no call here waits for one.
/// Times are steady seconds.
class EventCommands {
public:
    struct Job {
        std::string input;
        std::map<std::string, std::string> variables;
    };

    /// `text` goes to `sh -c` as it is. With an empty one, it does nothing.
    explicit EventCommands(std::string text) : m_text(std::move(text)) {}

    EventCommands(const EventCommands&) = delete;
    EventCommands& operator=(const EventCommands&) = delete;
    /// Ends those that still run.
    ~EventCommands();

    void add(Job job);

    /// Starts those that there is room for, reports failures, and ends those that have taken too long. Returns whether
    /// any has ended. Call it often.
    bool serve(double now);

    bool isIdle() const { return m_waiting.empty() && m_running.empty(); }

private:
    struct Running {
        pid_t process = 0;
        double startedAt = 0;
        bool isKilled = false;
    };

    void start(Job job, double now);
    bool hasEnded(Running& running, double now);
    void complain(const std::string& cause, double now);

    std::string m_text;
    std::deque<Job> m_waiting;
    std::vector<Running> m_running;
    std::size_t m_dropped = 0;
    std::size_t m_unreported = 0;
    double m_quietUntil = 0;
};

} // namespace stepwatch::cli
