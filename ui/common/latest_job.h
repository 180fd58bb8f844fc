#pragma once

#include "ui/common/background.h"

#include <QObject>

#include <utility>

namespace stepwatch::ui {

/// Runs one job at a time in a serial queue. Of the jobs requested meanwhile, only the last is run.
class LatestJob : public QObject {
public:
    explicit LatestJob(std::string lane = mathsLane) : m_lane(std::move(lane)) {}

    /// Requests a job; see inBackground for `work` and `done`.
    template <typename Work, typename Done>
    void request(Work work, Done done)
    {
        m_waiting = [=, this] {
            inBackground(m_lane, this, work, [=, this](const auto& result) {
                m_isBusy = false;
                startNext();
                done(result);
            });
        };
        startNext();
    }

    /// For the jobs that have not started yet.
    void setLane(std::string lane) { m_lane = std::move(lane); }

    bool isBusy() const { return m_isBusy; }

private:
    void startNext()
    {
        if (m_waiting && !std::exchange(m_isBusy, true))
            std::exchange(m_waiting, nullptr)();
    }

    std::string m_lane;
    std::function<void()> m_waiting;
    bool m_isBusy = false;
};

} // namespace stepwatch::ui
