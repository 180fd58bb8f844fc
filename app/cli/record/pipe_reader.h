#pragma once

#include "stepwatch/base/os/descriptor.h"

#include <array>
#include <functional>

#include <poll.h>
#include <sys/ioctl.h>

namespace stepwatch::cli {

/// Hands on what a trainer writes into one of its streams, piece by piece.
class PipeReader {
public:
    static constexpr std::size_t pieceBytes = 65536;
    static constexpr int pollMilliseconds = 50;

    PipeReader(Descriptor source, std::function<void(std::string_view)> onBytes)
        : m_source(std::move(source)), m_onBytes(std::move(onBytes))
    {}

    bool isOpen() const { return static_cast<bool>(m_source); }

    void close() { m_source.close(); }

    pollfd request() const { return {m_source.get(), POLLIN, 0}; }

    std::size_t readOnce()
    {
        const ssize_t count = ::read(m_source.get(), m_buffer.data(), m_buffer.size());
        if (count == 0 || (count < 0 && errno != EINTR && errno != EAGAIN))
            close();
        if (count <= 0)
            return 0;
        m_onBytes({m_buffer.data(), static_cast<std::size_t>(count)});
        return static_cast<std::size_t>(count);
    }

    /// Reads what has been written so far, without waiting for any process that still holds the other end.
    void drain()
    {
        int waiting = 0;
        ::ioctl(m_source.get(), FIONREAD, &waiting);
        // A pseudo-terminal counts only a part of what it holds.
        if (::isatty(m_source.get()) != 0)
            waiting = 16 * pieceBytes;
        for (pollfd ready = request(); waiting > 0 && isOpen() && ::poll(&ready, 1, 0) != 0;)
            waiting -= static_cast<int>(readOnce());
    }

private:
    Descriptor m_source;
    std::function<void(std::string_view)> m_onBytes;
    std::array<char, pieceBytes> m_buffer{};
};

} // namespace stepwatch::cli
