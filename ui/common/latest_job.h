#pragma once

#include "ui/common/background.h"

#include <QObject>

#include <utility>

namespace stepwatch::ui {

/// Runs one job at a time in a serial queue. Of the jobs requested meanwhile, only the last is run.
class LatestJob : public QObject {
public:
    explicit LatestJob(std::string queue = mathsQueue) : m_queue(std::move(queue)) {}

    /// Requests a job; see inBackground for `work` and `done`.
    template <typename Work, typename Done>
    void request(Work work, Done done)
    {
        m_waiting = [this, work = std::move(work), done = std::move(done)]() mutable {
            inBackground(m_queue, this, std::move(work), [this, done = std::move(done)](const auto& result) {
                const bool isWanted = !m_isCancelled;
                m_isBusy = false;
                m_isCancelled = false;
                startNext();
                if (isWanted)
                    done(result);
            });
        };
        startNext();
    }

    /// Drops the job that waits, and the result of the one under way.
    void cancel()
    {
        m_waiting = nullptr;
        m_isCancelled = m_isBusy;
    }

    /// Sets the queue for jobs that have not started yet.
    void setQueue(std::string queue) { m_queue = std::move(queue); }

    bool isBusy() const { return m_isBusy; }

private:
    void startNext()
    {
        if (!m_waiting || m_isBusy)
            return;
        m_isBusy = true;
        std::exchange(m_waiting, nullptr)();
    }

    std::string m_queue;
    std::function<void()> m_waiting;
    bool m_isBusy = false;
    bool m_isCancelled = false;
};

} // namespace stepwatch::ui
