#pragma once

#include <isa-l/crc.h>

#include <cstdint>
#include <string_view>

namespace stepwatch {

/// CRC-32. Give it the checksum of the bytes before these to get that of all.
inline std::uint32_t checksumOf(std::string_view bytes, std::uint32_t before = 0)
{
    return crc32_gzip_refl(before, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
}

} // namespace stepwatch
