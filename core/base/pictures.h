#pragma once

#include "stepwatch/base/result.h"

#include <cstdint>
#include <string_view>

namespace stepwatch {

/// A picture's format and size, read from its first bytes without decoding it.
struct PictureHeader {
    std::string_view format; ///< `png`, `jpeg`, `gif`, `bmp` or `webp`.
    std::uint32_t width = 0;
    std::uint32_t height = 0;

    /// Parses the header. Fails for an unsupported format, and for a truncated header.
    static Result<PictureHeader> of(std::string_view bytes);

    /// Like `of`, but also fails if the stated size exceeds limits::picturePixels.
    static Result<PictureHeader> fitToDecode(std::string_view bytes);

    std::string_view extension() const { return format == "jpeg" ? "jpg" : format; }
};

} // namespace stepwatch
