#include "ui/common/background.h"

#include <QCoreApplication>
#include <QDeadlineTimer>
#include <QThreadPool>

#include <map>
#include <mutex>

namespace stepwatch::ui {
namespace {

/// Never destroyed, since a thread that is stuck on a hung mount may outlive `main`.
struct SerialQueues {
    std::map<std::string, QThreadPool> byName; ///< Used only by the window's thread.
    std::mutex posting;
    bool isEnding = false;
};

void endSerialQueues();

SerialQueues& serialQueues()
{
    static auto* const all = [] {
        qAddPostRoutine(endSerialQueues);
        return new SerialQueues;
    }();
    return *all;
}

void endSerialQueues()
{
    const QDeadlineTimer deadline(2000);
    for (auto& [name, pool] : serialQueues().byName)
        pool.waitForDone(static_cast<int>(deadline.remainingTime()));
    const std::lock_guard lock(serialQueues().posting);
    serialQueues().isEnding = true;
}

} // namespace

void startInQueue(const std::string& queue, std::function<void()> job)
{
    QThreadPool& pool = serialQueues().byName[queue];
    pool.setMaxThreadCount(1);
    pool.start(std::move(job));
}

bool waitForQueue(const std::string& queue, int milliseconds)
{
    return serialQueues().byName[queue].waitForDone(milliseconds);
}

void postToWindow(std::function<void()> job)
{
    const std::lock_guard lock(serialQueues().posting);
    if (!serialQueues().isEnding)
        QMetaObject::invokeMethod(QCoreApplication::instance(), std::move(job), Qt::QueuedConnection);
}

} // namespace stepwatch::ui
