#include "stepwatch/storage/remote/sftp_session.h"

#include <fmt/format.h>

#include <sys/socket.h>

namespace stepwatch::sftp {
namespace {

constexpr std::uint32_t protocolVersion = 3;

} // namespace

Reply Session::Pending::get()
{
    if (m_reply.wait_for(std::chrono::seconds(0)) != std::future_status::ready)
        m_session->flush();
    return m_reply.get();
}

Session::Session(Descriptor socket) : m_socket(std::move(socket))
{
    Request{Ask::Init}.appendTo(m_outgoing, protocolVersion);
    flush();
}

Session::Pending Session::ask(const Request& request, bool isProbe)
{
    std::promise<Reply> promise;
    Pending pending(*this, promise.get_future());
    const std::lock_guard lock(m_mutex);
    if (m_isLost) {
        promise.set_value({});
    } else {
        m_waiting.emplace(++m_lastId, std::move(promise));
        request.appendTo(m_outgoing, m_lastId);
        if (isProbe)
            m_probes.insert(m_lastId);
    }
    return pending;
}

Session::Pending Session::probeStore()
{
    m_hasStore = true;
    // To find that this path is missing, the server must list its top folder.
    return ask(Request{Ask::Stat}.text("/.stepwatch"), true);
}

bool Session::answersProbe(const Reply& reply) const
{
    const std::lock_guard lock(m_mutex);
    return m_probes.contains(reply.id);
}

void Session::flush()
{
    const std::lock_guard sending(m_sending);
    std::unique_lock lock(m_mutex);
    const std::string bytes = std::exchange(m_outgoing, {});
    lock.unlock();
    // A failed send is noticed later as the end of the input, where its cause is determined.
    for (std::string_view rest = bytes; !rest.empty();) {
        const ssize_t sent = ::send(m_socket.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return;
        rest.remove_prefix(sent < 0 ? 0 : static_cast<std::size_t>(sent));
    }
}

Result<void> Session::receive(std::string_view bytes, const std::function<void(const Reply&)>& onReply)
{
    m_incoming += bytes;
    // A packet starts with its length, whose first byte is always zero.
    if (!m_isReady && !m_incoming.empty() && m_incoming.front() != '\0') {
        m_strayText = m_incoming.substr(0, m_incoming.find('\0'));
        return failure("no packet");
    }
    std::string_view rest = m_incoming;
    while (true) {
        Result<std::optional<Reply>> taken = takeReply(rest);
        if (!taken)
            return failure(taken.error());
        std::optional<Reply>& reply = *taken;
        if (!reply)
            break;
        if (onReply)
            onReply(*reply);
        if (auto delivered = deliver(std::move(*reply)); !delivered)
            return delivered;
    }
    m_incoming.erase(0, m_incoming.size() - rest.size());
    return {};
}

Result<void> Session::deliver(Reply reply)
{
    if (m_isReady == (reply.type == Reply::Type::Version))
        return failure(m_isReady ? "a second greeting" : "an answer before its greeting");
    if (!m_isReady) {
        if (reply.id != protocolVersion)
            return failure(
                fmt::format("version {} of the protocol, where {} was asked for", reply.id, protocolVersion));
        for (Name& extension : reply.names)
            m_extensions.insert(std::move(extension.name));
        m_isReady = true;
        return {};
    }
    const std::lock_guard lock(m_mutex);
    m_probes.erase(reply.id);
    auto asked = m_waiting.extract(reply.id);
    if (asked)
        asked.mapped().set_value(std::move(reply));
    else if (!m_isLost)
        return failure("an answer to no question");
    return {};
}

bool Session::awaitsReplies() const
{
    const std::lock_guard lock(m_mutex);
    return !m_waiting.empty();
}

void Session::lose()
{
    const std::lock_guard lock(m_mutex);
    m_isLost = true;
    // This also frees a thread that is stuck in sending.
    ::shutdown(m_socket.get(), SHUT_RDWR);
    for (auto& [id, promise] : std::exchange(m_waiting, {}))
        promise.set_value({});
}

} // namespace stepwatch::sftp
