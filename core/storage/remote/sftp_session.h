#pragma once

#include "stepwatch/base/os/descriptor.h"
#include "stepwatch/storage/remote/sftp_packets.h"

#include <atomic>
#include <future>
#include <mutex>
#include <semaphore>
#include <set>
#include <unordered_map>

namespace stepwatch::sftp {

/// Matches replies to requests, any number of which may be in flight. Thread-safe. It has no thread: its owner reads
/// the socket and hands the bytes to `receive`.
class Session {
public:
    /// A reply that is on its way.
    class Pending {
    public:
        Pending(Session& session, std::future<Reply> reply) : m_session(&session), m_reply(std::move(reply)) {}

        /// Sends all queued requests, and waits for the reply. Call it only once.
        Reply get();

    private:
        Session* m_session;
        std::future<Reply> m_reply;
    };

    /// Sends the greeting.
    explicit Session(Descriptor socket);

    int socket() const { return m_socket.get(); }

    /// Queues a request. Requests are sent together, at the next `flush` or wait.
    Pending ask(const Request& request) { return ask(request, false); }

    void flush();

    /// Processes bytes from the server, and fails on a protocol error. `onReply` sees each reply before it is
    /// delivered.
    Result<void> receive(std::string_view bytes, const std::function<void(const Reply&)>& onReply = {});

    /// Whether the server has answered the greeting. The extensions are known from then on.
    bool isReady() const { return m_isReady; }

    bool offers(const std::string& extension) const { return m_extensions.contains(extension); }

    /// The text that arrived instead of a reply to the greeting, if it was not a packet.
    const std::string& strayText() const { return m_strayText; }

    bool awaitsReplies() const;

    /// Sends a request that fails only if the backing store does not answer. For a server in front of a store, such as
    /// rclone.
    Pending probeStore();

    /// Whether `probeStore` has ever been called.
    bool hasStore() const { return m_hasStore; }

    /// Whether `reply`, which has not been delivered yet, answers a probe.
    bool answersProbe(const Reply& reply) const;

    /// Answers every request, now and later, with `Lost`.
    void lose();

    bool isLost() const { return m_isLost; }

    /// Limits how many files all batches have open together, since each uses one of the server's descriptors.
    std::counting_semaphore<> spareHandles{256};

private:
    Pending ask(const Request& request, bool isProbe);
    Result<void> deliver(Reply reply);

    Descriptor m_socket;
    std::atomic<bool> m_isLost = false;
    std::atomic<bool> m_isReady = false;
    std::atomic<bool> m_hasStore = false;
    std::set<std::string> m_extensions;
    std::string m_incoming;
    std::string m_strayText;

    std::mutex m_sending;
    mutable std::mutex m_mutex; ///< Guards the members below, and is never held while sending.
    std::string m_outgoing;
    std::unordered_map<std::uint32_t, std::promise<Reply>> m_waiting;
    std::set<std::uint32_t> m_probes; ///< The ids in `m_waiting` that are probes.
    std::uint32_t m_lastId = 0;
};

} // namespace stepwatch::sftp
