#include "stepwatch/storage/remote/route.h"

namespace stepwatch {

Connection& Route::connection() const
{
    const std::lock_guard lock(m_mutex);
    while (m_tried.back()->isDenied() && m_tried.back()->origin().prefix.size() + 1 < m_path.size()) {
        Origin below = m_tried.back()->origin();
        below.prefix = m_path.substr(0, m_path.find('/', below.prefix.size() + 1));
        m_tried.push_back(Connection::to(below));
    }
    return *m_tried.back();
}

Result<SessionPtr> Route::await(Connection::WaitPolicy waitPolicy, const std::atomic<bool>* isCancelled) const
{
    while (true) {
        Connection& tried = connection();
        if (Result<SessionPtr> session = tried.await(waitPolicy, isCancelled); session || &connection() == &tried)
            return session;
    }
}

} // namespace stepwatch
