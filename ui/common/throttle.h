#pragma once

#include <QTimer>

#include <functional>

namespace stepwatch::ui {

/// Runs a job soon after it is asked for, but no more often than an interval allows.
/// Unlike a debounce it cannot be starved by a steady stream of requests.
class Throttle {
public:
    Throttle(int milliseconds, std::function<void()> job) : m_interval(milliseconds), m_job(std::move(job))
    {
        m_timer.setSingleShot(true);
        m_timer.setTimerType(Qt::PreciseTimer);
        m_timer.callOnTimeout([this] {
            if (!m_wanted)
                return;
            m_wanted = false;
            m_timer.start(m_interval);
            m_job();
        });
    }

    void request()
    {
        m_wanted = true;
        if (!m_timer.isActive())
            m_timer.start(0);
    }

    /// Drops a pending request, for when the job has just been done some other way.
    void cancel() { m_wanted = false; }

private:
    int m_interval;
    std::function<void()> m_job;
    QTimer m_timer;
    bool m_wanted = false;
};

} // namespace stepwatch::ui
