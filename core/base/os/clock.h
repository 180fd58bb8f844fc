#pragma once

#include <chrono>

namespace stepwatch {

/// Time in seconds. Passed in wherever behaviour depends on it, so that tests never sleep.
class Clock {
public:
    virtual ~Clock() = default;

    /// Monotonic time: it never jumps, and only differences are meaningful.
    virtual double steady() const { return seconds(std::chrono::steady_clock::now()); }

    /// Unix time. Other machines may disagree with it by hours.
    virtual double wall() const { return seconds(std::chrono::system_clock::now()); }

    static const Clock& system()
    {
        static const Clock clock;
        return clock;
    }

private:
    template <typename TimePoint>
    static double seconds(TimePoint time)
    {
        return std::chrono::duration<double>(time.time_since_epoch()).count();
    }
};

} // namespace stepwatch
