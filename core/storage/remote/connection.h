#pragma once

#include "stepwatch/storage/remote/attempt.h"
#include "stepwatch/storage/remote/link_status.h"

#include <condition_variable>
#include <thread>

namespace stepwatch {

using SessionPtr = std::shared_ptr<sftp::Session>;

/// The link to one origin, kept up by a thread of its own from its first use. Thread-safe.
///
/// Only the first try, and one that a person asks for, may prompt. The others wait ever longer, up to a minute.
class Connection {
public:
    /// How long a caller waits for a link. All but the last also give up once a person is needed.
    enum class Patience {
        UntilSlow, ///< As `OneTry`, but not through a slow login, which goes on without the caller.
        OneTry,
        FewTries,
        Endless,
    };

    /// The one that everybody shares. It lives as long as somebody holds it.
    static std::shared_ptr<Connection> to(const Origin& origin);

    explicit Connection(Origin origin);
    Connection(const Connection&) = delete;
    Connection& operator=(const Connection&) = delete;
    ~Connection();

    const Origin& origin() const { return m_origin; }

    /// The present session, once there is one. The wait also ends when `isCalledOff` is set and `wake` is called.
    Result<SessionPtr> await(Patience patience, const std::atomic<bool>* isCalledOff = nullptr);
    void wake();

    /// Tries at once, and lets ssh prompt. Does nothing if the link is healthy or is being made.
    void reconnect();

    LinkStatus status() const;

    /// Whether it has never been up, and its store has denied the listing of its top folder.
    bool isDenied() const;

    /// How many seconds it has been down, or not yet up, in all.
    double downtime() const;

private:
    using Lock = std::unique_lock<std::mutex>;

    void keepUp();
    Attempt::Loss tryOnce(bool mayPrompt);
    void setState(LinkStatus::State state, double since);

    const Origin m_origin;
    const Clock& m_clock = Clock::system();
    mutable std::mutex m_mutex;
    std::condition_variable m_changed;
    std::thread m_thread;
    SessionPtr m_session;
    LinkStatus m_status;
    int m_failures = 0;
    std::optional<double> m_downSince;
    double m_earlierDowntime = 0;
    bool m_personAsked = true;
    bool m_hasBeenUp = false;
    bool m_isDenied = false;
    bool m_stopping = false;
};

/// Does `work`, again if the link is lost under it. `await` gives a session or fails, as Connection::await does.
template <typename Await, typename Work>
auto withSession(const Await& await, const Work& work) -> decltype(work(std::declval<sftp::Session&>()))
{
    while (true) {
        const Result<SessionPtr> session = await();
        if (!session)
            return failure(session.error());
        auto result = work(**session);
        // rclone outlives its store, and passes that off as the fault of one file after another. If the probe fails as
        // well, the session is lost by the time that it returns.
        if (!result && (*session)->hasStore())
            (*session)->probeStore().get();
        if (!(*session)->isLost())
            return result;
    }
}

} // namespace stepwatch
