#pragma once

#include <fmt/format.h>

#include <cmath>

namespace stepwatch {

/// Formats a size: `3 kB`, `12.5 MB`, `64.0 GB`.
inline std::string bytesText(double bytes)
{
    return bytes < 1e6   ? fmt::format("{:.0f} kB", std::ceil(bytes / 1e3))
           : bytes < 1e9 ? fmt::format("{:.1f} MB", bytes / 1e6)
                         : fmt::format("{:.1f} GB", bytes / 1e9);
}

} // namespace stepwatch
