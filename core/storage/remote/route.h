#pragma once

#include "stepwatch/storage/remote/connection.h"

namespace stepwatch {

/// Chooses the connection through which one address is reached. Thread-safe.
///
/// Usually that is the connection for the whole host or bucket. But rclone lists every folder above a path, which a key
/// that is limited to a prefix may not do. So each time that a store denies a listing, the route moves to a connection
/// that serves only the next folder down towards the address. Once a connection has been up, the route keeps it.
class Route {
public:
    explicit Route(const Address& address) : m_path(address.path), m_tried{Connection::to(address.origin)} {}

    /// The connection in use. The reference is valid as long as the route.
    Connection& connection() const;

    const Origin& origin() const { return connection().origin(); }

    std::string pathOnServer(std::string_view path) const { return origin().pathOnServer(path); }

    /// Waits for a session; see Connection::await.
    Result<SessionPtr> await(Connection::WaitPolicy waitPolicy, const std::atomic<bool>* isCancelled = nullptr) const;

private:
    const std::string m_path;
    mutable std::mutex m_mutex;
    /// The connections tried, with the one in use last. The others are kept so that routes to nearby paths skip the
    /// denial.
    mutable std::vector<std::shared_ptr<Connection>> m_tried;
};

} // namespace stepwatch
