#pragma once

#include <cerrno>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include <sys/stat.h>
#include <unistd.h>

namespace stepwatch {

/// Owns a POSIX file descriptor.
class Descriptor {
public:
    explicit Descriptor(int number = -1) : m_number(number) {}

    Descriptor(Descriptor&& other) noexcept : m_number(std::exchange(other.m_number, -1)) {}

    Descriptor& operator=(Descriptor&& other) noexcept
    {
        std::swap(m_number, other.m_number);
        return *this;
    }

    ~Descriptor() { close(); }

    int get() const { return m_number; }

    explicit operator bool() const { return m_number >= 0; }

    /// Gives up ownership without closing the descriptor.
    void release() { m_number = -1; }

    /// Returns false if closing fails. Network file systems may report a failed write only here.
    bool close() { return m_number < 0 || ::close(std::exchange(m_number, -1)) == 0; }

private:
    int m_number;
};

/// Returns the number of bytes written. If that is less than all of them, `errno` says why.
inline std::size_t writeFully(int descriptor, std::string_view bytes)
{
    std::size_t done = 0;
    while (done < bytes.size()) {
        const ssize_t written = ::write(descriptor, bytes.data() + done, bytes.size() - done);
        if (written < 0 && errno != EINTR)
            break;
        done += written < 0 ? 0 : static_cast<std::size_t>(written);
    }
    return done;
}

/// Whether `path` still leads to the file that is open as `descriptor`.
inline bool isFileAt(int descriptor, const std::string& path)
{
    struct stat held {};

    struct stat named {};

    return ::fstat(descriptor, &held) == 0 && ::stat(path.c_str(), &named) == 0 && held.st_dev == named.st_dev &&
           held.st_ino == named.st_ino;
}

/// What `errno` means, in words.
inline std::string systemErrorText()
{
    return std::generic_category().message(errno);
}

} // namespace stepwatch
