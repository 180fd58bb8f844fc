#pragma once

#include "stepwatch/base/result.h"

#include <cstdint>
#include <string_view>

namespace stepwatch {

/// What a picture's first bytes say of it. Nothing here decodes one.
struct PictureHeader {
    std::string_view format; ///< `png`, `jpeg`, `gif`, `bmp` or `webp`.
    std::uint32_t width = 0;
    std::uint32_t height = 0;

    /// Fails for any other format, and for a header that is cut short.
    static Result<PictureHeader> of(std::string_view bytes);

    /// The same, and fails too if the stated size is past limits::picturePixels.
    static Result<PictureHeader> fitToDecode(std::string_view bytes);

    std::string_view extension() const { return format == "jpeg" ? "jpg" : format; }
};

} // namespace stepwatch
