#pragma once

#include "stepwatch/runs/library.h"
#include "stepwatch/engine/run_list.h"
#include "ui/common/throttle.h"

#include <QObject>
#include <QTimer>

#include <mutex>

namespace stepwatch::ui {

/// The bridge from the library's threads to the window's. It passes on the newest moment of each run, in batches.
class RunFeed : public QObject {
    Q_OBJECT

public:
    explicit RunFeed(LibraryOptions options);

    void open(const Location& root);
    void close(const std::string& root);

    /// In the order in which they were opened.
    const std::vector<std::string>& roots() const { return m_roots; }

    /// A path below an open root is in that root's storage, and any other on this machine.
    Location locate(const std::string& path) const;

    /// Of the remote roots, by path.
    const std::map<std::string, LinkStatus>& links() const { return m_links; }

    /// Whether all that the roots hold has been passed on.
    bool hasDelivered();

    Library& library() const { return *m_library; }

signals:
    void runsArrived(const stepwatch::RunMoments& moments);
    /// The roots, the progress or the problems have changed.
    void statusChanged();
    void linksChanged();

private:
    /// From any thread. Without an id, it is the status that has changed.
    void post(const std::string& id, RunPtr run);
    void passOn();
    void lookAtLinks();

    std::vector<std::string> m_roots;
    std::map<std::string, Location> m_locations;
    std::map<std::string, LinkStatus> m_links;
    QTimer m_linkTimer; ///< Runs while there are any.

    std::mutex m_mutex; ///< Guards the next four, and is the last lock that any thread takes.
    RunMoments m_pending;
    bool m_statusIsPending = false;
    bool m_wakeUpIsPosted = false;
    bool m_hasSeenRun = false;

    Throttle m_throttle;
    std::unique_ptr<Library> m_library; ///< Last, so that its threads stop first.
};

} // namespace stepwatch::ui
