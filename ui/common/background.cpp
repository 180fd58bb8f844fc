#include "ui/common/background.h"

#include <QCoreApplication>
#include <QDeadlineTimer>
#include <QThreadPool>

#include <map>
#include <mutex>

namespace stepwatch::ui {
namespace {

/// Never destroyed, since a thread that is stuck on a hung mount may outlive `main`.
struct LaneTable {
    std::map<std::string, QThreadPool> byName; ///< Used only by the window's thread.
    std::mutex posting;
    bool isEnding = false;
};

void endLanes();

LaneTable& lanes()
{
    static auto* const all = [] {
        qAddPostRoutine(endLanes);
        return new LaneTable;
    }();
    return *all;
}

void endLanes()
{
    const QDeadlineTimer deadline(2000);
    for (auto& [name, pool] : lanes().byName)
        pool.waitForDone(static_cast<int>(deadline.remainingTime()));
    const std::lock_guard lock(lanes().posting);
    lanes().isEnding = true;
}

} // namespace

void startInLane(const std::string& lane, std::function<void()> job)
{
    QThreadPool& pool = lanes().byName[lane];
    pool.setMaxThreadCount(1);
    pool.start(std::move(job));
}

bool waitForLane(const std::string& lane, int milliseconds)
{
    return lanes().byName[lane].waitForDone(milliseconds);
}

void postToWindow(std::function<void()> job)
{
    const std::lock_guard lock(lanes().posting);
    if (!lanes().isEnding)
        QMetaObject::invokeMethod(QCoreApplication::instance(), std::move(job), Qt::QueuedConnection);
}

} // namespace stepwatch::ui
