#include "app/cli/record/relay.h"

#include "app/cli/record/pipe_reader.h"
#include "app/cli/record/signals.h"
#include "app/cli/terminal.h"
#include "stepwatch/base/limits.h"
#include "stepwatch/base/os/platform.h"

#include <algorithm>

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/wait.h>

namespace stepwatch::cli {
namespace {

constexpr std::size_t mostBacklog = 64 * limits::mebibyte;
constexpr int progressMilliseconds = 250;
/// Longer than the recorder's own timeout for a disk, so that its warning comes first.
constexpr int closingMilliseconds = 15'000;

std::size_t sizeInBacklog(const RelayedMessage& message)
{
    return sizeof message + message.text.size();
}

} // namespace

void Relay::start()
{
    std::array<int, 2> ends{-1, -1};
    const bool connected = platform::openSocketPair(SOCK_SEQPACKET, ends);
    Descriptor ours(ends[0]);
    const Descriptor theirs(ends[1]);
    const HeldSignals held;
    m_recorder = connected ? ::fork() : -1;
    if (m_recorder == 0) {
        ours.close();
        m_backlog.clear();
        // Close the inherited streams, so that whoever reads the output sees its end when the command ends.
        const Descriptor nowhere(::open("/dev/null", O_RDWR | O_CLOEXEC));
        ::dup2(nowhere.get(), STDIN_FILENO);
        ::dup2(nowhere.get(), STDOUT_FILENO);
        [&]() noexcept { m_record(theirs.get()); }();
        ::_exit(0);
    }
    if (m_recorder < 0)
        printWarning("the recorder cannot be started, so the rest is not recorded: " + systemErrorText());
    else
        m_socket = std::move(ours);
}

void Relay::replaceRecorder()
{
    m_socket.close();
    int status = 0;
    ::waitpid(m_recorder, &status, 0);
    if (status == 0)
        return;
    const bool restarts = m_restartsLeft-- > 0;
    printWarning("the recorder died" + (WIFSIGNALED(status) ? " of " + signalReason(WTERMSIG(status)) : "") +
                 (restarts ? " and is being restarted; what it had yet to write is lost"
                           : " again, so the rest is not recorded"));
    if (!restarts)
        return;
    for (const std::size_t stream : {0U, 1U})
        m_backlogBytes += sizeInBacklog(m_backlog.emplace_front(RelayedMessage::Kind::Gap, stream, "0"));
    if (m_last && m_backlog.back().kind != m_last->kind)
        enqueue(*m_last);
    start();
}

void Relay::enqueue(RelayedMessage message)
{
    m_backlogBytes += sizeInBacklog(m_backlog.emplace_back(std::move(message)));
}

void Relay::enqueueGaps()
{
    for (const std::size_t stream : {0U, 1U}) {
        if (std::optional<std::size_t>& lines = m_skippedLines.at(stream)) {
            enqueue({RelayedMessage::Kind::Gap, stream, std::to_string(*lines)});
            lines.reset();
        }
    }
}

void Relay::pump()
{
    while (m_socket && !m_backlog.empty()) {
        RelayedMessage& next = m_backlog.front();
        std::array head{static_cast<char>(next.kind), static_cast<char>(next.stream)};
        std::array parts{iovec{head.data(), head.size()}, iovec{next.text.data(), next.text.size()}};
        msghdr message{};
        message.msg_iov = parts.data();
        message.msg_iovlen = parts.size();
        if (::sendmsg(m_socket.get(), &message, MSG_DONTWAIT | MSG_NOSIGNAL) < 0)
            return;
        m_backlogBytes -= sizeInBacklog(next);
        m_backlog.pop_front();
    }
}

pollfd Relay::request() const
{
    return {m_socket.get(), static_cast<short>(isBehind() ? POLLOUT : 0), 0};
}

void Relay::serve(const pollfd& answered)
{
    if ((answered.revents & (POLLHUP | POLLERR)) != 0)
        replaceRecorder();
    pump();
}

/// Waits for the recorder, and returns whether it has shown any activity.
bool Relay::waitFor(int milliseconds)
{
    pollfd waiting = request();
    const bool stirred = m_socket && ::poll(&waiting, 1, milliseconds) != 0;
    serve(waiting);
    return stirred;
}

bool Relay::hasRoom()
{
    m_skipping = m_skipping && m_backlogBytes > mostBacklog / 2;
    while (!m_skipping && m_backlogBytes >= mostBacklog) {
        m_skipping = !waitFor(progressMilliseconds);
        if (m_skipping)
            printWarning("the recorder is not keeping up, so lines are being dropped and counted. Training goes on.");
    }
    return m_socket && !m_skipping;
}

void Relay::send(std::size_t stream, std::string_view bytes)
{
    try {
        if (hasRoom()) {
            enqueueGaps();
            RelayedMessage* const newest = isBehind() ? &m_backlog.back() : nullptr;
            if (newest != nullptr && newest->kind == RelayedMessage::Kind::Bytes && newest->stream == stream &&
                newest->text.size() + bytes.size() <= PipeReader::pieceBytes) {
                newest->text += bytes;
                m_backlogBytes += bytes.size();
            } else {
                enqueue({RelayedMessage::Kind::Bytes, stream, std::string(bytes)});
            }
            return pump();
        }
    } catch (const std::bad_alloc&) {
        // Count the bytes as skipped, as when the backlog is full.
    }
    std::optional<std::size_t>& skipped = m_skippedLines.at(stream);
    skipped = skipped.value_or(0) + static_cast<std::size_t>(std::ranges::count(bytes, '\n'));
}

void Relay::close(const RelayedMessage& last)
{
    try {
        m_last = last;
        enqueueGaps();
        enqueue(last);
    } catch (const std::bad_alloc&) {
        // Closing its input tells the recorder to finish.
        m_socket.close();
    }
    while (waitFor(closingMilliseconds)) {
    }
    if (m_socket)
        printWarning("the recorder does not answer, so the last records may be missing");
}

std::optional<RelayedMessage> Relay::receive(int input)
{
    static std::array<char, 2 + PipeReader::pieceBytes> buffer;
    const ssize_t count = ::recv(input, buffer.data(), buffer.size(), 0);
    if (count < 2)
        return std::nullopt;
    return RelayedMessage{static_cast<RelayedMessage::Kind>(buffer[0]), buffer[1] == 0 ? 0U : 1U,
                          std::string(buffer.data() + 2, static_cast<std::size_t>(count) - 2)};
}

} // namespace stepwatch::cli
