#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

struct isal_zstream;

namespace stepwatch {

/// Compresses a stream of bytes into one gzip file.
class GzipWriter {
public:
    GzipWriter();
    ~GzipWriter();

    /// Compresses `bytes` and returns the output so far, which may be empty. `isLast` also flushes and ends the file.
    std::string compress(std::string_view bytes, bool isLast);

private:
    std::unique_ptr<isal_zstream> m_state;
    std::vector<std::uint8_t> m_workspace;
};

} // namespace stepwatch
