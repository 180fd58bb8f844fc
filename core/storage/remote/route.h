#pragma once

#include "stepwatch/storage/remote/connection.h"

namespace stepwatch {

/// The connection by which one address is reached. Thread-safe.
///
/// Usually that is the one for the whole host or bucket. But rclone lists every folder above a path, which a key that
/// is limited to a prefix may not. So each time that a store denies its listing, the route moves to a connection that
/// serves only the next folder down towards the address. Once a connection has been up, the route stays with it.
class Route {
public:
    explicit Route(const Address& address) : m_path(address.path), m_tried{Connection::to(address.origin)} {}

    /// It lives as long as the route.
    Connection& connection() const;

    const Origin& origin() const { return connection().origin(); }

    std::string pathOnServer(std::string_view path) const { return origin().pathOnServer(path); }

    /// As Connection::await.
    Result<SessionPtr> await(Connection::Patience patience, const std::atomic<bool>* isCalledOff = nullptr) const;

private:
    const std::string m_path;
    mutable std::mutex m_mutex;
    /// The last is in use. The others are held so that routes to paths nearby need not be denied again.
    mutable std::vector<std::shared_ptr<Connection>> m_tried;
};

} // namespace stepwatch
