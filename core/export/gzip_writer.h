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

    /// The file's next bytes, which may be none. With `isLast`, all the rest of it.
    std::string compress(std::string_view bytes, bool isLast);

private:
    std::unique_ptr<isal_zstream> m_state;
    std::vector<std::uint8_t> m_workspace;
};

} // namespace stepwatch
