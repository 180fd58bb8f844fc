#pragma once

#include "stepwatch/storage/remote/attempt.h"
#include "stepwatch/storage/remote/link_status.h"

#include <condition_variable>
#include <thread>

namespace stepwatch {

using SessionPtr = std::shared_ptr<sftp::Session>;

/// The connection to one origin, maintained by its own thread from its first use. Thread-safe.
///
/// Only the first attempt, and one that the user asks for, may prompt. Other retries back off, up to a minute.
class Connection {
public:
    /// How long a caller waits for a connection. All but Endless also give up once the user has to act.
    enum class WaitPolicy {
        UntilSlow, ///< Like OneTry, but gives up on a slow login, which continues in the background.
        OneTry,
        FewTries,
        Endless,
    };

    /// Returns the shared connection to `origin`. It lives as long as somebody holds it.
    static std::shared_ptr<Connection> to(const Origin& origin);

    explicit Connection(Origin origin);
    Connection(const Connection&) = delete;
    Connection& operator=(const Connection&) = delete;
    ~Connection();

    const Origin& origin() const { return m_origin; }

    /// Waits for a session. The wait also ends when the flag passed as the second argument is set and `wake` is called.
    Result<SessionPtr> await(WaitPolicy waitPolicy, const std::atomic<bool>* isCancelled = nullptr);
    void wake();

    /// Retries at once, and lets ssh prompt. Does nothing if the connection is healthy or is being made.
    void reconnect();

    LinkStatus status() const;

    /// Whether the connection has never been up, because its store denied listing the top folder.
    bool isDenied() const;

    /// The total seconds for which the connection has been down, or not yet up.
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

/// Runs `work`, and repeats it if the connection is lost meanwhile. `await` behaves as Connection::await does.
template <typename Await, typename Work>
auto withSession(const Await& await, const Work& work) -> decltype(work(std::declval<sftp::Session&>()))
{
    while (true) {
        const Result<SessionPtr> session = await();
        if (!session)
            return failure(session.error());
        auto result = work(**session);
        // rclone keeps running when its store is unreachable, and reports that as an error on each file. So probe the
        // store: if the probe fails too, the session is marked lost before the probe returns.
        if (!result && (*session)->hasStore())
            (*session)->probeStore().get();
        if (!(*session)->isLost())
            return result;
    }
}

} // namespace stepwatch
