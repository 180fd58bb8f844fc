#pragma once

#include "stepwatch/storage/storage.h"

#include <memory>

struct inflate_state;

namespace stepwatch {

/// Reads a gzipped file at any uncompressed offset, keeping only the last piece in memory. Reading forwards costs only
/// the bytes read; reading backwards restarts from the beginning. Not thread-safe.
class GzipReader {
public:
    explicit GzipReader(std::string path);
    ~GzipReader();

    /// Fills `buffer` unless the contents end first, and returns the length.
    Result<std::size_t> read(const Storage& storage, std::uint64_t offset, std::span<char> buffer);

    /// The uncompressed size. This decompresses the whole file.
    Result<std::uint64_t> size(const Storage& storage);

    /// Why the contents end early; empty if they do not, or if the end has not been reached.
    const std::string& damage() const { return m_damage; }

private:
    void rewind();
    Result<void> inflatePiece(const Storage& storage);

    std::string m_path;
    std::unique_ptr<inflate_state> m_state;
    std::string m_input;
    std::uint64_t m_inputOffset = 0;
    std::string m_window;
    std::uint64_t m_windowStart = 0;
    bool m_ended = false;
    std::string m_damage;
};

} // namespace stepwatch
