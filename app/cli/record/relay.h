#pragma once

#include "stepwatch/base/os/descriptor.h"

#include <array>
#include <deque>
#include <functional>
#include <optional>

#include <poll.h>

namespace stepwatch::cli {

struct RelayedMessage {
    enum class Kind : char {
        Bytes,
        Gap,      ///< Output was skipped. The text is how many line ends it held.
        Exit,     ///< The text is the command's wait status.
        NeverRan, ///< The text says why.
    };

    Kind kind = Kind::Bytes;
    std::size_t stream = 0; ///< 0 for standard output, 1 for standard error.
    std::string text;
};

/// Relays a command's output to a separate recording process, so that this process keeps passing the output on whatever
/// happens to the recording. It restarts a recording process that dies.
///
/// Use it only in a single-threaded process, since it forks.
class Relay {
public:
    /// `record` runs in the recording process, with every signal blocked, and reads its input with `receive`.
    explicit Relay(std::function<void(int input)> record) : m_record(std::move(record)) {}

    void start();

    /// Queues output. If 64 MiB are queued already, it waits only while the recorder makes progress, and otherwise
    /// skips the bytes.
    void send(std::size_t stream, std::string_view bytes);

    /// Pass `request()` to `poll`, and then the result to `serve`.
    pollfd request() const;
    void serve(const pollfd& answered);

    bool isBehind() const { return !m_backlog.empty(); }

    /// Waits for the recorder to finish, but not for one that makes no progress.
    void close(const RelayedMessage& last);

    /// Reads the next message in the recording process; nullopt once the sender has gone.
    static std::optional<RelayedMessage> receive(int input);

private:
    void enqueue(RelayedMessage message);
    void enqueueGaps();
    bool hasRoom();
    bool waitFor(int milliseconds);
    void pump();
    void replaceRecorder();

    std::function<void(int)> m_record;
    pid_t m_recorder = 0;
    Descriptor m_socket;
    std::deque<RelayedMessage> m_backlog;
    std::size_t m_backlogBytes = 0;
    std::array<std::optional<std::size_t>, 2> m_skippedLines;
    std::optional<RelayedMessage> m_last;
    int m_restartsLeft = 5;
    bool m_skipping = false;
};

} // namespace stepwatch::cli
